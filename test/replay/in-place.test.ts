// Rows that are judged where they lie must come to the same as rows that are parsed, built and then judged.
import Papa from "papaparse";
import { describe, expect, test } from "vitest";
import { loadHistories } from "../../src/history/events.js";
import { openProject } from "../../src/history/project.js";
import { binOf } from "../../src/replay/drift/histogram.js";
import { Counts, Replayer } from "../../src/replay/replayer.js";
import { countLines } from "../../src/rows/files/format.js";
import { utcDateAt } from "../../src/rows/files/utc-date.js";
import { eventFields, planParts, readPart } from "../../src/rows/index.js";
import { asTime, isUtcTime } from "../../src/runtime/envelope-values.js";
import { loadChunk } from "../../src/runtime/json-bytes.js";
import { damage, randomSchema, randomValue, seeded } from "../json-codec/generate.js";
import { contractOf, drafts, jsonb } from "../json-codec/support.js";
import { project } from "../support/cli.js";
import { formats, major, paid, schemaFile } from "../support/events.js";

/** Too small for any line in it to be scanned. */
const PARSED_BYTES = 30_000;

async function judged(setup, files, options, inPlace) {
  const counts = new Counts();
  const metered = [];
  const meter = (site, judge) => (amount, currency) =>
    metered.push([judge.event, judge.date, site.path, amount, currency.written].join());
  const replayer = new Replayer(setup, { meter });
  const skim = replayer.skimInto(counts);
  for (const history of setup.histories) await replayer.judgeOf(history);
  let skimmed = 0;
  const counting = (type) => {
    const take = skim(type);
    return take && ((row) => take(row) && ++skimmed > 0);
  };
  const reading = { cwd: setup.project.root, dump: "json", ...eventFields(setup.histories), ...options };
  for (const file of files)
    for (const part of await planParts(file, reading))
      for await (const batch of readPart(part, inPlace ? counting : undefined)) await replayer.replay(batch, counts);
  return { skimmed, result: { ...counts, causes: counts.causes.list(), metered: metered.sort() } };
}

/** Each cause with its rows, as if the pieces were the one file that they were cut from. */
function inOneFile({ result: { causes, ...counts } }, linesBefore = {}) {
  const place = ({ origin: { source, line }, ...example }) => ({ ...example, line: line + (linesBefore[source] ?? 0) });
  return { ...counts, causes: causes.map((cause) => ({ ...cause, examples: cause.examples.map(place) })) };
}

/** Gives how many of the lines were judged in place, and how many causes they had. A `header` makes them CSV. */
async function expectAgreement(schemas, lines, { header, ...given } = {}) {
  const [top, options] = header ? [`${header}\n`, { ...given, dump: "csv" }] : ["", given];
  // A whole row after each keeps a damaged line from running into the next, or from ending its file.
  const records = lines.map((line) => `${line}\n${lines[0]}\n`);
  const small = [""];
  for (const record of records) {
    if (Buffer.byteLength(small.at(-1) + record) > PARSED_BYTES) small.push("");
    small[small.length - 1] += record;
  }
  const names = small.map((_, index) => `${100 + index}.txt`);
  const pieces = Object.fromEntries(small.map((text, index) => [names[index], top + text]));
  const linesBefore = Object.fromEntries(
    names.map((name, index) => [name, countLines(small.slice(0, index).join(""))]),
  );
  const opened = openProject(project({ ...schemas, ...pieces, "all.txt": top + records.join("") }).root);
  const setup = { project: opened, histories: await loadHistories(opened) };
  const inPlace = await judged(setup, ["all.txt"], options, true);
  expect(inPlace.result).toEqual((await judged(setup, ["all.txt"], options, false)).result);
  const parsed = await judged(setup, names, options, true);
  expect(parsed.skimmed).toBe(0);
  expect(inOneFile(inPlace)).toEqual(inOneFile(parsed, linesBefore));
  return { skimmed: inPlace.skimmed, causes: inPlace.result.causes.length };
}

const event = paid(
  {
    net: { type: "int" },
    note: { type: "string", optional: true },
    state: { type: "string" },
    memo: { type: "string" },
    weight: { type: "string", says: { unit: "kg" } },
    at: { type: "long", says: { unit: "epoch.ms" } },
    opens: { type: "string", says: { zone: "Europe/Berlin" } },
    method: { type: { values: ["CARD", "SEPA"] } },
    lines: {
      type: {
        fields: { sku: { type: "string" }, price: { type: "float", says: major }, currency: { type: "string" } },
      },
    },
  },
  { invariants: ["net <= amount", "state != 'née'", "lines.all(line, line.sku != '')"] },
);
const TEXTS = ["a", "née", "", "李雷", "😀", 'a "}" b', "\\", "\ud800", "\n", "long ".repeat(30), '},"x":{'];
const TIMES = ["2026-03-02 23:59:59+00", "2026-03-02T23:30:00-02:00", "2026-13-01T00:00:00Z", 1772359200, null, ""];

