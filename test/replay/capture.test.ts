import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import avsc from "avsc";
import fc from "fast-check";
import protobuf from "protobufjs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openProject } from "../../src/history/project.js";
import { release } from "../../src/index.js";
import { forget } from "../../src/replay/capture/forget.js";
import { capture } from "../../src/replay/capture/index.js";
import { Pseudonyms } from "../../src/replay/pseudonym.js";
import { jsonLines, project, runCli } from "../support/cli.js";
import { formats, major, minor, paid, schemaFile } from "../support/events.js";
import { amounts, day, KEY, replayed, rowsOf, summarise, useOwnHome } from "./support.js";

const env = useOwnHome();

async function captured(files, rows, options = {}) {
  const folder = files.root ? files : project(files);
  folder.write({ "dump.jsonl": jsonLines(rows) });
  const report = await capture({ cwd: folder.root, sources: ["dump.jsonl"], ...options });
  const names = existsSync(join(folder.root, "fixtures")) ? readdirSync(join(folder.root, "fixtures")) : [];
  const texts = Object.fromEntries(names.map((name) => [name, folder.read(`fixtures/${name}`)]));
  const kept = (texts["Paid.captured.jsonl"] ?? "")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  return { folder, report, kept, texts, all: JSON.stringify([texts, report]) };
}

const jsonSchema = (properties, says = {}) => ({
  "schemas/Paid.json": { type: "object", "x-outbox": says, properties },
});
const rowWith = (payload, columns = {}) => [
  { eventId: "e1", eventType: "Paid", occurredAt: day(0), ...columns, payload },
];
const sensitive = { "x-outbox": { sensitive: true } };

test("pseudonyms keep a text's shape, are keyed, and never collide", () => {
  const [ours, theirs] = [new Pseudonyms(KEY), new Pseudonyms("another key entirely")];
  const shape = (text) => text.replace(/[\da-z]/gi, "x").replace(/[^\0-\x7f]/g, "é");
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), (text) => shape(ours.id(text)) === shape(text)),
    { seed: 1 },
  );
  const ids = Array.from({ length: 1000 }, (_, index) => String(index));
  expect(new Set(ids.map((id) => ours.id(id))).size).toBe(1000);
  expect(ours.id("order-123456")).not.toBe(theirs.id("order-123456"));
});

describe.each(formats)("%s", (format) => {
  const event = paid({
    status: { type: { values: ["NEW", "HELD"] } },
    email: { type: "string", optional: true },
    card: { type: "long" },
  });
  const payloads = amounts(400).map((amount, index) => ({
    id: `SECRETID${index}`,
    amount,
    currency: index === 77 ? "KWD" : "EUR",
    status: index === 123 ? "HELD" : "NEW",
    email: index === 200 ? undefined : `planted${index}@example.org`,
    card: 4111111111110000 + index,
  }));
  const rows = rowsOf(payloads, (index) => ({ aggregateId: `SECRETID${index}` }));

  test("a few rows cover the history, and leak nothing", async () => {
    const { folder, report, kept, all } = await captured(schemaFile(format, event), rows);
    expect(report).toMatchObject({ ok: true, findings: [], summary: { rows: 400 } });
    expect(kept.length).toBeLessThanOrEqual(6);
    expect(kept.map(({ eventId }) => eventId)).toEqual(expect.arrayContaining(["e78", "e124", "e201"]));
    const extremes = [Math.min(...amounts(400)), Math.max(...amounts(400))];
    expect(kept.map(({ payload }) => payload.amount)).toEqual(expect.arrayContaining(extremes));
    expect(kept.map(({ payload }) => payload.id)).toEqual(kept.map(({ aggregateId }) => aggregateId));
    expect(all).not.toMatch(/SECRETID|planted|example\.org|411111111111/);
    expect(all).not.toContain(KEY);
    expect(summarise(await replayed(folder))).toEqual([]);
  });

  test("running it again only adds, and counts no row twice", async () => {
    const first = await captured(schemaFile(format, event), rows.slice(0, 100));
    expect((await captured(first.folder, rows.slice(0, 100))).texts).toEqual(first.texts);
    const second = await captured(first.folder, rows.slice(50));
    expect(second.kept.slice(0, first.kept.length)).toEqual(first.kept);
    expect(second.kept.length).toBeGreaterThan(first.kept.length);
    const atOnce = await captured(schemaFile(format, event), rows);
    expect(second.texts["Paid.profile.json"]).toBe(atOnce.texts["Paid.profile.json"]);
  });
});

