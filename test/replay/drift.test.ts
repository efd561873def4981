import { describe, expect, test } from "vitest";
import { release } from "../../src/index.js";
import { capture } from "../../src/replay/capture/index.js";
import { shiftBetween } from "../../src/replay/drift/shift.js";
import { replay } from "../../src/replay/index.js";
import { jsonLines, project } from "../support/cli.js";
import { formats, major, minor, paid, schemaFile } from "../support/events.js";
import { amounts, day, replayed, rowsOf, summarise, useOwnHome, withRows } from "./support.js";

useOwnHome();

const priced = (list, more = {}) => list.map((amount) => ({ amount, ...more }));
const asNew = (payloads) => jsonLines(rowsOf(payloads, (index) => ({ eventId: `s${index}` })));

async function drift(history, samples, event = paid(), format = "json-schema") {
  const folder = withRows(format, event, rowsOf(history), { "samples.jsonl": samples });
  return summarise(await replayed(folder, ["samples.jsonl"]));
}

test.each([
  [[2, 2, 2], 100],
  [[1.66, 2, 2.34], 100],
  [[1.78, 1.8, 1.7], 60],
  [[3.56, 3.5, 3.6], 3600],
  [[-4.93, -4.93, -4.93], 86400],
  [[-9, -9, -9], 1e9],
  [[1, 1, 1], undefined],
  [[1.42, 1.42, 1.42], undefined],
  [[2.5, 2.5, 2.5], undefined],
  [[0, 2, 2], undefined],
  [[2, 3, 3], undefined],
  [[-2, 2, 2], undefined],
])("quantiles that move by %j are a factor of %s", (moves, factor) => {
  expect(shiftBetween([0, 0, 0], moves, false)?.factor).toBe(factor);
});

test("money is never said to have moved by a clock's factor", () => {
  expect(shiftBetween([0, 0, 0], [-2, -2, -1.6], true)).toEqual({ direction: "down", factor: 100 });
});

describe("distributions", () => {
  test.each(formats)("cents to dollars fails in %s, and a price rise passes", async (format) => {
    expect(await drift(priced(amounts(60)), asNew(priced(amounts(40, 0.01))), paid(), format)).toEqual([
      "error drift/scale-shifted amount 40",
    ]);
    expect(await drift(priced(amounts(60)), asNew(priced(amounts(40, 3))), paid(), format)).toEqual([]);
  });

  test("each side needs 30 rows, of one currency", async () => {
    expect(await drift(priced(amounts(30)), asNew(priced(amounts(30, 100))))).toEqual([
      "error drift/scale-shifted amount 30",
    ]);
    const unseen = ["note drift/not-compared"];
    expect(await drift(priced(amounts(29)), asNew(priced(amounts(30, 100))))).toEqual(unseen);
    expect(await drift(priced(amounts(30)), asNew(priced(amounts(29, 100))))).toEqual(unseen);
    expect(await drift(priced(amounts(60)), asNew(priced(amounts(60, 100), { currency: "IDR" })))).toEqual(unseen);
  });

  test("samples that are all zero are said to have been compared with nothing", async () => {
    expect(await drift(priced(amounts(60)), asNew(priced(Array(40).fill(0))))).toEqual([
      "note drift/not-compared amount",
    ]);
  });

  test("a field without a unit only warns", async () => {
    const event = paid({ amount: { type: "long" } });
    expect(await drift(priced(amounts(40)), asNew(priced(amounts(40, 1000))), event)).toEqual([
      "warning drift/scale-shifted amount 40",
    ]);
  });

  test("captured sketches stand for the rows", async () => {
    const folder = project({
      ...schemaFile("json-schema", paid()),
      "dump.jsonl": jsonLines(rowsOf(priced(amounts(3000)))),
    });
    await capture({ cwd: folder.root, sources: ["dump.jsonl"] });
    folder.write({ "bad.jsonl": asNew(priced(amounts(40, 0.01))), "good.jsonl": asNew(priced(amounts(40, 2))) });
    expect(summarise(await replayed(folder, ["bad.jsonl"]))).toEqual(["error drift/scale-shifted amount 40"]);
    expect(summarise(await replayed(folder, ["good.jsonl"]))).toEqual([]);

    folder.write({ "fixtures/Paid.profile.json": { formatVersion: 2 } });
    await expect(replayed(folder, ["good.jsonl"])).rejects.toThrow(/Paid.profile.json.*newer/);
  });

  test("sketches are converted across a break, or said to have lapsed", async () => {
    const event = (name, says) =>
      schemaFile(
        "json-schema",
        paid({ amount: undefined, [name]: { type: "float", says }, n: { type: "long", says: { unit: "ms" } } }),
      );
    const samples = (name, factor) =>
      jsonLines(
        rowsOf(
          amounts(40).map((each) => ({ amount: undefined, [name]: each * factor, n: 1 })),
          (index) => ({ eventId: `s${index}`, schemaVersion: 2 }),
        ),
      );
    const drifted = async (name, factor, more = {}) => {
      const folder = project({
        ...event("amount", minor),
        "dump.jsonl": jsonLines(rowsOf(priced(amounts(300), { n: 1 }), () => ({ schemaVersion: 1 }))),
      });
      await release({ cwd: folder.root });
      await capture({ cwd: folder.root, sources: ["dump.jsonl"] });
      folder.write({ ...event(name, major), "new.jsonl": samples(name, factor), ...more });
      const renames = name === "amount" ? {} : { amount: name };
      expect((await release({ cwd: folder.root, intent: "breaking", reason: "Euros", renames })).ok).toBe(true);
      return summarise(await replayed(folder, ["new.jsonl"]));
    };
    expect(await drifted("amount", 1)).toEqual(["error drift/scale-shifted amount 40"]);
    expect(await drifted("amount", 0.01)).toEqual([]);
    const assignVersions = [{ when: "true", version: 2 }];
    expect(await drifted("amount", 1, { "outbox-schema.json": { events: { Paid: { assignVersions } } } })).toEqual([
      "note drift/not-compared amount",
    ]);
    expect(await drifted("total", 1)).toEqual(["note drift/not-compared total"]);
  });

  test("samples of no known event cannot pass", async () => {
    await expect(drift([{}], "")).rejects.toThrow(/samples.jsonl: .*no row/);
  });

  test("a waiver for stored rows does not cover samples", async () => {
    const folder = withRows("json-schema", paid(), rowsOf([{ currency: "EURO" }]), {
      "samples.jsonl": asNew([{ currency: "EURO" }]),
    });
    const { findings } = await replayed(folder, ["samples.jsonl"]);
    expect(new Set(findings.filter(({ severity }) => severity === "error").map(({ id }) => id)).size).toBe(2);
  });
});

