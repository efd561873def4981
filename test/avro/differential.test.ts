import { expect, test } from "vitest";
import { DecodeError } from "../../src/runtime/errors.js";
import { parseExactJson } from "../../src/runtime/exact-json.js";
import { dice, mutate, randomSchema, randomValue } from "./generate.js";
import { breaks, codec, expected, reference } from "./support.js";

const SEEDS = Number(process.env.AVRO_SEEDS ?? 120);
const seeds = (count) => Array.from({ length: count }, (_, seed) => seed);
const timeout = SEEDS * 400;

test("both encodings agree with avsc, both ways", { timeout }, async () => {
  for (const seed of seeds(SEEDS)) {
    const random = dice(seed);
    const schema = randomSchema(random);
    const [ours, theirs] = [await codec(schema), reference(schema)];
    const about = `seed ${seed}: ${JSON.stringify(schema)}`;
    for (const _ of seeds(5)) {
      const written = randomValue(random, theirs);
      const value = expected(theirs, written);
      const bytes = theirs.toBuffer(written);
      const text = ours.toText(value);
      expect(Buffer.from(ours.encode(value)).toString("hex"), about).toBe(bytes.toString("hex"));
      const all = [
        ours.decode(bytes),
        ours.interpret(bytes),
        ours.fromText(text),
        ours.fromValue(parseExactJson(text)),
      ];
      expect(all, about).toStrictEqual([value, value, value, value]);
    }
  }
});

/** avsc takes a union's first branch that a value promotes to, even when a later one is the written type itself. */
function promotesNeedlessly(schema) {
  const order = ["int", "long", "float", "double"];
  if (typeof schema !== "object" || schema === null) return false;
  if (Array.isArray(schema)) {
    const ranks = schema.map((branch) => order.indexOf(branch)).filter((rank) => rank >= 0);
    if (ranks.some((rank, index) => rank < ranks[index - 1])) return true;
    if (schema.includes("string") && schema.includes("bytes")) return true;
  }
  return Object.values(schema).some(promotesNeedlessly);
}

/** A plain JSON number does not say which numeric branch wrote it, so only its value can be compared. */
function numbersOf(value) {
  if (typeof value === "number" || typeof value === "bigint") return Number(value) + 0;
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, numbersOf(item)]);
  const isTagged = entries.length === 1 && ["int", "long", "float", "double"].includes(entries[0][0]);
  return isTagged ? entries[0][1] : entries;
}

function* evolutions(count) {
  for (const seed of seeds(count)) {
    const random = dice(seed);
    const older = randomSchema(random);
    const newer = mutate(random, older);
    try {
      if (reference(newer) && newer !== undefined)
        yield* [
          [random, older, newer],
          [random, newer, older],
        ];
    } catch {
      // The edit made a schema that is not valid.
    }
  }
}

test("a compatible verdict means that avsc, and each of our readers, read the same values", { timeout }, async () => {
  const verdicts = { compatible: 0, breaking: 0 };
  for (const [random, writer, reader] of evolutions(SEEDS * 2)) {
    const about = `${JSON.stringify(writer)} read as ${JSON.stringify(reader)}`;
    expect(await breaks(writer, writer), about).toEqual([]);
    const found = await breaks(writer, reader, { encoding: "binary" });
    verdicts[found.length === 0 ? "compatible" : "breaking"]++;
    const [ours, written, read] = [await codec(writer, reader), reference(writer), reference(reader)];
    for (const { rule, witness, message } of found) {
      expect(rule.id, about).not.toBe("structure/undecided");
      if (!witness) continue;
      const bytes = Buffer.from(ours.encode((await codec(writer)).fromValue(witness.payload)));
      expect(() => written.fromBuffer(bytes), about).not.toThrow();
      // Our readers take a value's own branch, wherever it stands.
      if (message.includes("avsc and fastavro")) continue;
      // Our readers go by position where names differ, and every other break stops them.
      if (rule.id === "structure/name-changed" || witness.outcome.startsWith('cannot read "ns.'))
        expect(() => read.createResolver(written), about).toThrow();
      else for (const decode of [ours.decode, ours.interpret]) expect(() => decode(bytes), about).toThrow(DecodeError);
    }
    if (found.length > 0) continue;
    const resolver = read.createResolver(written);
    // JSON carries no layout, so a reader alone must read any version that is compatible both ways.
    const isFull = [...(await breaks(reader, writer)), ...(await breaks(writer, reader))].length === 0;
    const alone = isFull ? await codec(reader) : undefined;
    for (const _ of seeds(4)) {
      const value = randomValue(random, written);
      const bytes = written.toBuffer(value);
      const decoded = ours.decode(bytes);
      const text = ours.toText(expected(written, value));
      const others = [ours.interpret(bytes), ours.fromValue(parseExactJson(text)), ours.fromText(text)];
      expect(others, about).toStrictEqual([decoded, decoded, decoded]);
      if (alone) expect(numbersOf(alone.fromText(text)), about).toStrictEqual(numbersOf(decoded));
      if (promotesNeedlessly(reader)) continue;
      const kept = read.fromBuffer(read.toBuffer(read.fromBuffer(bytes, resolver)));
      expect(decoded, about).toStrictEqual(expected(read, kept));
    }
  }
  expect(Math.min(verdicts.compatible, verdicts.breaking)).toBeGreaterThan(SEEDS / 2);
});

test("mutated bytes give a DecodeError or a valid value, alike in both binary readers", { timeout }, async () => {
  const attempt = (decode, bytes) => {
    try {
      return { value: decode(bytes) };
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      return { failed: true };
    }
  };
  for (const seed of seeds(SEEDS)) {
    const random = dice(seed);
    const schema = randomSchema(random);
    const [ours, theirs] = [await codec(schema), reference(schema)];
    const valid = theirs.toBuffer(randomValue(random, theirs));
    for (const turn of seeds(valid.length === 0 ? 0 : 12)) {
      const at = random.below(valid.length);
      const bytes = turn < 3 ? valid.subarray(0, at) : Buffer.from(valid).fill(random.below(256), at, at + 1);
      const result = attempt(ours.decode, bytes);
      expect(attempt(ours.interpret, bytes), `seed ${seed}`).toStrictEqual(result);
      if (turn < 3) expect(result.failed, `seed ${seed}`).toBe(true);
      if (!result.failed) expect(ours.decode(ours.encode(result.value)), `seed ${seed}`).toStrictEqual(result.value);
    }
  }
});
