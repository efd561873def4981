import { expect, test } from "vitest";
import { project } from "../support/cli.js";
import { runPage } from "../support/manual.js";
import { startRegistry } from "../support/registry.js";

test("docs/publish.md runs as written", async () => {
  const { url } = await startRegistry();
  expect(await runPage("docs/publish.md", project(), { replace: { "https://registry.example.com": url } })).toBe(16);
});