describe("the same scenario", () => {
  const event = paid({
    status: { type: { values: ["NEW", "HELD"] } },
    at: { type: "long", says: { unit: "epoch.s" } },
    created: { type: "long" },
    order_id: { type: "int" },
    items: { type: "int" },
  });
  const stored = { status: "NEW", at: 1772359200, created: 1772359200000, order_id: 7, items: 2 };
  const changed = (change) => drift([stored], jsonLines(rowsOf([{ ...stored, ...change }])), event);

  test.each([{ amount: 10 }, { status: "HELD" }, { currency: "USD" }, { items: 3 }])(
    "%j is an error",
    async (change) => {
      expect(await changed(change)).toEqual([`error drift/value-changed ${Object.keys(change)[0]} 1`]);
    },
  );

  test("amounts may not trade items or keys, though items may trade places", async () => {
    const amount = { type: "integer" };
    const line = { type: "object", properties: { kind: { enum: ["FEE", "REFUND"] }, amount } };
    const properties = {
      lines: { type: "array", items: line },
      totals: { type: "object", additionalProperties: amount },
    };
    const row = (lines, totals) => jsonLines([{ eventId: "e1", eventType: "Paid", payload: { lines, totals } }]);
    const [fee, refund] = [(amount) => ({ kind: "FEE", amount }), (amount) => ({ kind: "REFUND", amount })];
    const against = async (sample) => {
      const stored = row([fee(41), refund(7)], { net: 41, vat: 7 });
      const files = {
        "schemas/Paid.json": { type: "object", properties },
        "fixtures/a.jsonl": stored,
        "new.jsonl": sample,
      };
      return summarise(await replayed(project(files), ["new.jsonl"]));
    };
    expect(await against(row([refund(7), fee(41)], { vat: 7, net: 41 }))).toEqual([]);
    expect(await against(row([fee(7), refund(41)], { net: 7, vat: 41 }))).toEqual([
      "error drift/value-changed lines[].amount 1",
      "error drift/value-changed totals{} 1",
    ]);
  });

  test("clock times and generated ids are skipped", async () => {
    expect(await changed({ id: "other", at: 1772369999, created: 1772369999000, order_id: 8 })).toEqual([]);
  });

  test("a field that the fixture predates is skipped", async () => {
    const folder = withRows("protobuf", paid(), rowsOf([{}]), { "samples.jsonl": jsonLines(rowsOf([{ items: 3 }])) });
    await release({ cwd: folder.root });
    folder.write(schemaFile("protobuf", paid({ items: { type: "int" } })));
    expect(summarise(await replayed(folder, ["samples.jsonl"]))).toEqual([]);
  });

  test("a captured row's serial id names no scenario", async () => {
    const numbered = (amount) => jsonLines(rowsOf([{ amount }], () => ({ eventId: "1" })));
    const folder = project({ ...schemaFile("json-schema", paid()), "dump.jsonl": numbered(507) });
    await capture({ cwd: folder.root, sources: ["dump.jsonl"] });
    folder.write({ "samples.jsonl": numbered(900) });
    expect(summarise(await replayed(folder, ["samples.jsonl"]))).toEqual(["note drift/not-compared"]);
  });

  test("redacted values are skipped", async () => {
    const folder = project({ ...schemaFile("json-schema", event), "dump.jsonl": jsonLines(rowsOf([stored])) });
    await capture({ cwd: folder.root, sources: ["dump.jsonl"] });
    folder.write({ "samples.jsonl": jsonLines(rowsOf([{ ...stored, amount: 10 }])) });
    expect(summarise(await replayed(folder, ["dump.jsonl"]))).toEqual([]);
    expect(summarise(await replayed(folder, ["samples.jsonl"]))).toEqual(["error drift/value-changed amount 1"]);
  });
});