function mutatedLines(random, print, order, spoil = damage) {
  const { below, pick, chance, many } = random;
  const mostly = (usual, ...others) => (chance(92) ? usual : pick(others));
  const currency = () => mostly(pick(["EUR", "JPY"]), "eur", "EURO", "", "€");
  const rowAt = (index) => ({
    eventId: mostly(`e${index}`, `of-pay${index}`, "é", null, 7),
    eventType: mostly("Paid", "shop.Paid", "Other", "", null, 5),
    aggregateVersion: mostly(1 + below(9), 0, -1, 1.5, "v2", "x", null, 1e17),
    schemaVersion: mostly(pick([1, null]), 0, 2, "1", "x"),
    occurredAt: mostly(`2026-03-0${1 + below(4)}T10:00:00.000Z`, ...TIMES),
    payload: {
      id: `pay${index}`,
      amount: mostly(1000 + below(5000), 0, -5, 0.5, "7", 2 ** 60),
      currency: currency(),
      net: mostly(below(1000), 2 ** 31, 99_999),
      ...(chance(70) && { note: pick(TEXTS) }),
      state: mostly("open", ...TEXTS, 1),
      memo: mostly(pick(TEXTS), 1),
      weight: `${below(50)}.5`,
      at: mostly(1772359200000, 1772359201),
      opens: mostly("2026-03-01T09:00", "2026-03-29T02:30", "soon"),
      method: mostly("CARD", "SEPA", "CASH"),
      lines: many(3, () => ({ sku: mostly("s", ...TEXTS), price: mostly(19.5, 0.125, 1e21), currency: currency() })),
      ...(chance(8) && { [pick(["extra", "größe"])]: pick([...TEXTS, { deep: [1] }]) }),
    },
  });
  const lineOf = (row) => print(Object.fromEntries(order.map((key) => [key, row[key]])));
  const lines = Array.from({ length: 700 }, (_, index) => {
    const line = lineOf(rowAt(index));
    if (spoil !== damage) return chance(25) ? spoil(random, line) : mostly(line, `${line}\r`);
    const twice = () => `${line.slice(0, -1)},${pick(['"payload":{}', '"x":{"a":1}', '"eventType":"Other"'])}}`;
    return chance(25) ? damage(random, line) : mostly(line, twice(), `${line}\r`, line.replace("😀", "\\ud83d\\ude00"));
  });
  const plain = { eventId: "e", eventType: "Paid", aggregateVersion: 1, schemaVersion: 1, payload: {} };
  return [lineOf({ ...plain, occurredAt: null }), ...lines];
}

const COLUMNS = ["eventId", "eventType", "aggregateVersion", "schemaVersion", "occurredAt"];

/** As a text column holds it, with the escapes of several writers. */
const wrapped = (row) =>
  JSON.stringify({ ...row, payload: JSON.stringify(row.payload, null, row.aggregateVersion === 3 ? 1 : 0) }).replace(
    row.aggregateVersion === 4 ? /\\"|é/g : /$^/,
    (found) => (found === "é" ? "\\u00e9" : "\\u0022"),
  );

