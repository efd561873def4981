import { expect, test } from "vitest";
import { jsonLines, project, runCli } from "../support/cli.js";

test("init keeps its fixtures apart from a raw dump, and shows what fails if it cannot", async () => {
  const rows = jsonLines(
    Array.from({ length: 200 }, (_, n) => ({ type: "Paid", payload: { a: n === 7 || n === 9 ? "x" : n } })),
  );
  const env = { OUTBOX_SCHEMA_KEY: "a-key-for-the-tests-only" };
  const init = ({ root }) => runCli(["init", "--from", "fixtures/dump.jsonl"], { cwd: root, env });
  const folder = project({ "fixtures/dump.jsonl": rows });
  expect(await init(folder)).toMatchObject({ exit: 0, stderr: expect.stringContaining("outbox-fixtures/") });
  expect((await folder.run("check")).exit).toBe(0);
  expect(await init(project({ "fixtures/dump.jsonl": rows, "outbox-schema.json": {} }))).toMatchObject({
    exit: 1,
    stdout: expect.stringContaining("error replay/undecodable"),
  });
});
