import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { contractsIn } from "../../src/check/diff.js";
import { evaluate } from "../../src/codegen/evaluate.js";
import { celProblem, emitPredicate } from "../../src/emit/cel.js";
import { ModuleWriter } from "../../src/emit/module.js";
import { memoryFiles } from "../../src/formats/memory-files.js";
import { parseConsumer } from "../../src/history/consumers.js";
import { readDeployment } from "../../src/history/deployments.js";
import { readLedger } from "../../src/history/ledger.js";
import { readSettings } from "../../src/history/project.js";
import { endOf, readWaivers } from "../../src/history/waivers.js";
import { defaultSettings } from "../../src/model/settings.js";
import { parseUnit, sameUnit } from "../../src/model/units.js";
import { swappedCurrency, swappedUnit } from "../../src/semantics/hints.js";
import { unitInName } from "../../src/semantics/unit-in-name.js";
import { unitsInProse } from "../../src/semantics/unit-in-prose.js";
import { fuzz, mutateJson, mutateText } from "./mutate.js";

test("any text is a unit or is not", async () => {
  const codes = ["kg.m/s2", "{request}/min", "10*-4", "[mi_i]/(h.s)", "epoch.ms", "KiBy", "/100"];
  const words = ["Ym99", "[psi]-99", "10^", ".", "/", "(", ")", "{a}", "0", "constructor"];
  await fuzz(
    2000,
    (random) => mutateText(random, random.pick(codes), words),
    (code) => {
      const unit = parseUnit(code);
      if (unit) expect(sameUnit(unit, parseUnit(code, 0)) && unit.factor.times > 0n && unit.factor.per > 0n).toBe(true);
    },
  );
});

test("a unit that is found in any name or description is a known one", async () => {
  const texts = ["Wait, in milliseconds since the epoch (was in s)", "Speed (m/s^2), in USD", "bytes_per_second_ms"];
  const words =
    " in | per |/|square |degrees |cents|kbps|bpm|(|)|²| squared|e.g. |hundredths of a |_|constructor".split("|");
  await fuzz(
    500,
    (random) => [0, 1].map(() => mutateText(random, random.pick(texts), words)),
    ([one, other]) => {
      const found = [...unitsInProse(one), unitInName(one) ?? []].flat();
      expect(found.filter(({ unit }) => !parseUnit(unit))).toEqual([]);
      for (const swapped of [swappedUnit, swappedCurrency])
        swapped({ name: one, doc: one }, { name: other, doc: other });
    },
  );
});

test("an invariant has a problem, or compiles to a test that never throws", async () => {
  const properties = {
    n: { type: "integer", format: "int64" },
    x: { type: "number" },
    s: { type: "string" },
    at: { type: "string", format: "date-time" },
    e: { enum: ["A"] },
    list: { type: "array", items: { type: "object", properties: { x: { type: "number" } } } },
    map: { type: "object", additionalProperties: { type: "integer" } },
    any: {},
  };
  const files = memoryFiles({ "e.json": JSON.stringify({ type: "object", properties }) });
  const [{ shape }] = await contractsIn(files, { root: "e.json" });
  const value = { n: 1n, x: 0.5, s: "a", at: "2026-03-01T10:00:00Z", e: "A", list: [{ x: 1 }], map: { a: 1 }, any: [] };
  const invariants = [
    "n + 1 == x * 2.0 || -n % 3u < int(s)",
    "list.map(l, l.x).sum() <= x && list.all(l, has(l.x))",
    "s.matches('^a+$') ? e in ['A'] : map['a'] > size(s.split(','))",
    "at - duration('1h') < timestamp('2026-03-01') && at.getHours() != any.a[0]",
    "cel.bind(y, {'a': [n]}, y.a[0] == this.n) && !(b'a' == bytes(s))",
  ];
  const words = [
    ...Object.keys(properties),
    ..."this null true 1.5 1e308 0x10 '' '(' [] {} () ! - . .? ?: + in".split(" "),
  ];
  words.push(..."has size all filter map join substring string double dyn constructor __proto__ ( [ n+".split(" "));
  await fuzz(
    1500,
    (random) => mutateText(random, random.pick(invariants), words),
    async (expression) => {
      if (celProblem(expression, shape) !== undefined) return;
      const module = new ModuleWriter();
      const holds = await evaluate(module, emitPredicate(module, expression, shape).test);
      for (const payload of [value, {}]) expect([true, false, undefined]).toContain(holds(payload));
    },
  );
});

const ledger = (file) => (tree) => readLedger(tree, defaultSettings, file.split("/")[2], [file]);
const storedFiles = {
  "outbox-schema.json": readSettings,
  "contracts/consumers/ledger.json": (tree) => parseConsumer("ledger.json", tree.read()),
  "contracts/deployments/production/producer.json": (tree) => readDeployment(tree, "producer.json"),
  "contracts/waivers/d5d4b7189043.json"(tree) {
    const [{ expires, rows }] = readWaivers(tree, defaultSettings);
    for (const date of [expires, rows?.until]) if (date !== undefined) expect(endOf(date)).not.toBeNaN();
  },
  ...Object.fromEntries(
    ["Paid/v2", "Refunded/v3", "Shipped/v3", "Pinged/retired"]
      .map((name) => `contracts/events/${name}.json`)
      .map((file) => [file, ledger(file)]),
  ),
};

test.each(Object.keys(storedFiles))("a damaged %s is read, or refused with its place", async (file) => {
  const text = readFileSync(join(import.meta.dirname, "../stored/fixtures/0.1.0", file), "utf8");
  const words = ["formatVersion", "events", "version", "2026-02-31T1Z", "../a"];
  await fuzz(
    200,
    (random) => (random.below(2) ? mutateText(random, text) : mutateJson(random, JSON.parse(text), words)),
    (damaged) => storedFiles[file]({ read: () => damaged, list: () => [basename(file)] }),
  );
});
