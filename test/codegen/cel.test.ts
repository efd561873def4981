import { Environment } from "@marcbachmann/cel-js";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { evaluate } from "../../src/codegen/evaluate.js";
import { assignmentProblem, celProblem, emitPredicate, invariantProblem } from "../../src/emit/cel.js";
import { ModuleWriter } from "../../src/emit/module.js";

const scalar = (type, more = {}) => ({ kind: "scalar", type, ...more });
const field = (name, shape, more = {}) => ({ name, shape, optional: false, deprecated: false, ...more });
const record = (fields, more = {}) => ({ kind: "record", fields, ...more });
const timestamp = record([field("seconds", scalar("int64")), field("nanos", scalar("integer"))], {
  name: "google.protobuf.Timestamp",
});

const shape = record([
  ...["a", "b"].map((name) => field(name, scalar("int64"))),
  field("n", scalar("integer")),
  ...["x", "y", "z"].map((name) => field(name, scalar("float"))),
  ...["s", "t", "constructor", "odd-name", "namespace"].map((name) => field(name, scalar("string"))),
  field("level", scalar("float", { label: "float" }), { optional: true }),
  field("levels", { kind: "list", item: scalar("float", { label: "float" }) }),
  field("flag", scalar("boolean")),
  field("ns", { kind: "list", item: scalar("integer") }),
  field("rates", { kind: "map", value: scalar("int64") }),
  field("price", scalar("decimal")),
  field("fee", scalar("integer"), { optional: true }),
  field("tip", { kind: "union", branches: [scalar("null"), scalar("int64")] }),
  field("count", scalar("integer"), { number: 1 }),
  field("status", { kind: "enum", values: [{ value: "NONE" }, { value: "SETTLED" }] }, { number: 2 }),
  field("lines", {
    kind: "list",
    item: record([field("price", scalar("float")), field("cut", scalar("integer"), { optional: true })]),
  }),
  field("refund", record([field("reason", scalar("string"))]), { optional: true }),
  ...["from", "to"].map((name) => field(name, scalar("string", { label: "date-time" }))),
  field("at", timestamp),
  field("at_ms", scalar("int64", { implied: { unit: "epoch.ms" } })),
  ...["paid", "repaid"].map((name) => field(name, scalar("string"), { annotations: { unit: "money.major" } })),
  field("deposit", scalar("string"), { annotations: { unit: "money.major" }, optional: true }),
  field("owed", { kind: "record", name: "google.type.Decimal", fields: [field("value", scalar("string"))] }),
  field("at_s", scalar("integer"), { annotations: { unit: "epoch.s" } }),
  field("term", scalar("integer"), { annotations: { unit: "mo" } }),
  field("tenure", scalar("integer"), { annotations: { unit: "a" } }),
  field("notice", scalar("integer"), { annotations: { unit: "wk" } }),
  field("hold_min", scalar("integer"), { annotations: { unit: "min" } }),
  field("wait_s", scalar("float"), { annotations: { unit: "s" } }),
  field("any", { kind: "unknown" }),
]);

async function compile(expression) {
  const module = new ModuleWriter();
  return evaluate(module, emitPredicate(module, expression, shape).test);
}