test("pseudonyms keep formats, patterns, lengths, ranges and uniqueness, as ajv confirms", async () => {
  const text = (more) => ({ type: "string", ...more });
  const cases = {
    mail: [text({ format: "email" }), "jane.roe@corp.example"],
    uuid: [text({ format: "uuid" }), "8c21f3aa-91b2-4c3d-9e4f-0123456789ab"],
    born: [text({ format: "date" }), "1984-07-19"],
    seen: [text({ format: "date-time" }), "2019-11-05T17:42:13.123+05:30"],
    host: [text({ format: "ipv4" }), "203.0.113.77"],
    link: [text({ format: "uri" }), "https://corp.example/users/janeroe?x=1"],
    wait: [text({ format: "duration" }), "P12DT34H"],
    ref: [text({ pattern: "^pay_[a-f]{4}[0-3]{4}$" }), "pay_face0123"],
    name: [text({ minLength: 8, maxLength: 8 }), "Jäne 李 R"],
    year: [{ type: "integer", minimum: 1980, maximum: 1990 }, 1984],
    round: [{ type: "integer", multipleOf: 1000 }, 987654000],
    ratio: [{ type: "number", minimum: 0.7, maximum: 0.8 }, 0.734512],
    tags: [{ type: "array", uniqueItems: true, items: text() }, [..."abcdefghijklmnopqrstuvwxy"]],
    rates: [{ type: "object", additionalProperties: { type: "number" } }, { janeroe: 123456.5 }],
    blob: [{}, { innerkey: ["innervalue", 99887766] }],
  };
  const column = (index) => Object.fromEntries(Object.entries(cases).map(([name, pair]) => [name, pair[index]]));
  const { kept, all } = await captured(
    jsonSchema(column(0)),
    rowWith({ ...column(1), extra: { hiddenkey: "hiddenvalue" } }),
  );
  const validate = addFormats(new Ajv({ strict: false })).compile({ type: "object", properties: column(0) });
  expect(validate(kept[0].payload), JSON.stringify(validate.errors)).toBe(true);
  for (const name of ["mail", "uuid", "born", "seen", "host", "link", "wait", "ref", "name", "round", "ratio"])
    expect(all, name).not.toContain(String(cases[name][1]));
  expect(all).not.toMatch(/janeroe|inner|hidden|99887766|123456/);
  expect(kept[0].payload).toHaveProperty("extra");
});

test("a row that fails still fails in the same way", async () => {
  const event = paid(
    { net: { type: "long", says: minor }, at: { type: "long", says: { unit: "epoch.s" } } },
    { invariants: ["net <= amount"] },
  );
  const changes = [
    {},
    { net: "Jane Roe" },
    { net: 2000 },
    { currency: "Jane Roe" },
    { at: 1772359200000 },
    { channel: "Jane Roe" },
  ];
  const rows = rowsOf(changes.map((change) => ({ net: 1, at: 1772359200, ...change })));
  const { folder, all } = await captured(schemaFile("json-schema", event), rows);
  const original = project({ ...schemaFile("json-schema", event), "fixtures/rows.jsonl": jsonLines(rows) });
  const faults = summarise(await replayed(folder));
  expect(faults).toHaveLength(5);
  expect(faults).toEqual(summarise(await replayed(original)));
  expect(all).not.toContain("Jane");
});

test("what is sensitive is hidden, with all that would give it away, and invariants still hold", async () => {
  const pay = { type: "integer", "x-outbox": { unit: "money.minor", currency: "EUR" } };
  const properties = {
    gross: pay,
    net: pay,
    tax: { ...pay, "x-outbox": { ...pay["x-outbox"], sensitive: true } },
    bonus: pay,
    illness: { enum: ["NONE", "ASTHMA"], ...sensitive },
    pregnant: { type: "boolean", ...sensitive },
    home: { type: "object", properties: { area: { type: "number", "x-outbox": { unit: "m2" } } }, ...sensitive },
    birth: { type: "integer", "x-outbox": { unit: "epoch.ms" } },
    paid_at: { type: "integer", "x-outbox": { unit: "epoch.ms" } },
  };
  const clear = { bonus: 5000, paid_at: Date.parse(day(0)) };
  const payload = {
    gross: 731942,
    net: 512359,
    tax: 219583,
    illness: "ASTHMA",
    pregnant: true,
    home: { area: 87.625 },
    birth: 459043200000,
    ...clear,
  };
  const { kept, all } = await captured(
    jsonSchema(properties, { invariants: ["gross == net + tax"] }),
    rowWith(payload),
  );
  expect(kept[0].payload).toMatchObject({
    ...clear,
    pregnant: false,
    gross: kept[0].payload.net + kept[0].payload.tax,
  });
  expect(all).not.toMatch(/731942|512359|219583|ASTHMA|87\.625|459043200000/);
});

test("texts that an invariant relates stay related", async () => {
  const text = { type: "string" };
  const says = { invariants: ["ref.startsWith(order)", "country == 'DE' || vat == ''"] };
  const { kept, all } = await captured(
    jsonSchema({ order: text, ref: text, country: text, vat: text }, says),
    rowWith({ order: "janeroe77", ref: "janeroe77/3", country: "DE", vat: "DE99887766" }),
  );
  expect(kept[0].payload.ref).toMatch(`${kept[0].payload.order}/`);
  expect(all).not.toMatch(/janeroe|99887766/);
});