describe("inside history", () => {
  /** Thirty days of EUR and JPY rows. `factorAt` takes the time in days and a number from 0 to 1 for each row. */
  async function changes(perDay, factorAt) {
    const rows = ["EUR", "JPY"].flatMap((currency) => {
      const payloads = amounts(30 * perDay).map((amount, index) => ({
        currency,
        amount: Math.round(amount * (currency === "EUR" ? factorAt(index / perDay, (index * 0.414214) % 1) : 1)),
      }));
      return rowsOf(payloads, (index) => ({ occurredAt: day(index / perDay) }));
    });
    const { root } = withRows("json-schema", paid(), rows);
    const { findings } = await replay({ cwd: root, sources: ["fixtures"] });
    return findings.map(({ rule, message }) => `${rule} ${/\d{4}-\d\d-\d\d.*(smaller|larger)/.exec(message)?.[0]}`);
  }
  const on = (date, how = "smaller") => `drift/scale-changed ${date} (UTC), EUR values became about 100 times ${how}`;

  test.each([
    ["at midnight", 100, (time) => (time >= 13 ? 0.01 : 1)],
    ["at noon", 100, (time) => (time >= 13.5 ? 0.01 : 1)],
    ["with few rows a day", 7, (time) => (time >= 13 ? 0.01 : 1)],
    ["over a rollout of four days", 100, (time, chance) => (time >= 13 && chance < (time - 12) / 5 ? 0.01 : 1)],
  ])("the day is found %s", async (_, perDay, factorAt) => {
    expect(await changes(perDay, factorAt)).toEqual([on("2026-03-14")]);
  });

  test.each([
    ["linear over four weeks", (time) => (time - 20) / 28],
    ["in steps of three weeks", (time) => (time < 20 ? 0 : time < 40 ? 0.1 : time < 60 ? 0.5 : 1)],
  ])("a rollout that is %s is found, and said to have mixed the scales", async (_, share) => {
    const payloads = amounts(80 * 100).map((amount, index) => ({
      amount: Math.round(amount * ((index * 0.414214) % 1 < share(index / 100) ? 0.01 : 1)),
    }));
    const { root } = withRows(
      "json-schema",
      paid(),
      rowsOf(payloads, (index) => ({ occurredAt: day(index / 100) })),
    );
    expect((await replay({ cwd: root, sources: ["fixtures"] })).findings).toMatchObject([
      { message: expect.stringMatching(/100 times smaller.*\nBoth scales occur/) },
    ]);
  });

  test.each([60, 63, 66])("a clean cut on day %i, among few rows, is no rollout", async (cut) => {
    const payloads = amounts(360).map((amount, index) => ({
      amount: Math.round(amount * (index < cut * 3 ? 1 : 0.01)),
    }));
    const { root } = withRows(
      "json-schema",
      paid(),
      rowsOf(payloads, (index) => ({ occurredAt: day(index / 3) })),
    );
    expect((await replay({ cwd: root, sources: ["fixtures"] })).findings).toMatchObject([
      { rule: "drift/scale-changed", message: expect.not.stringContaining("Both scales") },
    ]);
  });

  test("a change and its rollback are both found", async () => {
    expect(await changes(60, (time) => (time >= 13 && time < 15 ? 0.01 : 1))).toEqual([
      on("2026-03-14"),
      on("2026-03-16", "larger"),
    ]);
  });

  test("rows whose time is not found say so", async () => {
    const noted = async (column) => {
      const rows = amounts(80).map((amount) => ({
        eventType: "Paid",
        [column]: day(0),
        payload: { id: "p", currency: "EUR", amount },
      }));
      const { root } = withRows("json-schema", paid(), rows);
      return summarise(await replay({ cwd: root, sources: ["fixtures"] }));
    };
    expect([await noted("written_on"), await noted("inserted_at")]).toEqual([["note drift/not-compared"], []]);
  });

  test("growth is no change of scale", async () => {
    expect(await changes(60, (time) => 1.1 ** time * (time > 20 ? 3 : 1))).toEqual([]);
  });
});
