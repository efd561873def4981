import { expect, test } from "vitest";
import { project } from "../support/cli.js";
import { runPage } from "../support/manual.js";
import { useOwnHome } from "./support.js";

const env = useOwnHome();

test.each(["docs/fixtures-and-replay.md", "docs/capture.md", "docs/drift.md"])("%s works as written", async (page) => {
  expect(await runPage(page, project(), { env })).toBeGreaterThan(1);
});
