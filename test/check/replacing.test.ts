import { describe, expect, test } from "vitest";
import { formats, paid } from "../support/events.js";
import { released } from "./released.js";

const RULE = "semantics/replacement-unfilled";
const old = { type: "int", optional: true, number: 4 };
const successor = { type: "int", optional: true, number: 5 };
const invariants = ["wait_ms == wait_s * 1000"];
const both = (wait_ms = successor, says = { invariants }) =>
  paid({ wait_s: { ...old, deprecated: true }, wait_ms }, says);
const first = paid({ wait_s: old });

async function warned(shop, ...args) {
  const report = await shop.report("check", ...args);
  expect(report.errors).toEqual([]);
  return report.findings.filter(({ rule }) => rule === RULE).map(({ path, message }) => `${path}: ${message}`);
}

test("a replacement without presence is told that old rows read as zero, until it is merged", async () => {
  const shop = await released({ format: "protobuf", event: first });
  shop.edit(both({ ...successor, optional: false }));
  expect(await warned(shop)).toEqual([
    "wait_ms: Rows of v1 hold this value only as wait_s, and would read here as a default that nobody wrote.",
  ]);
  shop.edit(both({ ...successor, optional: false }, { invariants: ["amount == wait_ms + wait_s"] }));
  expect(await warned(shop)).toEqual([]);
  shop.edit(both({ ...successor, optional: false }));
  await shop.release();
  expect(await warned(shop, "--full")).toEqual([]);
  expect(await warned(shop)).toEqual([]);
});

describe.each(formats)("%s", (format) => {
  test("dropping the old field is told which rows have only that one", async () => {
    const shop = await released({ format, event: first });
    shop.edit(both());
    expect(await warned(shop)).toEqual([]);
    await shop.release();
    shop.edit(paid({ wait_ms: successor }));
    expect(await warned(shop)).toEqual([
      "wait_ms: Rows of v1 hold this value only as wait_s, which this change drops.",
    ]);
  });

  test("a break in between does not hide those rows", async () => {
    const shop = await released({ format, event: first });
    shop.edit(both());
    await shop.release();
    const timed = (unit, fields, says) => paid({ ...fields, hold: { ...successor, number: 6, says: { unit } } }, says);
    const pair = { wait_s: { ...old, deprecated: true }, wait_ms: successor };
    shop.edit(timed("s", pair, { invariants }));
    await shop.release();
    shop.edit(timed("ms", pair, { invariants }));
    await shop.release("--breaking", "--reason", "Finer");
    shop.edit(timed("ms", { wait_ms: successor }));
    expect(await warned(shop)).toEqual([
      "wait_ms: Rows of v1 hold this value only as wait_s, which this change drops.",
    ]);
  });

  test("a break that drops the old field leaves the new one to be filled in", async () => {
    const shop = await released({ format, event: first });
    shop.edit(both());
    await shop.release();
    shop.edit(paid({ wait_ms: successor }));
    await shop.run("release", "--breaking", "Paid", "--reason", "Gone");
    expect(shop.read("contracts/events/Paid/v2-to-v3.ts")).toContain(
      'wait_ms: tools.todo("wait_ms, which older rows hold only as wait_s")',
    );
  });

  test("nothing is lost if every version had both", async () => {
    const shop = await released({ format, event: both() });
    shop.edit(paid({ wait_ms: successor }));
    expect(await warned(shop)).toEqual([]);
  });
});
