import { deepStrictEqual, equal, ok } from "node:assert/strict";
import { parseExactJson } from "../../src/runtime/exact-json.js";
import { undeclaredProperties } from "../../src/runtime/json-read.js";
import { damage, randomValue } from "./generate.js";
import { fitsShape, jsonb, outcome } from "./support.js";

function parsed(text) {
  try {
    return { value: JSON.parse(text) };
  } catch {
    return undefined;
  }
}

function holdsUnsafeNumber(value) {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return typeof value === "object" && value !== null && Object.values(value).some(holdsUnsafeNumber);
}

function reported(decode) {
  undeclaredProperties.paths = new Set();
  try {
    decode();
    return [...undeclaredProperties.paths].sort();
  } finally {
    undeclaredProperties.paths = undefined;
  }
}

const repeatsKey = (text, value) => text.split('":').length > JSON.stringify(value).split('":').length;

/** Holds a codec to ajv, to its own general path and to its shape on one text. Tells whether the text was valid. */
export function compareText(codec, validate, text, isTyped) {
  const decoded = outcome(() => codec.decode(text), "DecodeError");
  const json = parsed(text);
  if (!json) {
    ok(decoded.error?.startsWith("malformed"), "takes text that is not JSON");
    return false;
  }
  for (const decode of [codec.decodeValue, codec.decodeGenerally])
    deepStrictEqual(
      decoded,
      outcome(() => decode(parseExactJson(text)), "DecodeError"),
      "the decoders differ",
    );
  if (!decoded.error) {
    const reports = [
      () => codec.decode(text),
      () => codec.decodeValue(parseExactJson(text)),
      () => codec.decodeGenerally(parseExactJson(text)),
    ].map(reported);
    // The scan also reports what is inside the first of two equal keys.
    ok(
      reports[2].every((path) => reports[0].includes(path)) &&
        (reports[0].length === reports[2].length || repeatsKey(text, json.value)),
      "the reports differ",
    );
    deepStrictEqual(reports[1], reports[2], "the reports differ");
  }
  const valid = validate(json.value);
  // ajv rounds these, and the codec does not.
  if (holdsUnsafeNumber(json.value) && !decoded.error !== valid) return false;
  equal(!decoded.error, valid, `ajv differs: ${decoded.error ?? JSON.stringify(validate.errors)}`);
  if (valid && isTyped) ok(fitsShape(codec.contract.shape, decoded.value), "the value does not fit the shape");

  const input = valid ? decoded.value : json.value;
  for (const value of [input, parseExactJson(text)]) {
    const fast = outcome(() => codec.encode(value), "EncodeError");
    const general = outcome(() => codec.encodeGenerally(value), "EncodeError");
    equal(fast.error, general.error, "the two encoders differ");
    if (fast.error) continue;
    deepStrictEqual(parseExactJson(fast.value), parseExactJson(general.value), "the two encoders differ");
    ok(holdsUnsafeNumber(json.value) || (valid && validate(JSON.parse(fast.value))), "writes what ajv rejects");
  }
  // A valid value may be refused only if skipping its undeclared properties left an invalid one.
  const rounded = (value) =>
    JSON.parse(JSON.stringify(value, (_, part) => (typeof part === "bigint" ? Number(part) : part)));
  if (valid && validate(rounded(input))) ok(codec.encode(input));
  return valid;
}

/** Runs `count` values, each in several spellings and damaged. Gives the number of valid texts, and of all. */
export function compareCodec(codec, validate, random, count, isTyped) {
  const tally = { valid: 0, all: 0 };
  for (let round = 0; round < count; round++) {
    const value = randomValue(random, codec.contract.root, round % 2 === 0 ? 0 : 6);
    const spelt = jsonb(value);
    const compact = JSON.stringify(JSON.parse(spelt), null, round % 4 === 0 ? "\t" : undefined);
    for (const text of [spelt, compact, damage(random, spelt), damage(random, compact)]) {
      try {
        if (compareText(codec, validate, text, isTyped)) tally.valid++;
      } catch (error) {
        throw Object.assign(error, { message: `${error.message}\ntext: ${text}` });
      }
      tally.all++;
    }
  }
  return tally;
}
