import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { copyAnnotations } from "../../src/adopt/create.js";
import { initFromSchemas } from "../../src/adopt/from-schemas.js";
import { project } from "../support/cli.js";

const schema = { type: "object", properties: { id: { type: "string" } } };
const record = (name) => ({ type: "record", name, fields: [{ name: "id", type: "string" }] });
const released = ({ root }, contracts = "contracts") => readdirSync(`${root}/${contracts}/events`);
const settingsOf = (folder) => JSON.parse(folder.read("outbox-schema.json"));

test("schemas in the default folder need no settings, and a second run releases nothing", async () => {
  const folder = project({ "schemas/orders/Placed.json": schema, "package.json": { type: "module" } });
  expect((await initFromSchemas(folder.root)).report.ok).toBe(true);
  expect(readdirSync(folder.root)).toEqual(["contracts", "package.json", "schemas"]);
  folder.write({ "schemas/Shipped.json": schema });
  expect((await initFromSchemas(folder.root)).remarks.join()).toContain("set up already");
  expect(released(folder)).toEqual(["Placed"]);
});

test.each([true, false])("finds only the repository's own schemas (git: %s)", async (inGit) => {
  const folder = project({
    "billing/src/main/avro/com/acme/Billed.avsc": record("Billed"),
    "orders/events/Placed.schema.json": schema,
    "orders/events/sample.json": { id: "1", total: 5 },
    "orders/events/openapi.json": { openapi: "3.0.0", info: {}, paths: {} },
    "orders/tsconfig.json": '// comment\n{ "$schema": "https://json.schemastore.org/tsconfig", }',
    "tools/shared/types.json": { $schema: "http://json-schema.org/draft-07/schema#", definitions: { id: {} } },
    "orders/config.schema.json": schema,
    "orders/test/Fake.avsc": record("Fake"),
    "vendor/other/Theirs.avsc": record("Theirs"),
    "node_modules/x/Theirs.json": schema,
    "fixtures/users.json": [{ name: "x" }],
    "broken.json": '{ "properties": ',
    ...(inGit && { ".gitignore": "scratch\n", "scratch/Ignored.json": schema }),
  });
  if (inGit) folder.commit();
  expect((await initFromSchemas(folder.root)).report.ok).toBe(true);
  expect(settingsOf(folder)).toEqual({
    formatVersion: 1,
    schemas: ["billing/src/main/avro", "orders/events"],
    fixtures: "outbox-fixtures",
  });
  expect(released(folder)).toEqual(["Billed", "Placed"]);
});

test("schemas kept in contracts/ get a ledger elsewhere", async () => {
  const folder = project({ "contracts/events/Placed/v1.json": { ...schema, "x-outbox": { type: "Placed" } } });
  await initFromSchemas(folder.root);
  expect(released(folder, settingsOf(folder).contracts)).toEqual(["Placed"]);
});

test("test data beside the schemas is not released unless its folder is named", async () => {
  const folder = project({ "avro/Billed.avsc": record("Billed"), "avro/test/Fake.avsc": record("Fake") });
  await expect(initFromSchemas(folder.root)).rejects.toThrow(/Fake.avsc: this looks like test data/);
  await initFromSchemas(folder.root, ["./avro/"]);
  expect(released(folder)).toEqual(["Billed", "Fake"]);
});

test("a gate that fails releases nothing, and says what to run", async () => {
  const folder = project({ "schemas/Placed.json": { ...schema, "x-outbox": { key: "missing" } } });
  const { report, remarks } = await initFromSchemas(folder.root);
  expect(report.ok).toBe(false);
  expect(remarks.at(-1)).toContain("outbox-schema release");
  expect(existsSync(`${folder.root}/contracts`)).toBe(false);
});

test.each([
  [{ "package.json": {} }, [], { fix: expect.stringContaining("init --from postgres://") }],
  [{ "avro/Bad.avsc": "{" }, [], { file: "avro/Bad.avsc" }],
  [{ "a/A.json": schema }, [".."], { message: expect.stringContaining("outside") }],
  [{ "a/A.json": schema, "outbox-schema.json": {} }, ["a"], { file: "outbox-schema.json" }],
])("refuses, and writes nothing: case %#", async (files, folders, error) => {
  const { root } = project(files);
  const before = readdirSync(root);
  await expect(initFromSchemas(root, folders)).rejects.toMatchObject(error);
  expect(readdirSync(root)).toEqual(before);
});

test("the annotations are copied out, but not over a team's own copy", () => {
  const folder = project({ "mine/outbox/v1/annotations.proto": "edited" });
  expect(folder.read(copyAnnotations(folder.root, "proto"))).toContain("package outbox.v1;");
  expect(() => copyAnnotations(folder.root, "mine")).toThrow(/overwrites nothing/);
  expect(folder.read("mine/outbox/v1/annotations.proto")).toBe("edited");
});

test.each(["typo", "api/Placed.json"])("%s is refused as a folder of schemas", async (named) => {
  const folder = project({ "api/Placed.json": schema });
  await expect(initFromSchemas(folder.root, ["api", named])).rejects.toThrow(`there is no folder ${named}.`);
  expect(readdirSync(folder.root)).toEqual(["api"]);
});
