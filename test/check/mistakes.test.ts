import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { jsonLines, project, runCli } from "../support/cli.js";
import { paid, paidRows, schemaFile } from "../support/events.js";
import { memo, released, rulesOf } from "./released.js";

const weighing = (unit) => paid({ weight: { type: "int", optional: true, says: { unit } } });

describe("one cause is one finding", () => {
  test("a misspelt unit is no change of unit, unless its own finding does not fail", async () => {
    const shop = await released({ event: weighing("kg") });
    shop.edit(weighing("KG"));
    expect(await shop.errors()).toEqual(["schema/unknown-unit weight"]);
    shop.write({ "outbox-schema.json": { rules: { "schema/unknown-unit": "note" } } });
    expect(await shop.errors()).toEqual(["semantics/unit-changed weight"]);
  });

  test("a change of format is no failed upcaster", async () => {
    const shop = await released();
    shop.remove("schemas/Paid.json");
    shop.write(schemaFile("avro", paid()));
    expect(new Set(await shop.errors())).toEqual(new Set(["structure/format-changed"]));
  });

  test("a reused number is no rename", async () => {
    const shop = await released({ format: "protobuf", event: paid({ memo: { ...memo, deprecated: true } }) });
    shop.edit(paid());
    await shop.release();
    shop.edit(paid({ city: memo }));
    expect(await shop.errors()).toEqual(["semantics/number-reused city"]);
  });
});

test("units are named in words, under the ids that their codes gave", async () => {
  const shop = await released({ event: weighing("[ft_i]") });
  shop.edit(weighing("[mi_i]/h"));
  const [found] = (await shop.report("check")).findings;
  expect(found.message).toContain("v1 counts feet; this change counts miles per hour.");
  expect(found.id).toBe("3ff70d23b8f4");
});

test("a waiver may expire in so many days or weeks", async () => {
  const shop = await released({ event: weighing("kg") });
  shop.edit(weighing("g"));
  const [{ id }] = (await shop.report("check")).findings;
  for (const [expiry, days] of [
    ["30d", 30],
    ["6w", 42],
  ]) {
    await shop.run("waive", id, "--reason", "Unread", "--owner", "shop", "--expires", expiry);
    const { expires } = JSON.parse(shop.read(`contracts/waivers/${id}.json`));
    expect(Math.abs((Date.parse(`${expires}T12:00Z`) - Date.now()) / 86_400_000 - days)).toBeLessThan(0.6);
  }
});

test("a command in a folder below the project says where the project is", async () => {
  const shop = await released({ files: { "src/app/main.ts": "" } });
  const below = (folder, ...args) => runCli(args, { cwd: join(shop.root, folder) });
  for (const command of ["check", "generate", "init"])
    expect(await below("schemas", command)).toMatchObject({ exit: 2, stderr: expect.stringContaining("`cd ..`") });
  expect((await below("src/app", "check")).stderr).toContain("`cd ../..`");
  shop.write({ "src/app/schemas/Sent.json": { type: "object", properties: { id: { type: "string" } } } });
  expect((await below("src/app", "release")).exit).toBe(0);
});

test.each([[[]], [["Sent"]]])("reverting a first release retires the event (%j)", async (named) => {
  const shop = await released();
  shop.commit();
  shop.write(schemaFile("json-schema", paid({}, {}, "Sent")));
  await shop.release();
  shop.commit();
  shop.git("switch", "-c", "undo");
  shop.git("revert", "--no-edit", "HEAD");
  expect(await shop.errors("--against", "main")).toEqual(["history/version-deleted"]);
  await shop.release("--revert", ...named);
  expect(shop.version(1, "Sent").version).toBe(1);
  expect(await shop.errors("--against", "main", "--frozen")).toEqual([]);
  expect((await shop.run("release", "--revert")).stderr).toContain("nothing to revert");
});