test.each([
  [
    "a sensitive choice in a pattern",
    { value: { type: "string", pattern: "^(cancer|flu)-\\d+$", ...sensitive } },
    [],
    "cancer-12",
  ],
  [
    "a sensitive enum that an invariant fixes",
    { value: { enum: ["cancer", "flu"], ...sensitive } },
    ["value != 'flu'"],
    "cancer",
  ],
])("%s is left out, and said so", async (_, properties, invariants, value) => {
  const { kept, report, all } = await captured(jsonSchema(properties, { invariants }), rowWith({ value }));
  expect([kept, summarise(report)]).toEqual([[], ["warning replay/not-captured 1"]]);
  expect(all).not.toContain("cancer");
});

test.each([
  ["margin", true],
  ["hourly_rate", undefined],
])("a field that is %s today is hidden in rows of a version that named it otherwise", async (name, sensitive) => {
  const folder = project(schemaFile("json-schema", paid({ pay: { type: "float", says: major } })));
  await release({ cwd: folder.root });
  folder.write(schemaFile("json-schema", paid({ [name]: { type: "long", says: { ...minor, sensitive } } })));
  const intent = { intent: "breaking", reason: "Minor units", renames: { pay: name } };
  folder.write({ "fixtures/seed.jsonl": jsonLines(rowsOf([{ pay: 1 }], () => ({ schemaVersion: 1 }))) });
  expect((await release({ cwd: folder.root, ...intent })).ok).toBe(true);
  const { kept, all } = await captured(
    folder,
    rowsOf([{ pay: 7319.42 }], () => ({ schemaVersion: 1 })),
  );
  expect(kept).toMatchObject([{ schemaVersion: 1, payload: { amount: 1000, pay: expect.any(Number) } }]);
  expect(all).not.toMatch(/7319/);
});

test("binary payloads stay binary, without their secrets", async () => {
  const value = { id: "SECRETID", amount: 4959, currency: "EUR" };
  const bytesOf = ({ payload }) => Buffer.from(payload.slice(2), "hex");
  const avroFiles = schemaFile("avro", paid());
  const avro = avsc.Type.forSchema(JSON.parse(avroFiles["schemas/Paid.avsc"]));
  const framed = Buffer.concat([Buffer.from([0, 0, 0, 0, 9]), avro.toBuffer(value)]);
  const fromAvro = avro.fromBuffer(bytesOf((await captured(avroFiles, rowWith(framed.toString("base64")))).kept[0]));
  const newer = protobuf
    .parse('syntax = "proto3"; message P { string id = 1; int32 amount = 2; string currency = 3; string more = 9; }')
    .root.lookupType("P");
  const written = Buffer.from(newer.encode({ ...value, more: "SECRETMORE" }).finish()).toString("base64");
  const fromProtobuf = newer.decode(
    bytesOf((await captured(schemaFile("protobuf", paid()), rowWith(written))).kept[0]),
  );
  for (const decoded of [fromAvro, fromProtobuf]) {
    expect(decoded).toMatchObject({ amount: 4959, currency: "EUR", id: expect.stringMatching(/^[A-Z]{8}$/) });
    expect(JSON.stringify(decoded)).not.toContain("SECRET");
  }
});

test("ProtoJSON's own spellings are redacted too", async () => {
  const imports = ["struct", "timestamp", "wrappers"].map((name) => `import "google/protobuf/${name}.proto";`).join("");
  const fields = `int64 wait_ms = 1; google.protobuf.Struct about = 2; google.protobuf.Timestamp born_at = 3;
    google.protobuf.StringValue nick_name = 4; bytes photo = 5; map<string, int64> debts = 6;`;
  const payload = {
    waitMs: "250",
    about: { janeroe: "likes" },
    bornAt: "1984-07-19T00:00:00Z",
    nickName: "janeroe",
    photo: btoa("janeroe"),
    debts: { janeroe: "99887766" },
  };
  const { kept, all, folder } = await captured(
    { "schemas/paid.proto": `syntax = "proto3"; ${imports} message Paid { ${fields} }` },
    rowWith(payload),
  );
  expect(kept[0].payload.waitMs).toBe("250");
  expect(all).not.toMatch(new RegExp(`janeroe|likes|1984-07|99887766|${btoa("janero")}`));
  expect(summarise(await replayed(folder))).toEqual([]);
});

test("a unit that is declared later raises no alarm on a pseudonym", async () => {
  const { folder } = await captured(
    schemaFile("json-schema", paid({ tip: { type: "float" } })),
    rowsOf([{ tip: 12.5 }]),
  );
  folder.write(schemaFile("json-schema", paid({ tip: { type: "float", says: minor } })));
  expect(summarise(await replayed(folder))).toEqual([]);
});

test("a later declaration that rejects a pseudonym says what it is", async () => {
  const { folder } = await captured(schemaFile("json-schema", paid()), rowsOf([{ channel: "website" }]));
  folder.write(schemaFile("json-schema", paid({ channel: { type: { values: ["website"] } } })));
  expect((await replayed(folder)).findings).toMatchObject([
    { path: "channel", fix: expect.stringContaining("pseudonym") },
  ]);
});

