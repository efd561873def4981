import { isUtf8 } from "node:buffer";
import { execFileSync } from "node:child_process";
import { buildSync } from "esbuild";
import fc from "fast-check";
import { expect, test } from "vitest";
import { encodeBytes, output } from "../../src/runtime/binary-output.js";
import { input, openInput, readUint64, readVarint } from "../../src/runtime/binary-reader.js";
import { readUtf8, readUtf8Key } from "../../src/runtime/binary-text.js";
import { writeDouble, writeUtf8, writeVarint64 } from "../../src/runtime/binary-writer.js";
import { DecodeError } from "../../src/runtime/errors.js";

test("text is read exactly when the platform calls it valid UTF-8", () => {
  const edges = fc.constantFrom(
    0,
    0x7f,
    0x80,
    0x8f,
    0x90,
    0x9f,
    0xa0,
    0xbf,
    0xc0,
    0xc1,
    0xc2,
    0xdf,
    0xe0,
    0xed,
    0xef,
    0xf0,
    0xf4,
    0xf5,
  );
  const padding = fc.constantFrom(0, 0, 1, 3, 6, 20, 60, 300).map((size) => Array(size).fill(65));
  const cases = fc.tuple(padding, fc.array(edges, { maxLength: 4 }), padding);
  fc.assert(
    fc.property(cases, (parts) => {
      const text = Buffer.from(parts.flat());
      // The bytes on each side would complete a cut character.
      openInput(Uint8Array.of(0xc2, ...text, 0x80, 0x80));
      const read = () => readUtf8(1, 1 + text.length);
      if (isUtf8(text)) expect(read()).toBe(text.toString());
      else expect(read).toThrow(DecodeError);
    }),
    { seed: 1, numRuns: 6000 },
  );
});

test.each([0, 1])("texts in a row are written as the platform writes them, with lengths shifted by %i", (shift) => {
  const text = fc.oneof(
    fc.string({ unit: fc.constantFrom("a", "\0", "é"), maxLength: 8 }),
    fc.string({ maxLength: 140, size: "max" }),
    fc.string({ unit: "binary", maxLength: 60, size: "max" }),
  );
  fc.assert(
    fc.property(fc.array(text, { maxLength: 1500, size: "max" }), (texts) => {
      openInput(encodeBytes((p) => texts.reduce((at, each) => writeUtf8(at, each, shift, ""), p), undefined));
      let p = 0;
      const found = texts.map(() => {
        p = (readVarint(p) >> shift) + input.next;
        return [input.bytes.toString("utf8", input.next, p), readUtf8(input.next, p)];
      });
      expect([found, p]).toEqual([texts.map((each) => [each, each]), input.end]);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test.each([3, 100, 300, 70_000])(
  "a lone surrogate is refused in a text of %i characters, and U+FFFD is not",
  (length) => {
    const write = (last) => encodeBytes((p) => writeUtf8(p, "é".padEnd(length, "a") + last, 0, ""), undefined);
    for (const lone of ["\ud800", "\udc00", "\ud800a", "\udc00\ud800"])
      expect(() => write(lone)).toThrow("lone surrogate");
    openInput(write("\ufffd😀"));
    expect(readUtf8(input.end - length - 8, input.end)).toBe(`${"é".padEnd(length, "a")}\ufffd😀`);
  },
);

test("keys that differ in any one byte are not taken for each other", () => {
  for (let size = 0; size < 70; size++) {
    for (let at = 0; at <= size; at++) {
      const key = `${"k".repeat(at)}x${"k".repeat(size)}`.slice(0, size);
      openInput(Buffer.from(key));
      expect([readUtf8Key(0, size), readUtf8Key(0, size)]).toEqual([key, key]);
    }
  }
});

test("a varint of each length is written in its shortest form, and read back", () => {
  for (let bits = 0n; bits <= 64n; bits++) {
    for (const value of [(1n << bits) - 1n, (1n << bits) >> 1n]) {
      const expected = [];
      let rest = value;
      for (; rest > 127n; rest >>= 7n) expected.push(Number(rest & 127n) | 128);
      const bytes = encodeBytes(writeVarint64, value);
      expect([...bytes]).toEqual([...expected, Number(rest)]);
      expect([openInput(bytes), readUint64(0), input.next]).toEqual([bytes.length, value, bytes.length]);
    }
  }
});

test("a payload is whole wherever the end of the usual buffer falls in it", () => {
  const write = (p) =>
    writeUtf8(writeDouble(writeVarint64(writeUtf8(p, "東京", 0, ""), 2n ** 40n), 0.5), "é".repeat(70), 0, "");
  const expected = encodeBytes(write, undefined);
  for (let before = 0; before < expected.length + 3; before += 3) {
    const start = output.room - before;
    expect(encodeBytes(() => write(start), undefined).subarray(start)).toEqual(expected);
  }
});

test("a short string that is kept does not keep its payload alive", () => {
  const contents = `import { openInput } from "./binary-reader.js"; import { readUtf8 } from "./binary-text.js";
    const payload = Buffer.alloc(500_000, "a");
    gc();
    const before = process.memoryUsage().heapUsed;
    globalThis.kept = Array.from({ length: 500 }, () => openInput(payload) && readUtf8(100, 136));
    gc();
    console.log((process.memoryUsage().heapUsed - before) / kept.length);`;
  const [script] = buildSync({
    stdin: { contents, resolveDir: "src/runtime" },
    bundle: true,
    write: false,
  }).outputFiles;
  const bytesEach = execFileSync(process.execPath, ["--expose-gc"], { input: script.text, encoding: "utf8" });
  expect(Number.parseFloat(bytesEach)).toBeLessThan(4096);
});
