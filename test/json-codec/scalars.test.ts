import { fullFormats } from "ajv-formats/dist/formats.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { boundedPattern } from "../../src/emit/bounded-pattern.js";
import { stringFormats } from "../../src/formats/json-schema/formats.js";
import { seeded } from "./generate.js";
import { ajvFor, codecOf, outcome } from "./support.js";

const decimals = fc
  .tuple(fc.maxSafeInteger(), fc.integer({ min: 0, max: 24 }))
  .map(([digits, places]) => Number(`${digits}e-${places}`));
const prices = fc.integer().map((cents) => cents / 100);
const units = fc.string({
  unit: fc.oneof(fc.nat(0xffff), fc.nat(127)).map((unit) => String.fromCharCode(unit)),
  maxLength: 200,
  size: "medium",
});
const plain = (value) => (typeof value === "bigint" ? `${value}` : JSON.stringify(value));

test.each([
  [
    { type: "number" },
    fc.oneof(decimals, prices, fc.double({ min: -(2 ** 53), max: 2 ** 53, noNaN: true }).filter(Boolean)),
  ],
  [{ type: "integer" }, fc.oneof(fc.maxSafeInteger(), fc.integer())],
  [{ type: "integer", format: "int64" }, fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)],
  [{ type: "integer", format: "uint64" }, fc.bigInt(0n, 2n ** 64n - 1n)],
  [{ type: "string" }, fc.oneof(units, fc.string())],
])("%j is written as JSON.stringify writes it, and read back", async (items, values) => {
  const codec = await codecOf({ type: "array", items });
  const property = fc.property(values, (value) => {
    const text = `[${plain(value)}]`;
    return Object.is(codec.decode(text)[0], value) && (codec.encode([value]) === text || Math.abs(value) >= 2 ** 53);
  });
  fc.assert(property, { seed: 1, numRuns: 4000 });
});

const moreExamples = {
  date: ["2000-02-29", "2023-12-30"],
  time: ["23:59:60Z", "00:29:60.5+00:30", "15:59:60-0800"],
  "date-time": ["1900-02-28 23:59:60z", "2024-02-29t10:00:59.99999999999999999+23"],
  uri: ["http://u:p@[::ffff:1.2.3.4]:80/%41?q#f", "a://[1:2::7:8]", "a://[1:2:3:4:5:6:7::]", "a:/[v1.x]"],
  byte: ["QUJD\n!", "QUJDRA=="],
  regex: ["(a)\\Z", "[a-z]{2}"],
};

test.each([...stringFormats.keys()].filter((name) => name !== "url" && name in fullFormats))(
  "the format %s is ajv's",
  async (format) => {
    const schema = { type: "object", properties: { n: { type: "string", format } }, required: ["n"] };
    const [codec, validate, { pick, below }] = [await codecOf(schema), ajvFor(schema), seeded(7)];
    const verdicts = new Set();
    for (let round = 0; round < 1200; round++) {
      let n = pick([...stringFormats.get(format), ...(moreExamples[format] ?? [])]);
      for (let edit = below(3); edit > 0; edit--) {
        const at = below(n.length + 1);
        n = n.slice(0, at) + pick([...'01234569aTZ:-+./%[( \t"\\~', ""]) + n.slice(at + below(2));
      }
      verdicts.add(validate({ n }));
      expect([n, outcome(() => codec.encode({ n }), "EncodeError").value]).toEqual([
        n,
        validate({ n }) ? JSON.stringify({ n }) : undefined,
      ]);
    }
    expect(verdicts.size).toBe(2);
  },
);

test("a pattern that backtracks without bound cannot hang a decode", async () => {
  const text = JSON.stringify(`${"a".repeat(60)}!`);
  const linear = await codecOf({ type: "string", pattern: "^(a+)+$" });
  expect(() => linear.decode(text)).toThrow("must match the pattern");
  expect(linear.decode('"aaa"')).toBe("aaa");
  const limited = await codecOf({ type: "string", pattern: "^(?=a)(a+)+$" });
  expect(limited.decode('"aaa"')).toBe("aaa");
  for (let row = 0; row < 100; row++)
    expect(outcome(() => limited.decode(text), "DecodeError").error).toMatch(/takes too long/);
});

test("a bounded pattern matches as RegExp does", () => {
  const atoms = [
    "a",
    "b",
    ".",
    "\\s",
    "\\W",
    "\\b",
    "[^a]",
    "[\\w-]",
    "[a-c.]",
    "\\.",
    "^",
    "$",
    "|",
    "*",
    "+?",
    "{2}",
    "{1,2}",
    "{,2}",
    "(?=a)",
    "\\u0061",
    "\\u{2e}",
    "\\x61",
    "\\B",
    "[[:a]",
  ];
  const { many, pick } = seeded(3);
  for (let round = 0; round < 1200; round++) {
    const source = `^(${many(4, () => pick(atoms)).join("")})+$`;
    const flags = pick(["", "u", "i", "iu", "mu", "su"]);
    const native = outcome(() => new RegExp(source, flags), "SyntaxError").value;
    if (!native) continue;
    const bounded = boundedPattern(source, flags);
    const rare = round % 10 === 0 ? "\r\u00a0ſ" : round % 2 === 0 ? "\nA\té😀" : "";
    for (const text of many(8, () => many(4, () => pick([..."aaabb .-", ...rare])).join("")))
      expect([source, flags, text, bounded.test(text)]).toEqual([source, flags, text, native.test(text)]);
  }
});
