import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { project, runCli } from "../support/cli.js";
import { formats, major, paid, paidRows, schemaFile } from "../support/events.js";
import { memo, released, rulesOf } from "./released.js";

describe.each(formats)("%s", (format) => {
  test("cents to euros fails, at its line, with the stored rows that it would misread", async () => {
    const shop = await released({ format });
    shop.edit(paid({ amount: { type: "long", says: major } }));
    const { exit, findings, summary } = await shop.report("check");
    expect([exit, summary]).toEqual([1, { events: 1, rows: 2 }]);
    expect(findings[0]).toMatchObject({
      rule: "semantics/unit-changed",
      event: "Paid",
      path: "amount",
      direction: "both",
      // The other row is in yen, which have no minor unit.
      count: 1,
    });
    expect(findings[0].message).toContain("Event e1: 10000 meant EUR 100.00 and would mean EUR 10,000.00.");
    const { file, line } = findings[0].location;
    expect(
      shop
        .read(file)
        .split("\n")
        .slice(line - 1, line + 1)
        .join(),
    ).toContain("amount");
  });

  test("a field goes in two releases, and cannot come back as something else", async () => {
    const hold = (unit, more) => ({ hold: { type: "int", optional: true, says: { unit }, ...more } });
    const shop = await released({ format, event: paid(hold("ms")) });
    shop.edit(paid());
    expect(await shop.errors()).toEqual(["semantics/field-removed hold"]);
    shop.edit(paid(hold("ms", { deprecated: true })));
    await shop.release();
    shop.edit(paid());
    await shop.release();
    expect(await shop.errors("--full", "--frozen")).toEqual([]);
    shop.edit(paid(hold("s")));
    expect(await shop.errors()).toEqual(["semantics/unit-changed hold"]);
  });

  test("--frozen fails an unreleased change, and not a comment", async () => {
    const shop = await released({ format });
    shop.edit(paid({ id: { type: "string", doc: "The payment." } }));
    expect(await shop.errors("--frozen")).toEqual([]);
    shop.edit(paid({ memo }));
    expect([await shop.errors(), await shop.errors("--frozen")]).toEqual([[], ["history/unreleased"]]);
    expect((await runCli(["check"], { cwd: shop.root, env: { CI: "true" } })).exit).toBe(1);
  });
});

test("a Protobuf number is not reused, though nothing reserved it and only binary is stored", async () => {
  const event = (more) => paid(more, { encoding: "binary" });
  const shop = await released({ format: "protobuf", event: event({ hold: { type: "int", deprecated: true } }) });
  shop.edit(event({ kept: { type: "int", deprecated: true } }));
  expect(await shop.errors()).toEqual([]);
  shop.edit(event({}));
  await shop.release();
  shop.edit(event({ priority: { type: "int" } }));
  expect(await shop.errors()).toContain("semantics/number-reused priority");
});

test("--mode picks the directions", async () => {
  const shop = await released();
  shop.edit(paid({ currency: { type: "string", optional: true } }));
  expect(await shop.errors("--mode", "backward")).toEqual([]);
  expect(await shop.errors("--mode", "forward")).toEqual(["structure/required-missing currency"]);
});

test("a new event is a note, one without rows a warning, and one without units a note", async () => {
  const shop = await released();
  shop.write(schemaFile("avro", paid({ tries: { type: "int" } }, {}, "Refunded")));
  const report = await shop.report("check");
  expect([report.exit, rulesOf(report, "warning"), rulesOf(report, "note").sort()]).toEqual([
    0,
    ["history/no-fixtures"],
    ["history/new-event", "schema/unit-missing"],
  ]);
  expect((await shop.run("check", "--fail-on", "warning")).exit).toBe(1);
  shop.write({ "outbox-schema.json": { rules: { "schema/unit-missing": "error" } } });
  expect(await shop.errors()).toEqual(["schema/unit-missing"]);
});

test("an event goes only by being retired, and its rows still replay", async () => {
  const shop = await released({ files: schemaFile("avro", paid({}, {}, "Refunded")) });
  expect((await shop.run("retire", "Paid", "--reason", "Replaced")).stderr).toContain("still defined");
  shop.remove("schemas/Paid.json");
  expect(await shop.errors()).toEqual(["semantics/event-removed"]);
  expect((await shop.run("retire", "Paid", "--reason", "Replaced")).exit).toBe(0);
  expect(await shop.errors("--frozen")).toEqual([]);
  shop.write({ "fixtures/bad.jsonl": paidRows([{ amount: "ten" }]) });
  expect(await shop.errors()).toEqual(["replay/undecodable amount"]);
});

test("a released event stays one when another schema comes to refer to it", async () => {
  const shop = await released({ event: { ...paid(), says: undefined } });
  shop.write({ "schemas/Batch.json": { type: "object", properties: { first: { $ref: "Paid.json" } } } });
  expect(await shop.report("check")).toMatchObject({ errors: [], summary: { events: 2 } });
});

test("a sensitive value reaches no report", async () => {
  const salary = (type, unit) => paid({ salary: { type, says: { unit, sensitive: true } } });
  const shop = await released({
    event: salary("long", "money.minor"),
    files: { "fixtures/rows.jsonl": paidRows([{ amount: 1, salary: 7654321 }]) },
  });
  for (const next of [salary("long", "money.major"), salary("string"), paid({ salary: { type: "long" } })]) {
    shop.edit(next);
    const { exit, stdout } = await shop.run("check", "--format", "json");
    expect(exit).toBe(1);
    expect(stdout.replaceAll(",", "")).not.toContain("7654321");
  }
});

