import { describe, expect, test } from "vitest";
import { check, release } from "../../src/index.js";
import { jsonLines, project } from "../support/cli.js";
import { formats, major, minor, paid, schemaFile } from "../support/events.js";
import { day, replayed, rowsOf, summarise, withRows } from "./support.js";

const found = async (event, payloads, format = "json-schema") =>
  summarise(await replayed(withRows(format, event, rowsOf(payloads))));

describe.each(formats)("%s", (format) => {
  test("faults are grouped by cause, and good rows pass", async () => {
    const long = { type: "long", says: minor };
    const event = paid(
      { net: long, at: { type: "long", says: { unit: "epoch.s" } } },
      { invariants: ["net <= amount"] },
    );
    const good = { net: 900, at: 1772359200 };
    const changes = [
      {},
      { currency: "HRK" },
      { currency: "EURO" },
      { currency: "EURO" },
      { net: 1001 },
      { at: 1772359200000 },
      { net: "x" },
    ];
    const result = await replayed(withRows(format, event, rowsOf(changes.map((change) => ({ ...good, ...change })))));
    expect(summarise(result)).toEqual([
      "error replay/currency-unknown currency 2",
      "error replay/epoch-unit at 1",
      expect.stringMatching(/^error replay\/invariant-broken (net|amount) 1$/),
      "error replay/undecodable net 1",
    ]);
    expect(result.findings[0]).toMatchObject({
      event: "Paid",
      location: { file: "fixtures/rows.jsonl", line: 3 },
      rows: { first: day(0), last: day(0), examples: ["e3", "e4"] },
    });
    expect(result.rows).toBe(7);
  });

  test("values in lists are checked", async () => {
    const lines = { type: { fields: { price: { type: "float", says: major }, currency: { type: "string" } } } };
    const line = (price, currency) => ({
      lines: [
        { price: 1, currency: "EUR" },
        { price, currency },
      ],
    });
    const payloads = [
      line(19.99, "EUR"),
      line(0.1 + 0.2, "EUR"),
      line(1.234, "KWD"),
      line(1.234, "EUR"),
      line(0.5, "JPY"),
    ];
    expect(await found(paid({ lines }), payloads, format)).toEqual(["error replay/amount-too-precise lines[].price 2"]);
  });
});

test("a finding's id depends on neither counts nor files", async () => {
  const bad = { currency: "EURO" };
  const one = await replayed(withRows("json-schema", paid(), rowsOf([bad])));
  const more = await replayed(
    withRows("json-schema", paid(), rowsOf([{}]), {
      "fixtures/a.jsonl": jsonLines(rowsOf([{}, bad, { currency: "x" }])),
    }),
  );
  expect(more.findings.map(({ id }) => id)).toEqual([one.findings[0].id]);
});

test("an amount without a currency warns, unless it is zero", async () => {
  expect(await found(paid(), [{ currency: "", amount: 0 }, { currency: "" }])).toEqual([
    "warning replay/currency-unknown currency 1",
  ]);
});

test("minor units are whole; an inferred unit only warns", async () => {
  const event = paid({ amount: { type: "float", says: minor }, tip_cents: { type: "float" } });
  expect(await found(event, [{ tip_cents: 5 }, { amount: 49.59, tip_cents: 0.5 }])).toEqual([
    "error replay/amount-too-precise amount 1",
    "warning replay/amount-too-precise tip_cents 1",
  ]);
});

test.each([
  ["epoch.ms", 1772359200, true],
  ["epoch.us", 1772359200123, true],
  ["epoch.d", 1772359200, true],
  ["epoch.s", 1772359200123456, true],
  ["epoch.ms", 0, false],
  ["epoch.s", -1, false],
  ["epoch.ms", Date.UTC(1931, 4, 2), false],
  ["epoch.ms", Date.UTC(1970, 0, 21), false],
  ["epoch.ms", Date.UTC(1970, 0, 20, 18, 30), false],
  ["epoch.s", Date.UTC(9999, 11, 31) / 1000, false],
  ["epoch.d", 2 ** 31 - 1, false],
  ["epoch.s", Number.MAX_SAFE_INTEGER, false],
])("%s with %d: alarm is %s", async (unit, at, alarm) => {
  expect(await found(paid({ at: { type: "long", says: { unit } } }), [{ at }])).toEqual(
    alarm ? ["error replay/epoch-unit at 1"] : [],
  );
});

test("local dates and times exist in their zone", async () => {
  const event = paid({ at: { type: "string", says: { zone: "Europe/Berlin" } } });
  const times = (...list) =>
    found(
      event,
      list.map((at) => ({ at })),
    );
  expect(await times("2024-02-29", "2026-03-29T01:59", "2026-03-29T03:00:00", "2026-10-25T02:30:00", "")).toEqual([]);
  for (const at of ["2026-02-29", "2026-13-01", "2026-03-29T02:30:00"])
    expect(await times(at), at).toEqual(["error replay/local-time-invalid at 1"]);
});

