import fc from "fast-check";
import { expect, test } from "vitest";
import { JSON_CAPACITY } from "../../src/runtime/json-buffer.js";
import { codecsIn } from "./codecs.js";

const { Log, Moment } = await codecsIn({
  "log.proto": `syntax = "proto3";
    import "google/protobuf/any.proto";
    import "google/protobuf/timestamp.proto";
    message Moment { google.protobuf.Timestamp at = 1; }
    message Log { repeated string lines = 1; repeated int32 codes = 2; repeated google.protobuf.Any held = 3; Moment end = 4; }`,
});
const empty = { lines: [], codes: [], held: [] };

test("a Timestamp is printed as Date prints it, in every year", () => {
  const seconds = fc.integer({ min: -62135596800, max: 253402300799 });
  const turnsOfMonths = fc
    .tuple(fc.constantFrom(1600, 1900, 1970, 2000, 2023, 2024, 2100, 9999), fc.nat(11), fc.constantFrom(-1, 0))
    .map(([year, month, offset]) => Date.UTC(year, month) / 1000 + offset);
  fc.assert(
    fc.property(fc.oneof(seconds, turnsOfMonths), fc.integer({ min: 1, max: 999 }), (whole, millis) => {
      const text = Moment.encodeText({ at: { seconds: BigInt(whole), nanos: millis * 1e6 } });
      expect(text).toBe(JSON.stringify({ at: new Date(whole * 1000 + millis) }));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test.each([
  ["many numbers", { codes: Array.from({ length: JSON_CAPACITY / 3 }, (_, index) => index) }],
  ["many texts", { lines: Array.from({ length: JSON_CAPACITY / 20 }, (_, index) => `😀"${index}`.repeat(index % 13)) }],
  ["one huge text", { lines: ["a", "[\n".repeat(JSON_CAPACITY), "b"], codes: [1] }],
  ...[-40, -16, -14, -12, 0].map((more) => [
    `a text of ${more} more`,
    { lines: ["x".repeat(JSON_CAPACITY + more), ""], codes: [7] },
  ]),
])("JSON that outgrows the buffer is whole: %s", (_, fields) => {
  expect(Log.encodeText({ ...empty, ...fields }) === JSON.stringify(fields)).toBe(true);
});

test("text is refused exactly if it holds a lone surrogate, written or escaped", () => {
  const pieces = fc.constantFrom(
    "a",
    "abcde",
    "語",
    "\\n",
    "\ud83d",
    "\ude00",
    "\\ud83d",
    "\\uDE00",
    "😀",
    "\\ud83d\\ude00",
  );
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 5 }), (parts) => {
      const text = `{"lines":["${parts.join("")}"]}`;
      const { lines } = JSON.parse(text);
      if (lines[0].isWellFormed()) expect(Log.decodeText(text).lines).toEqual(lines);
      else expect(() => Log.decodeText(text)).toThrow("lone surrogate");
    }),
    { seed: 1, numRuns: 1500 },
  );
});

test("an Any, and a getter that encodes, leave what was printed before them", () => {
  const moment = { at: { seconds: 0n, nanos: 0 } };
  const held = { type_url: "x/Moment", value: Moment.encode(moment) };
  const end = {
    get at() {
      expect(() => Log.encodeText({ ...empty, lines: ["inner", 1] })).toThrow("lines[]");
      return Moment.decodeText(Moment.encodeText(moment)).at;
    },
  };
  const at = "1970-01-01T00:00:00Z";
  const any = { "@type": "x/Moment", at };
  expect(Log.encodeText({ ...empty, lines: ["a"], held: [held, held], end })).toBe(
    JSON.stringify({ lines: ["a"], held: [any, any], end: { at } }),
  );
});