test("a field that is marked sensitive later loses its sketch", async () => {
  const rows = rowsOf(amounts(50).map((amount) => ({ amount })));
  const { folder, texts } = await captured(schemaFile("json-schema", paid()), rows);
  expect(texts["Paid.profile.json"]).toContain("amount in EUR");
  folder.write(schemaFile("json-schema", paid({ amount: { type: "long", says: { ...minor, sensitive: true } } })));
  expect((await captured(folder, rows)).texts["Paid.profile.json"]).not.toContain("amount");
});

describe.each(formats)("%s: a field that is marked sensitive after its rows were captured", (format) => {
  const rows = rowsOf(amounts(50).map((amount) => ({ amount: amount + 7_000_000 })));
  const marked = { type: "long", says: { ...minor, sensitive: true } };

  test("fails the gate until the next capture replaces the rows", async () => {
    const { folder, kept } = await captured(schemaFile(format, paid()), rows);
    const real = String(kept[0].payload.amount);
    folder.write(schemaFile(format, paid({ amount: marked })));
    const report = await replayed(folder);
    expect(report.findings).toMatchObject([{ rule: "replay/sensitive-captured", path: "amount", count: kept.length }]);
    expect(JSON.stringify(report)).not.toContain(real);

    const again = await captured(folder, rows);
    expect(again.report.captured).toMatchObject([{ removed: kept.length }]);
    expect(again.kept).not.toEqual([]);
    expect(again.all).not.toContain(real);
    expect(summarise(await replayed(folder))).toEqual([]);
  });

  test("is no fault if it held a pseudonym already, or is new", async () => {
    const card = { type: "long" };
    const { folder } = await captured(schemaFile(format, paid({ card })), rowsOf([{ card: 4111111111111111 }]));
    const says = { sensitive: true };
    folder.write(schemaFile(format, paid({ card: { ...card, says }, pin: { type: "int", optional: true, says } })));
    expect(summarise(await replayed(folder))).toEqual([]);
  });
});

test("a renamed field's pseudonym, and a new field's default, are not taken for real values", async () => {
  const record = (...fields) => ({ "schemas/Paid.avsc": { type: "record", name: "Paid", fields } });
  const { folder } = await captured(record({ name: "mail", type: "string" }), rowWith({ mail: "ann@example.org" }));
  await release({ cwd: folder.root });
  folder.write(
    record(
      { name: "email", aliases: ["mail"], type: "string", ...sensitive },
      { name: "score", type: "long", default: 600, ...sensitive },
    ),
  );
  expect(summarise(await replayed(folder))).toEqual([]);
});

test('the unit "1" shows a count, and no id', async () => {
  const plain = { type: "integer", "x-outbox": { unit: "1" } };
  const files = jsonSchema({ licence_no: plain, card: plain, seats: plain });
  const { kept, all } = await captured(files, rowWith({ licence_no: 98765, card: 4111111111111111, seats: 4 }));
  expect(kept[0].payload.seats).toBe(4);
  expect(all).not.toMatch(/98765|4111111111111111/);
});

test("a direction and a speed are no coordinates", async () => {
  const counting = (unit) => ({ type: "number", "x-outbox": { unit } });
  const fields = {
    heading: counting("deg"),
    gps_speed: counting("km/h"),
    x: counting("deg"),
    easting: counting("m"),
    course_lat: counting("deg"),
  };
  const row = { heading: 90, gps_speed: 61, x: 13.40495, easting: 391234, course_lat: 52.52001 };
  const { kept, all } = await captured(jsonSchema(fields), rowWith(row));
  expect(kept[0].payload).toMatchObject({ heading: 90, gps_speed: 61 });
  expect(all).not.toMatch(/13\.40495|391234|52\.52001/);
});

test("a row that does not decode stays, where its note lists nothing and its field was always sensitive", async () => {
  const fields = { shift: { type: "boolean" }, salary: { type: "integer", "x-outbox": { sensitive: true } } };
  const { folder, texts } = await captured(jsonSchema(fields), rowWith({ shift: 0, salary: 73519 }));
  const [name, text] = Object.entries(texts).find(([file]) => file.endsWith(".captured.jsonl"));
  folder.write({ [`fixtures/${name}`]: text.replace(/"redacted":\[.+?\]/, '"redacted":[]') });
  expect((await replayed(folder)).findings.map(({ rule }) => rule)).toEqual(["replay/undecodable"]);
});

