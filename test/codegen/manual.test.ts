import { expect, test } from "vitest";
import { project } from "../support/cli.js";
import { runPage } from "../support/manual.js";

test.each(["docs/codecs.md", "docs/invariants.md"])("%s works as written", async (page) => {
  expect(await runPage(page, project())).toBeGreaterThan(1);
});
