import { deepStrictEqual } from "node:assert";
import { createRegistry, fromBinary, toJsonString } from "@bufbuild/protobuf";
import { reflect } from "@bufbuild/protobuf/reflect";
import { AnySchema, anyPack } from "@bufbuild/protobuf/wkt";
import fc from "fast-check";
import { expect, test } from "vitest";
import { DecodeError } from "../../src/runtime/errors.js";
import { parseExactJson } from "../../src/runtime/exact-json.js";
import { codecsIn } from "./codecs.js";
import { MESSAGES, randomSchema } from "./random-schema.js";
import { expectAgreement, packableTypes, picker, plainValue, randomValue, withoutUnset } from "./reference.js";

const SEED = Number(process.env.SEED ?? 1);

async function randomCodecs(pick, syntax, count, options) {
  const packages = Array.from({ length: count }, (_, index) => `p${index}`);
  const files = packages.map((name) => [`${name}.proto`, randomSchema(pick, name, syntax, options)]);
  const codecs = await codecsIn(Object.fromEntries(files));
  return packages.flatMap((name) => MESSAGES.map((message) => codecs[`${name}.${message}`]));
}

/** The decoded value, or the `DecodeError`. Any other error fails the test. */
function outcome(decode) {
  try {
    return withoutUnset(decode());
  } catch (error) {
    if (error instanceof DecodeError) return error;
    throw error;
  }
}

function mutate(pick, units, replacements) {
  const at = pick(fc.nat(units.length));
  const change = pick(fc.constantFrom("cut", "replace", "replace", "insert", "delete"));
  if (change === "cut") return units.slice(0, at);
  return units.toSpliced(at, change === "insert" ? 0 : 1, ...(change === "delete" ? [] : [pick(replacements)]));
}

for (const syntax of ["proto2", "proto3", "edition"]) {
  test(`${syntax}: agrees with @bufbuild/protobuf both ways, in binary and in JSON`, async () => {
    const pick = picker(SEED);
    for (const codec of await randomCodecs(pick, syntax, 6))
      for (let round = 0; round < 6; round++) expectAgreement(codec, randomValue(codec.type, pick));
  });

  test(`${syntax}: two payloads in a row merge as they do in the reference`, async () => {
    const pick = picker(SEED + 1);
    for (const { type, encode, decode } of await randomCodecs(pick, syntax, 4, { wellKnown: false })) {
      for (let round = 0; round < 5; round++) {
        const bytes = Buffer.concat([encode(randomValue(type, pick)), encode(randomValue(type, pick))]);
        deepStrictEqual(withoutUnset(decode(bytes)), plainValue(reflect(type, fromBinary(type, bytes))));
      }
    }
  });

  test(`${syntax}: mutated bytes give DecodeError, or what the reference reads`, async () => {
    const pick = picker(SEED + 2);
    const seen = { refused: 0, read: 0 };
    for (const { type, encode, decode } of await randomCodecs(pick, syntax, 3, { wellKnown: false })) {
      const valid = [...encode(randomValue(type, pick, 2))];
      for (let round = 0; round < 200; round++) {
        const bytes = Uint8Array.from(mutate(pick, valid, fc.nat(255)));
        const result = outcome(() => decode(bytes));
        seen[result instanceof DecodeError ? "refused" : "read"]++;
        if (!(result instanceof DecodeError))
          deepStrictEqual(result, plainValue(reflect(type, fromBinary(type, bytes))));
      }
    }
    expect(Math.min(seen.refused, seen.read)).toBeGreaterThan(50);
  });

  test(`${syntax}: mutated JSON reads the same as text and as a parsed value`, async () => {
    const pick = picker(SEED + 3);
    let compared = 0;
    for (const { type, encodeText, decodeText, decodeValue } of await randomCodecs(pick, syntax, 3)) {
      const valid = [...encodeText(randomValue(type, pick, 2))];
      for (let round = 0; round < 150; round++) {
        const text = mutate(pick, valid, fc.constantFrom(...'"{}[],:-.0189e \\a\ud800')).join("");
        const result = outcome(() => decodeText(text));
        if (result instanceof DecodeError && result.message.includes("not valid JSON")) continue;
        deepStrictEqual(
          result,
          outcome(() => decodeValue(parseExactJson(text))),
        );
        compared++;
      }
    }
    expect(compared).toBeGreaterThan(100);
  });
}

test("an Any holds any well-known type in JSON, though its event uses none", async () => {
  const imports = new Set(packableTypes.map(({ file }) => `import "${file.name}.proto";`));
  const fields = packableTypes.map(({ typeName }, index) => `${typeName} f${index} = ${index + 1};`);
  const { Holder } = await codecsIn({
    "a.proto":
      'syntax = "proto3"; import "google/protobuf/any.proto"; message Holder { google.protobuf.Any held = 1; }',
  });
  const { All } = await codecsIn({
    "b.proto": `syntax = "proto3"; ${[...imports].join(" ")} message All { ${fields.join("\n")} }`,
  });
  const pick = picker(SEED + 4);
  for (let round = 0; round < 8; round++) {
    for (const [index, type] of packableTypes.entries()) {
      const all = fromBinary(All.type, All.encode({ [`f${index}`]: randomValue(type, pick) }));
      const held = anyPack(type, reflect(All.type, all).get(All.type.fields[index]).message);
      const json = toJsonString(AnySchema, held, { registry: createRegistry(type) });
      const read = Holder.decodeText(`{"held":${json}}`);
      expect(toJsonString(type, fromBinary(type, read.held.value))).toBe(
        toJsonString(type, fromBinary(type, held.value)),
      );
      expect(JSON.parse(Holder.encodeText(read))).toEqual({ held: JSON.parse(json) });
    }
  }
});