test("a row that does not decode is forgotten by its key, and replaced once its value is sensitive", async () => {
  const schema = (more) =>
    jsonSchema(
      {
        courier: { type: "string" },
        shift: { type: "integer" },
        amount: { type: "integer", "x-outbox": { unit: "ms", ...more } },
      },
      { key: "courier" },
    );
  const rows = rowWith({ courier: "c-77", shift: "late", amount: 48213 });
  const { folder, all } = await captured(schema(), rows);
  expect(all).toContain("48213");
  folder.write(schema({ sensitive: true }));
  const exposures = async () => summarise(await replayed(folder)).filter((line) => line.includes("sensitive"));
  expect(await exposures()).toEqual(["error replay/sensitive-captured amount 1"]);
  expect([(await captured(folder, rows)).all.includes("48213"), await exposures()]).toEqual([false, []]);
  expect(await forget(openProject(folder.root), ["c-77"])).toMatchObject({ ok: true, removed: 1 });
  expect((await captured(folder, rows)).kept).toEqual([]);
});

test.each([
  [482, "lot-482-3"],
  ["LOT7712", "bid-lot7712-3"],
])("an event id that is built from the key %s is hidden", async (lot, eventId) => {
  const { kept } = await captured(jsonSchema({ lot: {} }, { key: "lot" }), rowWith({ lot }, { eventId }));
  expect(kept[0].eventId).not.toContain(String(lot).toLowerCase());
});

test("an undeclared property keeps a name that code chose, and not a number plate", async () => {
  const { all } = await captured(jsonSchema({ total: { type: "integer" } }), rowWith({ AB12CDE: 2, line2Text: 1 }));
  expect([all.includes("AB12CDE"), all.includes("line2Text")]).toEqual([false, true]);
});

test("a place is hidden whatever its fields are called", async () => {
  const counting = (unit) => ({ type: "number", "x-outbox": { unit } });
  const point = (unit) => ({ type: "object", properties: { x: counting(unit) } });
  const files = jsonSchema({ dropoff: point("deg"), gps: point("m"), parcel: point("m") });
  const { kept, all } = await captured(
    files,
    rowWith({ dropoff: { x: 52.520008 }, gps: { x: 391774.5 }, parcel: { x: 0.4 } }),
  );
  expect(kept[0].payload.parcel).toEqual({ x: 0.4 });
  expect(all).not.toMatch(/52\.520008|391774\.5/);
});

test("`keep` lets a field through, but never a sensitive one", async () => {
  const files = jsonSchema({ sku: { type: "string" }, name: { type: "string", ...sensitive } });
  const rows = rowWith({ sku: "SKU-1", name: "Jane Roe" });
  const { kept } = await captured(files, rows, { keep: ["Paid.sku", "Paid.name"] });
  expect(kept[0].payload).toEqual({ sku: "SKU-1", name: expect.not.stringContaining("Jane") });
  await expect(captured(files, rows, { keep: ["Paid.skus"] })).rejects.toThrow(/--keep.*mean "Paid.sku"/);
});

test("a forgotten aggregate leaves, and does not come back", async () => {
  const rows = rowsOf([{ amount: 1 }, { amount: 5 }, { amount: 9 }]);
  const { folder, kept } = await captured(schemaFile("json-schema", paid()), rows);
  expect(kept.map(({ eventId }) => eventId)).toEqual(["e1", "e3"]);
  expect(await forget(openProject(folder.root), ["p3"])).toMatchObject({ ok: true, removed: 1 });
  expect((await captured(folder, rows)).kept.map(({ eventId }) => eventId)).toEqual(["e1", "e2"]);

  folder.write({ "fixtures/own.jsonl": jsonLines(rows) });
  const { exit, stdout } = await runCli(["capture", "--forget", "p1"], {
    cwd: folder.root,
    env: { ...env, OUTBOX_SCHEMA_KEY: "another key entirely" },
  });
  expect(exit).toBe(1);
  expect(stdout).toMatch(/another key/);
  expect(stdout).toMatch(/own.jsonl:1/);

  const again = (OUTBOX_SCHEMA_KEY) =>
    runCli(["capture", "dump.jsonl"], { cwd: folder.root, env: { ...env, OUTBOX_SCHEMA_KEY } });
  expect(await again("another key entirely")).toMatchObject({ exit: 2, stderr: expect.stringContaining("forgotten") });
  expect((await again(KEY)).exit).toBe(0);
  expect(folder.read("fixtures/Paid.captured.jsonl")).not.toContain('"e3"');
});

test("an aggregate that is forgotten while a history is being read stays out", async () => {
  const folder = project(schemaFile("json-schema", paid()));
  const tag = new Pseudonyms(KEY).aggregateTag("p1");
  const profile = { formatVersion: 1, event: "Paid", sketches: {}, forgotten: [tag] };
  const onProgress = () => folder.write({ "fixtures/Paid.profile.json": profile });
  const { kept } = await captured(folder, rowsOf([{}, {}]), { onProgress });
  expect(kept.map(({ eventId }) => eventId)).toEqual(["e2"]);
});