test("an undeclared property warns, and fails once a declaration rejects it", async () => {
  const payloads = [{ channel: 7, "ann@example.com": 1 }];
  expect(await found(paid(), payloads)).toEqual([
    "warning replay/undeclared-property channel 1",
    "warning replay/undeclared-property {} 1",
  ]);
  expect(await found(paid({ channel: { type: "string", optional: true } }), [{ channel: 7 }])).toEqual([
    "error replay/undecodable channel 1",
  ]);
  const open = withRows("json-schema", paid(), rowsOf(payloads), { "outbox-schema.json": { objects: "open" } });
  expect(summarise(await replayed(open))).toEqual([]);
});

test("a property that an older version declared is not undeclared", async () => {
  const folder = withRows(
    "json-schema",
    paid({ note: { type: "string", optional: true, deprecated: true } }),
    rowsOf([{ note: "x" }]),
  );
  expect((await release({ cwd: folder.root })).ok).toBe(true);
  folder.write(schemaFile("json-schema", paid()));
  expect(summarise(await replayed(folder))).toEqual([]);
});

test("class names, URNs and schema ids name an event; other types are counted", async () => {
  const types = [
    "com.shop.Outer$Paid",
    "urn:message:Shop.Events:Paid",
    "Payed",
    "Payed",
    "com.shop.Unpaid",
    "order.paid",
  ];
  const rows = rowsOf(
    types.map(() => ({})),
    (index) => ({ eventType: types[index] }),
  );
  const framed = (id) => `\\x00000000${id}${Buffer.from('{"id":"p","amount":1,"currency":"EUR"}').toString("hex")}`;
  const folder = withRows(
    "json-schema",
    paid(),
    [...rows, { eventId: "f", payload: framed("07") }, { eventId: "g", payload: framed("08") }],
    {
      "contracts/registry-ids.json": {
        formatVersion: 1,
        registries: { "https://registry.example": { Paid: { 1: 7 } } },
      },
    },
  );
  const result = await replayed(folder);
  expect(Object.fromEntries(result.rowsByFile.get("fixtures/rows.jsonl"))).toEqual({
    Paid: 3,
    Payed: 2,
    "com.shop.Unpaid": 1,
    "order.paid": 1,
    "": 1,
  });
  expect(summarise(result)).toEqual([
    "error replay/untyped-row 1",
    "warning replay/unknown-event 1",
    "warning replay/unknown-event 1",
    "warning replay/unknown-event 2",
  ]);
});

test("a row without a payload is reported", async () => {
  const folder = withRows("json-schema", paid(), [{ eventType: "Paid", payload: null }]);
  expect(summarise(await replayed(folder))).toEqual(["warning replay/no-payload 1"]);
});

test("across a break, versions are never guessed and upcasters are proven", async () => {
  const before = paid({ amount: { type: "float", says: major } });
  const folder = withRows(
    "json-schema",
    before,
    rowsOf([{ amount: 12.5 }], () => ({ schemaVersion: 1 })),
  );
  await release({ cwd: folder.root });
  folder.write(schemaFile("json-schema", paid()));
  expect((await release({ cwd: folder.root, intent: "breaking", reason: "Minor units" })).ok).toBe(true);
  expect((await replayed(folder)).valuesAt("Paid", "amount")).toMatchObject([{ value: 1250n, currency: "EUR" }]);

  const versions = [undefined, 1, 2, 7];
  const rows = rowsOf([{ amount: 12 }, { amount: 0.001 }, {}, {}], (index) => ({ schemaVersion: versions[index] }));
  folder.write({ "fixtures/more.jsonl": jsonLines(rows) });
  expect((await replayed(folder)).findings.map(({ rule, rows }) => [rule, ...rows.examples])).toEqual([
    ["replay/ambiguous-version", "e1"],
    ["replay/unknown-version", "e4"],
    ["replay/upcast-failed", "e2"],
  ]);
});

test("an unreadable fixture row stops `check` with its file and line", async () => {
  const folder = project(schemaFile("json-schema", paid()));
  await release({ cwd: folder.root });
  folder.write({ "fixtures/rows.jsonl": `${jsonLines(rowsOf([{}]))}oops\n` });
  await expect(check({ cwd: folder.root })).rejects.toThrow(/^fixtures\/rows.jsonl:2: /);
});

test("sensitive values reach no finding", async () => {
  const event = paid({
    amount: { type: "float", says: { ...minor, sensitive: true } },
    currency: { type: "string", says: { sensitive: true } },
  });
  const result = await replayed(withRows("json-schema", event, rowsOf([{ amount: 7351.25, currency: "QQQ" }])));
  expect(result.findings).toHaveLength(2);
  expect(JSON.stringify(result.findings)).not.toMatch(/7351|QQQ/);
  expect(result.valuesAt("Paid", "amount")).toEqual([]);
});

test("a .NET class name may carry its assembly", async () => {
  const types = ["Shop.Paid, Shop.Events", "Shop.Paid, Shop, Version=1.0.0.0, Culture=neutral", "Shop.Sent, Shop.Paid"];
  const rows = rowsOf([{}, {}, {}], (index) => ({ eventType: types[index] }));
  expect(summarise(await replayed(withRows("json-schema", paid(), rows)))).toEqual(["warning replay/unknown-event 1"]);
});
