import { expect, test } from "vitest";
import { project } from "../support/cli.js";
import { runPage } from "../support/manual.js";

test("docs/json-schema.md", async () => {
  expect(await runPage("docs/json-schema.md", project())).toBe(1);
});