test("a run waits for another to write, and takes over the lock of one that died", async () => {
  const LOCK = ".outbox-schema-capture.lock";
  const folder = project({ ...schemaFile("json-schema", paid()), [LOCK]: String(process.ppid) });
  const { texts } = await captured(schemaFile("json-schema", paid()), rowsOf([{ currency: "JPY" }]));
  const onProgress = () =>
    setTimeout(
      () => folder.write({ "fixtures/Paid.captured.jsonl": texts["Paid.captured.jsonl"], [LOCK]: String(2 ** 30) }),
      300,
    );
  const { kept } = await captured(folder, rowsOf([{ currency: "USD" }]), { onProgress });
  expect(kept.map(({ payload }) => payload.currency)).toEqual(["JPY", "USD"]);
  expect(existsSync(join(folder.root, LOCK))).toBe(false);
});

test.each([
  ["deep", `${'{"a":'.repeat(1e5)}{}${"}".repeat(1e5)}`],
  ["wide", JSON.stringify({ b: Array(60_000).fill("x") })],
])("a row that is too %s is left out, and said to be", async (_, payload) => {
  const folder = project({
    ...jsonSchema({ a: { $ref: "#" }, b: { type: "array" } }),
    "dump.jsonl": `{"eventType":"Paid","payload":${payload}}\n`,
  });
  const report = await capture({ cwd: folder.root, sources: ["dump.jsonl"] });
  expect(summarise(report)).toContain("warning replay/not-captured 1");
  expect(report.captured).toMatchObject([{ added: 0 }]);
});

test("what is captured depends neither on how the rows are read nor on where they are cut", async () => {
  const currencies = ["EUR", "USD", "JPY"];
  const payloads = amounts(3000).map((amount, index) => ({
    amount,
    currency: currencies[index % 3],
    ...(index % 700 === 9 && { extra: 1 }),
  }));
  const rows = rowsOf(payloads, (index) => ({ occurredAt: day(((index * 7919) % 3000) / 50) }));
  const schema = schemaFile("json-schema", paid());
  const pieces = Array.from({ length: 30 }, (_, index) => [
    `dumps/${100 + index}.jsonl`,
    jsonLines(rows.slice(100 * index, 100 * index + 100)),
  ]);
  const cut = await captured({ ...schema, ...Object.fromEntries(pieces) }, [], { sources: ["dumps"] });
  expect(cut.kept.length).toBeGreaterThan(3);
  expect((await captured(schema, rows)).texts).toEqual(cut.texts);
});

test("without a key in the environment, one is kept outside the work tree", async () => {
  const folder = project({ ...schemaFile("json-schema", paid()), "dump.jsonl": jsonLines(rowsOf([{}])) });
  const run = (more) =>
    runCli(["capture", "dump.jsonl"], { cwd: folder.root, env: { ...env, OUTBOX_SCHEMA_KEY: "", ...more } });
  expect(await run({ XDG_CONFIG_HOME: join(folder.root, "home") })).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining("work tree"),
  });
  expect(await run({ OUTBOX_SCHEMA_KEY: "short" })).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining("guessed"),
  });
  expect(readdirSync(folder.root).sort()).toEqual(["dump.jsonl", "schemas"]);
  expect((await run({})).exit).toBe(0);
  expect(statSync(join(env.XDG_CONFIG_HOME, "outbox-schema/pseudonym.key")).mode & 0o777).toBe(0o600);
});

describe.each(formats)("a row whose pseudonym hides an extreme is not captured twice, in %s", (format) => {
  const rows = rowsOf(
    [1001, 5000, 9999].map((fare) => ({ fare })),
    (n) => ({ occurredAt: day(n) }),
  );
  const hiddenIds = rows.map((row) => ({ ...row, eventId: `${row.eventId}@shop` }));
  const withUnit = { fare: { type: "long", says: minor } };

  test.each([
    ["it gains a unit", withUnit, rows, KEY],
    ["the event gains a field too", { ...withUnit, tip: { type: "long", optional: true } }, rows, KEY],
    ["its event id is hidden", { ...withUnit, tip: { type: "long", optional: true } }, hiddenIds, KEY],
    ["someone with another key captures", withUnit, rows, "the key of someone else"],
  ])("%s", async (_, fields, source, key) => {
    const { folder } = await captured(schemaFile(format, paid({ fare: { type: "long" } })), source);
    folder.write(schemaFile(format, paid(fields)));
    vi.stubEnv("OUTBOX_SCHEMA_KEY", key);
    onTestFinished(() => void vi.stubEnv("OUTBOX_SCHEMA_KEY", KEY));
    const { kept } = await captured(folder, source);
    expect(kept.map(({ occurredAt, payload }) => [occurredAt, payload.fare === 9999])).toEqual([
      [rows[0].occurredAt, false],
      [rows[2].occurredAt, true],
    ]);
  });
});