describe("can-i-deploy", () => {
  const ledger = (version) => ({
    "contracts/consumers/ledger.json": { owner: "finance", rejectsUnknownFields: true, events: { Paid: { version } } },
  });
  const asking = (shop, env, who = "--producer") => shop.report("can-i-deploy", "--env", env, who);

  test("refuses a misspelt environment, and notes a new one", async () => {
    const shop = await released();
    for (const env of ["production", "pr-16"]) await shop.run("deployed", "--env", env, "--producer");
    for (const env of ["prodution", "prod", "PRODUCTION-"])
      expect((await asking(shop, env)).errors).toEqual(["delivery/environment-unknown"]);
    for (const env of ["staging", "pr-17"])
      expect(rulesOf(await asking(shop, env), "note")).toContain("delivery/environment-unknown");
    expect(rulesOf(await asking(shop, "production"), "note")).toEqual(["delivery/deploy-order"]);
  });

  test("passes nothing under another name that it holds under the right one", async () => {
    const shop = await released({ files: ledger(1) });
    await shop.run("deployed", "--env", "production", "--consumer", "ledger");
    shop.remove("contracts/consumers");
    shop.edit(paid({ memo }));
    await shop.release();
    shop.write(ledger(2));
    for (const env of ["production", "live"])
      expect((await asking(shop, env)).errors).toEqual(["delivery/consumer-behind"]);
  });

  test("needs every upcaster there and filled in", async () => {
    const shop = await released({ files: { "outbox-schema.json": { events: { Paid: { consumersComplete: true } } } } });
    shop.edit(paid({ region: { type: "string" } }));
    await shop.release("--breaking", "--reason", "Regions");
    expect((await asking(shop, "production")).errors).toEqual(["history/upcaster-unproven"]);
    shop.write(ledger(2));
    expect((await asking(shop, "production", "--consumer=ledger")).errors).toEqual(["history/upcaster-unproven"]);
    shop.remove("contracts/events/Paid/v1-to-v2.ts");
    for (const who of ["--producer", "--consumer=ledger"])
      expect((await shop.run("can-i-deploy", "--env", "production", who)).stderr).toContain("which is missing");
  });
});

describe("a derived upcaster", () => {
  async function broken(file, older, newer, payload) {
    const shop = project({
      [file]: older,
      "fixtures/a.jsonl": jsonLines([{ eventType: "A", schemaVersion: 1, payload }]),
    });
    await shop.run("release");
    expect((await shop.write({ [file]: newer }).report("release", "--breaking", "--reason", "Meant")).errors).toEqual(
      [],
    );
    return shop;
  }

  test("gives a decimal more places, and leaves rounding to a person", async () => {
    const decimal = (scale) => ({
      type: "record",
      name: "A",
      fields: [{ name: "price", type: { type: "bytes", logicalType: "decimal", precision: 10 + scale, scale } }],
    });
    const twelveFifty = "BATi";
    const shop = await broken("schemas/A.avsc", decimal(2), decimal(4), twelveFifty);
    expect((await shop.report("check")).errors).toEqual([]);
    await shop.run("generate");
    const { A } = await import(join(shop.root, "generated/index.js"));
    expect(A.decode(Buffer.from(twelveFifty, "base64"), 1)).toEqual({ price: "12.5000" });
    const rounded = await broken("schemas/A.avsc", decimal(2), decimal(1), twelveFifty);
    expect((await rounded.report("check")).errors).toEqual(["history/upcaster-unproven"]);
  });

  test("does not pass on a dropped property that is now read in another unit", async () => {
    const counting = (unit) => ({ type: "integer", "x-outbox": { unit } });
    const schema = (more) => ({
      type: "object",
      properties: { id: { type: "string" }, ...more },
      additionalProperties: counting("s"),
    });
    const shop = await broken("schemas/A.json", schema({ wait: counting("ms") }), schema(), { wait: 5000 });
    expect((await shop.report("check")).errors).toEqual(["history/upcaster-unproven"]);
  });
});

test("a break does not silently lose a field that may have been renamed", async () => {
  const shop = await released({ event: paid({ memo }) });
  shop.commit();
  shop.edit(paid({ remark: memo, tip: { type: "int", optional: true } }));
  const breaking = ["--breaking", "--reason", "Renamed"];
  await shop.release(...breaking);
  const upcaster = () => shop.read("contracts/events/Paid/v1-to-v2.ts");
  expect(upcaster().match(/tools\.todo\(.*\)/g)).toEqual(['tools.todo("remark, which may be the old memo")']);
  const again = [...breaking, "--rename", "memo=remark"];
  expect(rulesOf(await shop.report("release", ...again), "note")).toContain("history/intent-unused");
  expect(rulesOf(await shop.release(...again, "--against", "main"), "note")).not.toContain("history/intent-unused");
  expect(upcaster()).toContain("remark: old.memo");
});