test("text from a schema cannot steer a terminal or a CI runner", async () => {
  const labelled = (meaning) => paid({ id: { type: "string", says: { meaning } } });
  const shop = await released({ event: labelled("a") });
  shop.edit(labelled("\u001b[2J\n::error::forged"));
  const { stdout } = await shop.run("check");
  expect(stdout).toContain("forged");
  expect(stdout).not.toContain("\u001b");
  expect(stdout).not.toMatch(/^\s*::/m);
});

describe("exit 2", () => {
  const refusal = async (folder, ...args) => {
    const { exit, stdout, stderr } = await folder.run(...args);
    expect([exit, stdout]).toEqual([2, ""]);
    expect(stderr).not.toMatch(/\n\s+at /);
    return stderr;
  };

  test("with no events, or no baseline, it says what to run", async () => {
    expect(await refusal(project(), "check")).toContain("outbox-schema init");
    expect(await refusal(project(schemaFile("avro", paid())), "check")).toContain("outbox-schema release");
  });

  test.each([
    ["schemas/Paid.json", '{\n  "type": "object",\n  oops\n}', "schemas/Paid.json:3:3: not valid JSON"],
    ["schemas/b.proto", 'syntax = "proto3";\nmessage B { int32 = 1; }', "schemas/b.proto:2"],
    [
      "schemas/c.avsc",
      '{"type": "record", "name": "C",\n"fields": [{"name": "x", "type": "Nope"}]}',
      "schemas/c.avsc:2",
    ],
    ["schemas/again/Paid.json", '{"type": "object"}', 'the event type "Paid" is also defined'],
    [
      "contracts/events/Paid/v1.json",
      "{\n<<<<<<< HEAD\n",
      "v1.json:2:1: the file holds an unresolved merge conflict.\n  fix: Resolve the schemas, then run `outbox-schema release",
    ],
    ["contracts/events/Paid/v1.json", '{"formatVersion": 2}', "a newer outbox-schema wrote this file"],
    ["fixtures/rows.jsonl", `${paidRows()}{"eventType": \n${paidRows()}`, "fixtures/rows.jsonl:3"],
    [
      "outbox-schema.json",
      '{\n"fixture": "rows"}',
      'outbox-schema.json:2:1: unknown key "fixture". Did you mean "fixtures"?',
    ],
    ["outbox-schema.json", '{"schemas": "../elsewhere"}', "inside the project"],
    ["outbox-schema.json", '{"rules": {"semantics/unit-change": "note"}}', 'Did you mean "semantics/unit-changed"?'],
    ["contracts/consumers/a.json", '{"owner": "x", "events": {"Paid": {}}}', '"events.Paid.version" is missing'],
  ])("%s: %j", async (file, text, message) => {
    const shop = await released();
    expect(await refusal(shop.write({ [file]: text }), "check")).toContain(message);
  });

  test("a reference or link never leaves the project", async () => {
    const outer = project({
      "secret.json": { type: "string" },
      "app/schemas/A.json": { properties: { a: { $ref: "../../secret.json" } } },
    });
    const app = { run: (...args) => runCli(args, { cwd: join(outer.root, "app") }) };
    expect(await refusal(app, "release")).toContain("schemas/A.json:");
    outer.remove("app/schemas/A.json");
    symlinkSync(join(outer.root, "secret.json"), join(outer.root, "app/schemas/B.json"));
    expect(await refusal(app, "release")).toContain("leads outside the project");
  });

  test("usage errors point to the help", async () => {
    expect(await refusal(project(), "chek")).toContain('Did you mean "check"?');
    expect(await refusal(project(), "release", "--breaking")).toContain("--reason");
  });
});

test("diff compares two files, each with the imports beside it", async () => {
  const side = (type) => ({
    "api/a.proto": 'syntax = "proto3"; import "api/b.proto"; message A { B b = 1; }',
    "api/b.proto": `syntax = "proto3";\nmessage B { ${type} n = 1; }`,
  });
  const under = (folder, files) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
  const folder = project({ ...under("old", side("int64")), ...under("new", side("uint32")) });
  const { errors, findings } = await folder.report("diff", "old/api/a.proto", "new/api/a.proto", "--mode", "backward");
  expect(new Set(errors)).toEqual(new Set(["structure/range-narrowed b.n"]));
  expect(findings[0].location).toMatchObject({ file: "new/api/b.proto", line: 2 });
  expect((await folder.run("diff", "old/api/a.proto", "old/api/a.proto")).exit).toBe(0);
});

test("a finding quotes no value that a renamed ProtoJSON field only seems to have", async () => {
  const shop = await released({
    format: "protobuf",
    event: paid({ wait_ms: { type: "int" } }),
    files: { "fixtures/rows.jsonl": paidRows([{ waitMs: 401 }]) },
  });
  shop.edit(paid({ wait_seconds: { type: "int" } }));
  const { message } = (await shop.report("check")).findings.find(({ rule }) => rule === "semantics/unit-changed");
  expect(message).toContain("1 stored row would be misread. One is event e1.");
});
