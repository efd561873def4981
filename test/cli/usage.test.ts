import { expect, test } from "vitest";
import { project } from "../support/cli.js";

test.each([
  ["check --agianst=main", 'there is no flag --agianst. Did you mean "--against"?'],
  ["check --against", "Flag --against expects a value"],
  ["check --mode sideways", "one of: backward, forward, full"],
  ["check --format=json --format=text", "only be specified once"],
  ["check --samples a --no-frozen=true", "--no-frozen takes no value."],
  ["release --breaking=false --reason x", "--breaking takes no value."],
  ["release --breaking --correct", "--correct cannot also be provided when using --breaking"],
  ["replay --threads -1 rows", "--threads: Expected an integer greater than or equal to 1"],
  ["diff", "OLD and NEW are missing."],
  ["waive --samples a 3f9c", "ID is missing. Put it before --samples"],
  ["can-i-deploy", "--consumer, --producer. Missing required flag --env"],
  ["token frob", "one of: create, list, revoke"],
])("%s is refused in one line", async (line, reason) => {
  const [name, ...words] = line.split(" ");
  const { exit, stdout, stderr } = await project().run(name, ...words);
  expect([exit, stdout, stderr.split("\n")]).toEqual([
    2,
    "",
    [expect.stringContaining(reason), `  fix: See \`outbox-schema ${name} --help\`.`, ""],
  ]);
});

test("after --, every word is an argument", async () => {
  const folder = project({ "-h": { type: "string" }, "--help": { type: "number" } });
  expect((await folder.run("diff", "--mode=backward", "--", "-h", "--help")).exit).toBe(1);
});

test.each([["check"], ["check", "--format"], ["explain"], []])(
  "a misplaced address shows no password: %s",
  async (...words) => {
    const { exit, stderr } = await project().run(...words, "postgres://app:hunter2@db/shop");
    expect([exit, stderr.includes("hunter2"), stderr.includes("postgres://db/shop")]).toEqual([2, false, true]);
  },
);
