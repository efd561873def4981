import { expect, test } from "vitest";
import { check, diff, generate, InputError, release, replay } from "../../src/index.js";
import { project } from "../support/cli.js";

const source = { files: { "a.json": "{}" }, root: "a.json" };

test.each([
  [() => check({ agianst: "main" }), 'there is no option "agianst". Did you mean "against"?'],
  [() => check("main"), "the options must be an object."],
  [() => check({ samples: "new.jsonl" }), "samples must be a list."],
  [() => check({ failOn: "warnings" }), 'failOn must be one of error, warning, not "warnings".'],
  [() => release({ revert: true }), 'there is no option "revert".'],
  [() => generate({ check: "false" }), "check must be true or false."],
  [() => replay({}), "sources is missing: it must be a list."],
  [() => replay({ sources: "postgres://ann:secret@db/shop" }), "sources must be a list."],
  [() => diff(source, { ...source, files: { "a.json": {} } }), "newer.files.a.json must be text."],
  [() => diff({ files: {} }, source), "older.root is missing: it must be text."],
])("a caller without types is told what is wrong: %#", async (call, message) => {
  const error = await call().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain("secret");
});

test("one object can serve several calls", async () => {
  const options = { cwd: project({ "schemas/A.json": { type: "object" } }).root, out: "codecs", against: undefined };
  expect((await release(options)).ok).toBe(true);
  expect((await generate(options)).out).toBe("codecs");
});