test("a schema folder that is not there, or a consumer that is not JSON, is not passed over", async () => {
  const shop = await released();
  shop.write({ "outbox-schema.json": { schemas: ["schemas", "protoo"] } });
  expect(await shop.errors()).toEqual(["history/setting-unmatched"]);
  shop.write({ "contracts/consumers/ledger.yaml": "owner: finance" });
  expect(await shop.run("check")).toMatchObject({ exit: 2, stderr: expect.stringContaining("ledger.yaml:1") });
});

test.each([
  [{ "x-outbox": { unit: "USD" } }, 'with the currency "USD"'],
  [{ "x-outbox": { unit: "count" } }, 'has the unit "1"'],
  [{ "x-outbox": { unit: "MB" } }, 'Did you mean "MBy"?'],
  [{ unit: "ms" }, 'put it inside "x-outbox"'],
])("%j gets advice that fits", async (said, advice) => {
  const shop = project({ "schemas/A.json": { type: "object", properties: { x: { type: "integer", ...said } } } });
  expect((await shop.run("release")).stdout).toContain(advice);
});

test("a finding that stops the first release can be waived", async () => {
  const shop = project({
    ...schemaFile("avro", paid({ at: { type: "long", says: { unit: "epoch.ms" } } })),
    "fixtures/rows.jsonl": paidRows([{ amount: 1, at: 1767225600 }]),
  });
  const [{ id, rule }] = (await shop.report("release")).findings;
  expect(rule).toBe("replay/epoch-unit");
  expect((await shop.run("waive", id, "--reason", "An old fault", "--owner", "shop")).exit).toBe(0);
  expect((await shop.report("release")).exit).toBe(0);
});

test("a consumer in a repository next door may read other producers' events", async () => {
  const theirs = project({ "contracts/consumers/maps.json": { owner: "geo", events: { Located: { version: 3 } } } });
  theirs.commit();
  const shop = await released();
  shop.write({ "outbox-schema.json": { consumerSources: [{ git: relative(shop.root, theirs.root) }] } });
  expect(await shop.errors()).toEqual([]);
});

test.each([
  ["fixturs", ["history/setting-unmatched"]],
  ["tests/rows", ["history/setting-unmatched"]],
  ["outbox-fixtures", []],
])("the fixtures folder %s, which does not exist, gives %j", async (fixtures, errors) => {
  const shop = await released({ files: { "test/rows/.keep": "" } });
  shop.write({ "outbox-schema.json": { fixtures } });
  expect(await shop.errors()).toEqual(errors);
});

test.each([
  ["money.minor", ["schema/unit-conflict total"]],
  ["money.major", []],
])("the unit %s on google.type.Money gives %j", async (unit, errors) => {
  const shop = await released();
  shop.write({
    "schemas/order.proto": `syntax = "proto3"; import "google/type/money.proto"; import "outbox/v1/annotations.proto";
      message Order { google.type.Money total = 1 [(outbox.v1.field) = { unit: "${unit}" }]; }`,
  });
  expect(await shop.errors()).toEqual(errors);
});

test.each(["--reason", "--owner"])("a waiver with a blank %s is refused", async (flag) => {
  const shop = await released();
  shop.edit(paid({ amount: { type: "long", says: { unit: "ms" } } }));
  const [{ id }] = (await shop.report("check")).findings;
  const terms = Object.entries({ "--reason": "Unread", "--owner": "shop", [flag]: " " }).flat();
  expect(await shop.run("waive", id, ...terms)).toMatchObject({ exit: 2, stderr: `error: ${flag} is blank.\n` });
});

test("an Avro enum with a default cannot be declared closed", async () => {
  const type = { type: "enum", name: "S", symbols: ["CONFIRMED", "HELD"], default: "CONFIRMED" };
  const errorsWith = async (open) => {
    const fields = [{ name: "status", type, "x-outbox": { open } }];
    return (await project({ "schemas/Booked.avsc": { type: "record", name: "Booked", fields } }).report("release"))
      .errors;
  };
  expect(await errorsWith(false)).toEqual(["schema/invalid-annotation status"]);
  expect(await errorsWith(true)).toEqual([]);
});
