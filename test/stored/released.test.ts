// fixtures/0.1.0 is a project as release 0.1.0 wrote it. Never edit or regenerate it: a later format adds a folder.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { jsonLines, project, runCli } from "../support/cli.js";

function stored() {
  const folder = project();
  cpSync(join(import.meta.dirname, "fixtures/0.1.0"), folder.root, { recursive: true });
  return folder;
}

/** The Paid rows that were captured, with each amount multiplied. */
function payments(factor = 1) {
  return Array.from({ length: 40 }, (_, index) => {
    const [n, occurredAt] = [index + 1, new Date(Date.UTC(2026, 2, 1, index + 1)).toISOString()];
    const [id, amount] = [`pay_${1000 + n}`, String((1000 + n * 37) * factor)];
    const payload = { id, amount, currency: "EUR", hold: 30 + n, paidAt: occurredAt, method: "METHOD_CARD" };
    return { eventId: `P${n}`, eventType: "Paid", aggregateId: id, schemaVersion: 1, occurredAt, payload };
  });
}

const listed = ({ findings }) => findings.map(({ severity, rule, event }) => `${severity} ${rule} ${event}`).sort();

describe("a project that 0.1.0 wrote", () => {
  test("passes with its waivers and consumers, whether or not verified.json is believed", async () => {
    const folder = stored();
    const reports = [await folder.report("check", "--frozen")];
    for (const event of ["Paid", "Refunded", "Shipped"]) folder.remove(`contracts/events/${event}/verified.json`);
    reports.push(await folder.report("check", "--frozen"));
    for (const report of reports) {
      expect(report.summary.rows).toBe(11);
      expect(listed(report)).toEqual([
        "note replay/invariant-broken Paid",
        "note schema/unit-missing Shipped",
        "note semantics/meaning-changed Refunded",
        "warning delivery/consumer-behind Paid",
        // One is for the break, and one for the correction.
        "warning delivery/consumer-behind Refunded",
        "warning delivery/consumer-behind Refunded",
      ]);
    }
  });

  test("needs no new release, and still guards each format's meaning", async () => {
    const folder = stored();
    folder.commit();
    expect((await folder.report("release")).errors).toEqual([]);
    expect(folder.git("status", "--porcelain", "--", ".", ":!*/verified.json")).toBe("");
    const edit = (file, from, to) => folder.write({ [file]: folder.read(file).replace(from, to) });
    edit("schemas/paid.proto", '"ms"', '"us"');
    edit("schemas/Refunded.json", '"ms"', '"s"');
    edit("schemas/Shipped.avsc", '"g"', '"mg"');
    expect(new Set((await folder.report("check", "--against", "main")).errors)).toEqual(
      new Set(["hold", "wait", "weight"].map((path) => `semantics/unit-changed ${path}`)),
    );
  });

  test("reads its rows across breaks, an erratum, a withdrawal and a retirement", async () => {
    const folder = stored();
    expect((await folder.run("generate")).exit).toBe(0);
    const { decodeEvent } = await import(pathToFileURL(join(folder.root, "generated/index.js")).href);
    const rows = folder.read("fixtures/history.jsonl").split("\n");
    const payloads = [0, 1, 2, 3, 5].map((line) => decodeEvent(JSON.parse(rows[line])).payload);
    expect(payloads).toMatchObject([
      { id: "p1", amount: 10000n, currency: "EUR", hold: 30_000 },
      { id: "r1", amount: 1999, currency: "EUR", wait: 250 },
      { id: "s1", weight: 3000n, price: "4.50" },
      { id: "x" },
      { id: "s2", weight: 750n, price: "4.50" },
    ]);
  });

  test("knows what is deployed", async () => {
    const report = await stored().report("can-i-deploy", "--env", "production", "--producer");
    expect(listed(report).filter((found) => found.startsWith("error"))).toEqual([
      "error delivery/consumer-behind Paid",
      "error delivery/consumer-behind Refunded",
      "error delivery/consumers-incomplete Paid",
      "error delivery/consumers-incomplete Shipped",
    ]);
  });

  test("measures drift against its sketches", async () => {
    const folder = stored();
    const drift = async (factor) => {
      folder.write({ "new.jsonl": jsonLines(payments(factor).map(({ eventId, ...row }) => row)) });
      return (await folder.report("check", "--samples", "new.jsonl")).errors;
    };
    expect(await drift(1)).toEqual([]);
    expect(await drift(100)).toEqual(["drift/scale-shifted amount"]);
  });

  test("recognises its captured rows and the aggregate that it forgot", async () => {
    const folder = stored().write({ "dump.jsonl": jsonLines(payments()) });
    const [file, env] = ["fixtures/Paid.captured.jsonl", { OUTBOX_SCHEMA_KEY: "a-key-for-the-tests-only" }];
    const before = folder.read(file);
    expect((await runCli(["capture", "dump.jsonl"], { cwd: folder.root, env })).exit).toBe(0);
    expect(folder.read(file).startsWith(before)).toBe(true);
    // The greatest amount was pay_1040's, so the next greatest stands in for it.
    expect(folder.read(file).match(/"amount":"\d+"/g)).toEqual(['"amount":"1037"', '"amount":"2443"']);
  });
});