test("agrees with cel-js on generated expressions", async () => {
  const call = (format, ...parts) => fc.tuple(...parts).map((texts) => format.replace(/#(\d)/g, (_, at) => texts[at]));
  const order = fc.constantFrom("==", "!=", "<", "<=", ">", ">=");
  const pick = (leaves, ...branches) =>
    fc.oneof({ maxDepth: 3, depthIdentifier: "cel" }, fc.constantFrom(...leaves), ...branches);
  const { bool } = fc.letrec((tie) => ({
    int: pick(
      ["a", "b", "n", "0", "1", "2", "9007199254740993"],
      call("(#0 #1 #2)", tie("int"), fc.constantFrom("+", "-", "*", "/", "%"), tie("int")),
      call("-(#0)", tie("int")),
      call("size(#0)", fc.oneof(tie("string"), tie("list"))),
      call("#0[#1]", tie("list"), fc.constantFrom("0", "1", "n")),
      call("(#0 ? #1 : #2)", tie("bool"), tie("int"), tie("int")),
    ),
    string: pick(
      ["s", "t", '"a"', '""', '"é"'],
      call("(#0 + #1)", tie("string"), tie("string")),
      call("string(#0)", tie("int")),
      call("#0.trim()", tie("string")),
      call('#0.split("a").join("-")', tie("string")),
    ),
    list: pick(
      ["ns"],
      call("[#0, #1]", tie("int"), tie("int")),
      call("(#0 + #1)", tie("list"), tie("list")),
      call("#0.filter(i, i #1 #2)", tie("list"), order, tie("int")),
      call("#0.map(i, i * #1)", tie("list"), tie("int")),
    ),
    bool: fc.oneof(
      { maxDepth: 3, depthIdentifier: "cel" },
      call("(#0 #1 #2)", tie("int"), order, tie("int")),
      call("(#0 #1 #2)", tie("string"), order, tie("string")),
      call("(#0 #1 #2)", tie("int"), fc.constantFrom("<", ">="), fc.constantFrom("x", "1.5")),
      call("(#0 #1 #2)", tie("bool"), fc.constantFrom("&&", "||", "=="), tie("bool")),
      call("!(#0)", tie("bool")),
      call("(#0 in #1)", tie("int"), tie("list")),
      call("(#0 in rates)", tie("string")),
      call("(#0 == #1)", tie("list"), tie("list")),
      call("#0.#1(#2)", tie("string"), fc.constantFrom("startsWith", "endsWith", "contains"), tie("string")),
      call("#0.#1(i, 6 / i #2 #3)", tie("list"), fc.constantFrom("all", "exists", "exists_one"), order, tie("int")),
    ),
  }));
  const small = fc.integer({ min: -3, max: 3 });
  const text = fc.string({ unit: fc.constantFrom("a", "b", " ", "é", "😀"), maxLength: 3 });
  const values = fc.record({
    a: fc.oneof(small.map(BigInt), fc.bigInt(-(2n ** 62n), 2n ** 62n)),
    b: small.map(BigInt),
    n: fc.oneof(small, fc.maxSafeInteger()),
    x: fc.double(),
    s: text,
    t: text,
    ns: fc.array(small, { maxLength: 3 }),
    rates: fc.dictionary(text, small.map(BigInt), { noNullPrototype: true }),
  });
  const oracle = new Environment({ unlistedVariablesAreDyn: true, homogeneousAggregateLiterals: false });
  const seen = { true: 0, false: 0, error: 0 };
  await fc.assert(
    fc.asyncProperty(bool, fc.array(values, { minLength: 4, maxLength: 4 }), async (expression, rows) => {
      const [holds, fails] = [await compile(expression), await compile(`!(${expression})`)];
      for (const row of rows) {
        let expected = "error";
        try {
          expected = oracle.evaluate(expression, { ...row, n: BigInt(row.n), ns: row.ns.map(BigInt) });
        } catch (error) {
          if (
            !["division_by_zero", "modulo_by_zero", "no_such_key", "index_out_of_bounds", "numeric_overflow"].includes(
              error.code,
            )
          )
            throw error;
        }
        // Integers here have no upper limit, so there is nothing to compare where CEL's may have overflowed.
        if (/9007|\*/.test(expression) && (expected === "error" || /\|\||&&|all|exists/.test(expression))) continue;
        seen[expected]++;
        expect([holds(row), fails(row)]).toEqual([expected === true, expected === false]);
      }
    }),
    { seed: 4, numRuns: 1500 },
  );
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(100);
});

describe("beyond plain CEL", () => {
  const noon = {
    from: "2026-03-01T12:00:00Z",
    at: { seconds: 1772366400n, nanos: 5 },
    at_ms: 1772366400000n,
    at_s: 1772366400,
  };
  test.each([
    ["a == b + n", { a: 2n ** 63n, b: 2n ** 63n - 1n, n: 1 }, true],
    ["a == b + n", { a: 2n ** 60n, b: 2n ** 60n, n: 1 }, false],
    ["n * n == a", { n: 94906267, a: 9007199515875289n }, true],
    ["x == y + z", { x: 0.3, y: 0.1, z: 0.2 }, true],
    ["x == y + z", { x: 0.1 + 0.2, y: 0.1, z: 0.2 }, true],
    ["x == y + z", { x: 0.31, y: 0.1, z: 0.2 }, false],
    ["a == x * 100", { a: 1999n, x: 19.99 }, true],
    ["a == int(x * 100.0)", { a: 1999n, x: 19.99 }, true],
    ["a == x * 100", { a: 1998n, x: 19.99 }, false],
    ["x == lines.map(l, l.price).sum()", { x: 0.3, lines: [{ price: 0.1 }, { price: 0.2 }] }, true],
    ["a == ns.sum()", { a: 6n, ns: [1, 2, 3] }, true],
    ["price * 100 == a && price > 12.4", { price: "12.50", a: 1250n }, true],
    ["price < 9", { price: "12.50" }, false],
    ["a == n + fee", { a: 1n, n: 2 }, undefined],
    ["a == n + tip", { a: 1n, n: 2, tip: null }, undefined],
    ["fee > 0 && n > 0", { n: 0 }, false],
    ["fee > 0 || n > 0", { n: 1 }, true],
    ["has(fee)", {}, false],
    ["has(fee) && tip == null && !has(tip)", { fee: 0, tip: null }, true],
    ["has(refund.reason)", {}, false],
    ["!has(count) && !has(status)", { count: 0, status: "NONE" }, true],
    ["has(count) && has(status)", { count: 2, status: { unknown: 7 } }, true],
    ['status != "SETTLED"', { status: { unknown: 7 } }, true],
    ["lines.all(l, l.cut > 0)", { lines: [{}, { cut: 0 }] }, false],
    ["lines.all(l, l.cut > 0)", { lines: [{}, { cut: 1 }] }, undefined],
    ["(n > 0 ? fee : 1) == 1", { n: 0 }, true],
    ['rates.EUR == 1 && rates["__proto__"] == null && rates.all(k, size(k) == 3)', { rates: { EUR: 1n } }, true],
    ['constructor == this["odd-name"] + this.namespace', { constructor: "ab", "odd-name": "a", namespace: "b" }, true],
    ["from < to", { from: "2026-03-01T12:00:00+02:00", to: "2026-03-01T11:00:00Z" }, true],
    ['at > from && at - from == duration("5ns") && at.nanos == 5', noon, true],
    ["at_ms == at_s && timestamp(at_ms) == from && int(timestamp(from)) == at_s", noon, true],
    ['at_ms >= "2026-03-01" && "2026-03-01T12:00:00Z" == at_s && !(at_s < "2026-03-01")', noon, true],
    ["from == to", { from: "2026-03-01T12:00:00.500+0130", to: "2026-03-01 10:30:00.5+00" }, true],
    ["from == to", { from: "2026-03-01t09:00:07-01", to: "2026-03-01T10:00:07z" }, true],
    ['from < to && to < "2017-01-01"', { from: "2016-12-31T23:59:59Z", to: "2016-12-31T23:59:60.5Z" }, true],
    ['paid in ["1", "2.50"] && !(repaid in ["1", "2.50"])', { paid: "2.5", repaid: "25" }, true],
    ['paid in [repaid, deposit] && paid in ["5", null]', { paid: "5", repaid: "1", deposit: "5" }, true],
    ['deposit in ["5.0"]', { deposit: "5" }, true],
    ['deposit in ["5.0"]', {}, undefined],
    ["level <= 1.1 && levels.all(each, each == 0.1)", { level: Math.fround(1.1), levels: [Math.fround(0.1)] }, true],
    ["level <= 1.1", { level: Math.fround(1.1000002) }, false],
    ["level <= 1.1", {}, undefined],
    ["at_s + notice == 604800 && at_s + term * 2419200 > 604800 && term > 0", { at_s: 0, notice: 1, term: 1 }, true],
    ["1.1 in levels && levels.sum() <= 1.1 && levels == [1.1]", { levels: [Math.fround(1.1)] }, true],
    ["x <= 1.1", { x: Math.fround(1.1) }, false],
    ['paid in ["", "5"] && repaid in ["", "5"]', { paid: "5.00", repaid: "" }, true],
    ['paid in ["", "5"]', { paid: "50" }, false],
    ["repaid <= paid", { paid: "20.00", repaid: "100.00" }, false],
    ['repaid <= paid && paid - repaid == 3.5 && repaid > 0 && paid != ""', { paid: "12.50", repaid: "9.00" }, true],
    ["at_s + 30 <= at_ms", noon, false],
    ["at_ms - at_s >= 0 && (true ? at_ms : at_s) > 0", noon, true],
    ["paid != repaid && repaid <= paid", { paid: "1", repaid: "" }, true],
    ["(has(at_ms) ? at_ms : at_s) <= at_s", noon, true],
    ["(false ? at_ms : at_s) == at_ms", noon, true],
    ["(has(at_ms) ? at_ms : at_s) > at_s", noon, false],
    ['at_s - 30 < at_ms && at_ms - at_s == duration("0s") && (at_s + 60) - at_s == duration("1m")', noon, true],
    ["(true ? paid : repaid) <= repaid", { paid: "1000.00", repaid: "200.00" }, false],
    ["[paid, repaid].sum() == 21.5", { paid: "12.50", repaid: "9.00" }, true],
    ["owed.value <= paid", { owed: { value: "9.50" }, paid: "100.00" }, true],
    ['from + duration("1h30m") == "2026-03-01T13:30:00Z" && at.getHours() == 12', noon, true],
    ["from < to", { from: "yesterday", to: "today" }, false],
    ['s.matches("(?i)^ab\\\\-\\\\d$") && s.upperAscii().substring(1, 2) == "B"', { s: "Ab-1" }, true],
    ['s.indexOf("b") == 1', { s: "😀b" }, true],
    ["cel.bind(d, a - b, d * d == 4)", { a: 1n, b: 3n }, true],
    ['any.k[0] + 1 == 2.5 && any.name.startsWith("a")', { any: { k: [1.5], name: "ab" } }, true],
    ["any.k > 1", { any: { k: "text" } }, false],
    ['s != "*/ `a` \\u2028"', { s: "" }, true],
  ])("%s", async (expression, value, expected) => expect((await compile(expression))(value)).toBe(expected));
});

test.each([
  ["a == ", "not valid CEL at character 6"],
  ["stauts == 1", 'there is no field "stauts". Did you mean "status"?'],
  ["lines.all(l, l.prise > 0)", 'lines[] has no field "prise". Did you mean "price"?'],
  ['status == "SETLED"', 'status has no value "SETLED". Did you mean "SETTLED"?'],
  ['status in ["NONE", "SETLED"]', 'no value "SETLED"'],
  ["at_s + term <= at_ms", "term counts months or years"],
  ["term >= tenure", "term counts months or years"],
  ["from + term <= to", "term counts months or years"],
  ["status == 1", "An enum is its value's name"],
  ["a + s == 1", '"+" cannot take an int (a) and a string (s).'],
  ["a + 1", "needs a bool, not an int"],
  ['s.startWith("a")', 'startWith() is not supported. Did you mean "startsWith"?'],
  ["s.toString() == s", "not supported"],
  ["size(a) > 0", "size() cannot take an int (a)."],
  ['s.matches("(")', "is not valid"],
  ['from < "soon"', '"soon" is not a timestamp'],
  ['namespace == ""', "write this.namespace"],
  ["a.all(i, true)", "needs a list or a map"],
])("explains %s", (expression, message) => expect(celProblem(expression, shape)).toContain(message));

test("a pattern that backtracks exponentially may not be declared, and a released one does not hang", async () => {
  const slow = 's.matches("(?i)^([a-z]+\\\\-?)+$")';
  expect(invariantProblem(slow, shape)).toContain("can take exponential time");
  expect(invariantProblem('s.matches("^[a-z]+(-[a-z]+)*$")', shape)).toBeUndefined();
  expect(celProblem(slow, shape)).toBeUndefined();
  const fails = await compile(`!${slow}`);
  expect([fails({ s: `${"a".repeat(100)}!` }), fails({ s: "Ab-c" })]).toEqual([true, false]);
  expect((await compile('!s.matches("^(a|aa)+$")'))({ s: `${"a".repeat(100)}é😀` })).toBe(true);
});

const problemOf = (pattern) => invariantProblem(`s.matches(${JSON.stringify(pattern)})`, shape);

test.each([
  "(a|aa)+",
  "^(a|a)*$",
  String.raw`^(\w|\d)+$`,
  String.raw`^(\d{1,3})+$`,
  String.raw`^"(\\.|[^"])*"$`,
  "(?i)^(ab|AB)+$",
  "^(a|b|ab){1,64}$",
  "^(?=(a|aa)+$)",
])("%s can match one text in many ways", (pattern) => {
  expect(problemOf(pattern)).toContain("can take exponential time");
});

test.each([
  "^(a|ab)+$",
  "^(a|aa){1,3}$",
  String.raw`^"(\\.|[^"\\])*"$`,
  String.raw`^(\d{1,3}\.){3}\d{1,3}$`,
  String.raw`^([a-z\d]([a-z\d-]{0,61}[a-z\d])?\.)+[a-z]{2,}$`,
  "^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==)?$",
  "^((?!ab).|ab)*$",
  String.raw`^(\p{L}|\p{N}|-)+$`,
  String.raw`^(.)(\1|,)*$`,
])("%s may be declared", (pattern) => expect(problemOf(pattern)).toBeUndefined());

test("lists the deepest fields that an expression reads", () => {
  expect(emitPredicate(new ModuleWriter(), "lines.all(l, l.price > x) && has(refund.reason)", shape).paths).toEqual([
    "lines[].price",
    "x",
    "refund.reason",
  ]);
});

test("checks version assignments", () => {
  expect(assignmentProblem('occurredAt < "2026-01-01" && !has(payload.amount_minor)')).toBeUndefined();
  expect(assignmentProblem("ocurredAt < 1")).toContain('Did you mean "occurredAt"?');
});

test.each([
  ["at_s + hold_min == at_ms", true],
  ["at_s + hold_min < at_ms", false],
  ["at_ms - hold_min == at_s", true],
  ["at_s + wait_s + wait_s == at_ms", true],
  ["at_s + 300 == at_ms", true],
  ["wait_s + wait_s == hold_min", true],
  ["wait_s < hold_min", true],
  ["hold_min - wait_s == wait_s", true],
  ["hold_min * 30 == wait_s", true],
  ["timestamp(at_s) + (hold_min - wait_s) + wait_s == at_ms", true],
])("numbers of time count in their own units: %s is %s", async (expression, holds) => {
  const value = { at_s: 1772359200, at_ms: 1772359500000n, hold_min: 5, wait_s: 150 };
  expect((await compile(expression))(value)).toBe(holds);
});