describe.each(formats)("what is named as personal is hidden though nothing marks it, in %s", (format) => {
  const answer = { type: { values: ["NEGATIVE", "POSITIVE"] } };
  const rows = (make) => rowsOf(amounts(40).map((_, n) => ({ amount: 700_001 + n, ...make(n) })));

  test("by its own name", async () => {
    const event = paid({
      hiv_result: answer,
      meal_type: { type: { values: ["STANDARD", "KOSHER"] } },
      hourly_rate_cents: { type: "long" },
      parcel_weight_kg: { type: "int" },
    });
    const source = rows((n) => ({
      hiv_result: "POSITIVE",
      meal_type: "KOSHER",
      hourly_rate_cents: 810_001 + n,
      parcel_weight_kg: 7,
    }));
    const { kept, all } = await captured(schemaFile(format, event), source);
    expect(all).not.toMatch(/POSITIVE|KOSHER|8100\d\d\b/);
    expect(kept[0].payload).toMatchObject({ amount: 700_001, parcel_weight_kg: 7 });
  });

  test("in a patient's record, unless it is kept; and its sketch matches no row", async () => {
    const event = paid({
      patient_id: { type: "string" },
      result: answer,
      status: { type: { values: ["NEW", "DONE"] } },
    });
    const source = rows(() => ({ patient_id: "x", result: "POSITIVE", status: "DONE" }));
    const hidden = await captured(schemaFile(format, event), source);
    expect(hidden.kept).toMatchObject([{ payload: { currency: "EUR", result: "NEGATIVE", status: "DONE" } }]);
    expect(hidden.all).not.toMatch(/\b7000\d\d\b/);
    const kept = await captured(schemaFile(format, event), source, { keep: ["Paid.result", "Paid.amount"] });
    expect(kept.kept).toMatchObject([{ payload: { amount: 700_001, result: "POSITIVE" } }]);

    const sketchOf = ({ texts }) => JSON.parse(texts["Paid.profile.json"]).sketches["amount in EUR"].sample.split(" ");
    const plain = sketchOf(
      await captured(
        schemaFile(format, paid()),
        rows(() => ({})),
      ),
    );
    expect(sketchOf(hidden).filter((entry) => !plain.includes(entry))).toHaveLength(40);
  });
});

test("a decimal or bytes that Avro's JSON spells a character to a byte are hidden whole", async () => {
  const decimal = { type: "bytes", logicalType: "decimal", precision: 12, scale: 2 };
  const fields = [
    { name: "total", type: decimal, ...sensitive },
    { name: "print", type: "bytes" },
    { name: "count", type: "int" },
  ];
  const schema = { "schemas/Paid.avsc": { type: "record", name: "Paid", fields } };
  const payload = { total: "\u0004\u0010", print: "\u0001\u0002\u0003\u0004", count: 1 };
  const good = await captured(schema, rowWith(payload));
  expect(good.kept[0].payload.total).toMatch(/^(?!10\.40)\d\d\.\d\d$/);
  const bad = await captured(schema, rowWith({ ...payload, count: "one" }));
  for (const { kept } of [good, bad])
    for (const name of ["total", "print"]) expect(kept[0].payload[name]).not.toBe(payload[name]);
});

test("rows are captured anew once a pseudonym of theirs would decide their version", async () => {
  const schema = (unit) => ({
    "schemas/Stop.json": {
      type: "object",
      properties: { site: { type: "string" }, wait: { type: "integer", "x-outbox": { unit } } },
    },
  });
  const payloads = [
    { site: "BER", wait: 5 },
    { site: "LHR", wait: 9000 },
  ];
  const rows = jsonLines(payloads.map((payload, at) => ({ eventId: `e${at}`, eventType: "Stop", payload })));
  const shop = project({ ...schema("s"), "dump.jsonl": rows });
  await shop.run("release");
  await shop.run("capture", "dump.jsonl");
  const assignVersions = [
    { when: "payload.site == 'LHR'", version: 2 },
    { when: "true", version: 1 },
  ];
  shop.write({ ...schema("ms"), "outbox-schema.json": { events: { Stop: { assignVersions } } } });
  await shop.run("release", "--breaking", "--reason", "Milliseconds");
  const captured = async (file = "dump.jsonl") => (await shop.report("capture", file)).captured;
  // A source that has been cleaned up replaces none of them.
  shop.write({ "today.jsonl": jsonLines([{ eventId: "e9", eventType: "Stop", schemaVersion: 2, payload: {} }]) });
  expect(await captured("today.jsonl")).toMatchObject([{ removed: 0, added: 1, rows: 3 }]);
  expect(await captured()).toMatchObject([{ removed: 2, added: 2 }]);
  expect(await captured()).toMatchObject([{ removed: 0, added: 0 }]);
  shop.write({ "samples.jsonl": rows.split("\n")[1] });
  expect((await shop.report("check", "--samples", "samples.jsonl")).errors).toEqual([]);
});

test("an Any in ProtoJSON is emptied, and its row is captured", async () => {
  const schema = `syntax = "proto3"; import "google/protobuf/any.proto";
    message Wrapped { string id = 1; google.protobuf.Any detail = 2; }`;
  const detail = { "@type": "type.googleapis.com/google.protobuf.StringValue", value: "zoe.mueller" };
  const row = { eventId: "w-zoe.mueller", eventType: "Wrapped", payload: { id: "a", detail } };
  const shop = project({ "schemas/wrapped.proto": schema, "dump.jsonl": jsonLines([row]) });
  for (const added of [1, 0])
    expect((await shop.report("capture", "dump.jsonl")).captured).toMatchObject([{ added, rows: 1 }]);
  const line = shop.read("fixtures/Wrapped.captured.jsonl");
  expect(JSON.parse(line).payload.detail).toEqual({});
  expect(line).not.toContain("mueller");
});

