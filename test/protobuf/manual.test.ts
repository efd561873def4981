import { expect, test } from "vitest";
import { project } from "../support/cli.js";
import { runPage } from "../support/manual.js";

test("docs/protobuf.md runs as written", async () => {
  expect(await runPage("docs/protobuf.md", project())).toBe(2);
});
