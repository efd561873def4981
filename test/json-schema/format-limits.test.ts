import { expect, test } from "vitest";
import { project } from "../support/cli.js";

const day = (more) => ({ type: "string", format: "date", ...more });
const limited = day({ formatMaximum: "2020-01-01" });

test.each([
  ["added", { day: day() }, { day: limited }, ["structure/undecided"]],
  ["moved", { day: day({ formatMaximum: "2030-01-01" }) }, { day: limited }, ["structure/undecided"]],
  ["kept, and put on a new field", { day: limited }, { day: limited, other: limited }, []],
])("a limit that ajv-formats asserts: %s", async (_name, older, newer, expected) => {
  const folder = project({ "schemas/A.json": { type: "object", properties: older } });
  await folder.run("release");
  folder.write({ "schemas/A.json": { type: "object", properties: newer } });
  const { findings } = JSON.parse(
    (await folder.run("check", "--no-frozen", "--mode", "backward", "--format", "json")).stdout,
  );
  expect(findings.filter(({ severity }) => severity === "error").map(({ rule }) => rule)).toEqual(expected);
});