const csvWith = (delimiter) => (row) => {
  const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
  const cell = (value) => {
    const text = typeof value === "object" && value !== null ? jsonb(value) : String(value ?? "");
    return /[",;\n]/.test(text) || row.aggregateVersion === 5 ? quoted(text) : text;
  };
  return Object.values(row).map(cell).join(delimiter);
};

/** A quote that is left open would take the rest of its file with it. */
function damageCsv(random, line) {
  const damaged = line.replace(/[^"]+/g, (text) =>
    random.chance(4) ? damage(random, text).replaceAll('"', '""') : text,
  );
  return Papa.parse(`${damaged}\n`, { delimiter: line.includes("\t") ? "\t" : "," }).errors.length > 0 ? line : damaged;
}

const [LAST, FIRST] = [
  [...COLUMNS, "payload"],
  ["payload", ...COLUMNS],
];
const since = "2026-03-02T10:00:00.001Z";
const dumps = [
  ["JSON", JSON.stringify, LAST],
  ["jsonb", jsonb, LAST],
  ["JSON with the payload first", JSON.stringify, FIRST, { since }],
  ["JSON with the payload as a string", wrapped, LAST],
  ["CSV", csvWith(","), LAST, { header: LAST.join(",") }, damageCsv],
  ["TSV with the payload first", csvWith("\t"), FIRST, { header: FIRST.join("\t"), since }, damageCsv],
];
const SEED = Number(process.env.SEED ?? 1);

describe.each(formats)("damaged and unusual %s rows come to the same in place", (format) => {
  test.each(dumps.map((dump) => [dump[0], dump]))("in %s", async (_, [name, print, order, options, spoil]) => {
    const lines = mutatedLines(seeded(SEED * 100 + name.length), print, order, spoil);
    const { skimmed, causes } = await expectAgreement(schemaFile(format, event), lines, options);
    expect(skimmed).toBeGreaterThan(50);
    expect(causes).toBeGreaterThan(10);
  });
});

test("broken JSON in a payload makes its row unreadable, whatever its type", async () => {
  const rows = ["Paid", "Other"].map((type) => `{"eventType":"${type}","payload":{"amount":1,}}`);
  const lines = ['{"eventType":"Other","payload":{}}', ...Array(400).fill(rows).flat()];
  expect((await expectAgreement(schemaFile("json-schema", event), lines)).causes).toBe(2);
});

test.each([
  ["rows.jsonl", '\ufeff{"eventType":"E","payload":{}}\n'.repeat(2), '{"eventType":"\xff"}\n'],
  ["rows.csv", "eventType,payload\nE,{}\n\ufffd,{}\n", "\xff,{}\n"],
])("a row of %s that is not UTF-8 spoils no other", async (file, good, bad) => {
  const content = Buffer.concat([Buffer.from(good), Buffer.from(bad, "latin1")]);
  const [part] = await planParts(file, { cwd: project({ [file]: content }).root });
  const { value } = await readPart(part).next();
  expect([value.rows.length, value.unreadable.length]).toEqual([2, 1]);
});

test("generated schemas and values come to the same in place", async () => {
  const random = seeded(SEED + 3);
  const schemas = Array.from({ length: 60 }, () => randomSchema(random, Object.keys(drafts).at(-1), true));
  const files = Object.fromEntries(schemas.map((schema, index) => [`schemas/E${index}.json`, JSON.stringify(schema)]));
  const contracts = await Promise.all(Object.keys(files).map((file) => contractOf(files, file)));
  const lines = Array.from({ length: 1500 }, (_, index) => {
    const payload = jsonb(randomValue(random, contracts[index % 60].root, index % 5));
    const text = random.chance(10) ? damage(random, payload) : payload;
    return `{"eventType": "E${index % 60}", "occurredAt": "2026-03-01T10:00:00Z", "payload": ${text}}`;
  });
  const first = '{"eventType": "E0", "occurredAt": null, "payload": {}}';
  expect((await expectAgreement(files, [first, ...lines])).skimmed).toBeGreaterThan(100);
});

test("a key outside ASCII is not mistaken for its bytes", async () => {
  const schema = { type: "object", properties: { é: { type: "integer" }, "Ã©": { type: "string" } } };
  const lines = Array.from({ length: 900 }, (_, index) => `{"eventType":"E","payload":{"é":${index % 2 || '"x"'}}}`);
  expect((await expectAgreement({ "schemas/E.json": schema }, lines)).causes).toBe(1);
});

const text = { type: "string" };
const person = { type: "object", properties: { name: text, age: { type: "integer" } } };
const pair = { a: { name: "x", age: 1 }, b: { name: "y", age: 1 } };

test.each([
  ["an invariant on a whole record", { "x-outbox": { invariants: ["a == b && a.age > 0"] } }],
  ["an invariant on `this`", { "x-outbox": { invariants: ["this.a.name == this.b.name"] } }],
  ["a condition on the object", { not: { properties: { c: { const: "z" } } } }],
])("text is kept for %s", async (_, more) => {
  const schema = { type: "object", properties: { a: person, b: person, c: text }, ...more };
  const lines = Array(500).fill(JSON.stringify({ eventType: "E", payload: { ...pair, c: "z" } }));
  expect((await expectAgreement({ "schemas/E.json": schema }, lines)).causes).toBe(1);
});

test("a time in the chunk has the date of its text, always if that is a time in UTC", () => {
  const random = seeded(5);
  const times = [
    "2026-03-01T19:59:59.123Z",
    "2026-12-31 23:00:00+00",
    "2026-03-01T10:00:00.5+00:00",
    "2026-01-01 00:20:00.123456+02",
    "2026-02-28T22:30:00-03:30",
  ];
  const mutated = (time) => {
    const at = random.below(time.length);
    return time.slice(0, at) + random.pick([..."0235679:;/.-+ZT ", "", "00"]) + time.slice(at + random.below(2));
  };
  const texts = Array.from({ length: 5000 }, () => mutated(random.pick(times)));
  const dateOf = (text) => loadChunk(Buffer.from(`${text}"`)) && utcDateAt(0, text.length);
  const dated = texts.filter((text) => isUtcTime(text) || dateOf(text) !== undefined);
  expect(dated.map(dateOf)).toEqual(dated.map((text) => asTime(text, "").slice(0, 10)));
  expect(times.slice(3).map(dateOf)).toEqual(["2025-12-31", "2026-03-01"]);
});

test("a magnitude's bin is its rounded logarithm", () => {
  const edges = Array.from({ length: 6000 }, (_, index) => 10 ** ((index - 3000.5) / 10));
  const magnitudes = edges.flatMap((edge) => [0.99, 0.999, 1, 1.001, 1.01, 1.1].map((factor) => edge * factor));
  const all = [Number.MIN_VALUE, Number.MAX_VALUE, ...magnitudes];
  expect([...all, ...all].filter((one) => binOf(one) !== Math.round(Math.log10(one) * 10))).toEqual([]);
});