test("digits that stand as text in a number's place are not kept", async () => {
  const schema = jsonSchema({ weight: { type: "integer", "x-outbox": { unit: "g" } } });
  const { kept, all } = await captured(schema, rowWith({ weight: "4111111111111111" }));
  expect(kept[0].payload.weight).toMatch(/^\d{16}$/);
  expect(all).not.toContain("4111111111111111");
});

test("a place on a map grid is not kept, and a length beside it is", async () => {
  const metres = { type: "number", "x-outbox": { unit: "m" } };
  const schema = jsonSchema({ spot: { type: "object", properties: { x: metres } }, utm_n: metres, depth: metres });
  const { kept, all } = await captured(schema, rowWith({ spot: { x: 391779.25 }, utm_n: 5820072.16, depth: 12.5 }));
  expect(all).not.toMatch(/391779|5820072/);
  expect(kept[0].payload.depth).toBe(12.5);
});

test("places in lists, and a card's digits, are not kept", async () => {
  const [metres, count] = ["m", "1"].map((unit) => ({ type: "number", "x-outbox": { unit } }));
  const list = (items) => ({ type: "array", items });
  const schema = jsonSchema({
    points: list({ type: "object", properties: { x: metres } }),
    position: list(metres),
    last4: count,
    otp: count,
  });
  const { kept, all } = await captured(
    schema,
    rowWith({ points: [{ x: 391779.25 }], position: [5820072.16], last4: 4242, otp: 55123 }),
  );
  expect(kept).toHaveLength(1);
  expect(all).not.toMatch(/391779|5820072|:4242|55123/);
});

test("numbers that would give a sensitive wrapper away are not kept", async () => {
  const schema = `syntax = "proto3"; import "outbox/v1/annotations.proto"; import "google/protobuf/wrappers.proto";
    message Paid {
      option (outbox.v1.event) = { invariants: ["net == gross - cut.value"] };
      int32 net = 1; int32 gross = 2;
      google.protobuf.Int32Value cut = 3 [(outbox.v1.field) = { sensitive: true }];
    }`;
  const { kept, all } = await captured(
    { "schemas/paid.proto": schema },
    rowWith({ net: 731246, gross: 985413, cut: 254167 }),
  );
  expect(kept).toHaveLength(1);
  expect(all).not.toMatch(/731246|985413|254167/);
});

test("dates that must lie within a window of each other get pseudonyms that do", async () => {
  const time = { type: "string", format: "date-time" };
  const invariants = ["asked >= delivered", 'asked - delivered <= duration("720h")'];
  const payload = { delivered: "2019-05-17T08:41:27Z", asked: "2019-05-29T13:02:55Z" };
  const { kept, all } = await captured(jsonSchema({ delivered: time, asked: time }, { invariants }), rowWith(payload));
  expect(Date.parse(kept[0].payload.asked) - Date.parse(kept[0].payload.delivered)).toBe(86_400_000);
  expect(all).not.toMatch(/2019-05|08:41:27|13:02:55/);
});

test("a new invariant that reads any pseudonym does not blame the producer", async () => {
  const properties = { total: { type: "integer", "x-outbox": { unit: "g" } }, each: { type: "integer" } };
  const { folder } = await captured(jsonSchema(properties), rowWith({ total: 9642, each: 4821 }));
  folder.write(jsonSchema(properties, { invariants: ["total == each * 2"] }));
  const { findings } = await folder.report("release");
  expect(findings.find(({ rule }) => rule === "replay/invariant-broken").fix).toContain("is a pseudonym");
});

test.each(["replay", "capture"])("%s stops on an invariant that is not valid", async (command) => {
  const schema = jsonSchema({ net: { type: "integer" } }, { invariants: ["net < gros"] });
  const folder = project({ ...schema, "dump.jsonl": jsonLines(rowWith({ net: 5 })) });
  expect(await folder.run(command, "dump.jsonl")).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining("`net < gros`"),
  });
  expect(existsSync(join(folder.root, "fixtures"))).toBe(false);
});

test("a list that holds a sensitive number is hidden, and a count for each bin is not", async () => {
  const count = { type: "integer", "x-outbox": { unit: "1" } };
  const properties = {
    bid: { type: "integer", ...sensitive },
    bids: { type: "array", items: count },
    units_per_bin: count,
  };
  const schema = jsonSchema(properties, { invariants: ["bid in bids"] });
  const { kept, texts, all } = await captured(schema, rowWith({ bid: 73124, bids: [73124], units_per_bin: 48 }));
  expect(kept[0].payload.units_per_bin).toBe(48);
  expect(texts["Paid.profile.json"]).not.toContain("bids");
  expect(all).not.toContain("73124");
});
