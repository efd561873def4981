import { fromBinary, fromJson, ScalarType, toBinary, toJson } from "@bufbuild/protobuf";
import { reflect } from "@bufbuild/protobuf/reflect";
import fc from "fast-check";
import { expect, test } from "vitest";
import { messageDescriptor } from "../../src/formats/protobuf/descriptor.js";
import { format } from "../../src/formats/protobuf/index.js";
import { breaksOf } from "../../src/formats/protobuf/read/read.js";
import { choices, documentOf, draft, messageValue, mutated } from "./arbitrary.js";
import { contractsOf, readOptions } from "./support.js";

const IMPLICIT = 2;
const isWrapper = (message) => /Value$/.test(message?.name ?? "");

/** A field's values, as pairs of a map key, if any, and a value. */
function entriesOf(message, field) {
  if (field.fieldKind === "map") return [...message.get(field)].map(([key, value]) => [String(key), value]).sort(byKey);
  if (field.fieldKind === "list") return [...message.get(field)].map((value) => [undefined, value]);
  return message.isSet(field) || field.presence === IMPLICIT ? [[undefined, message.get(field)]] : [];
}
const byKey = ([a], [b]) => (a < b ? -1 : 1);
const keyNumber = (key) => ({ true: "1", false: "0" })[key] ?? key;

function plain(field, value) {
  if (typeof value === "string" || value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  const number = field.scalar === ScalarType.FLOAT ? Math.fround(value) : value;
  return typeof number === "number" && !Number.isInteger(number) ? number : BigInt(number);
}

function expectSameValue(writer, written, reader, read) {
  if (writer.message && reader.message) return expectSameMessage(written, read);
  if (writer.message && reader.scalar === ScalarType.BYTES)
    return expect([...read]).toEqual([...toBinary(written.desc, written.message)]);
  if (isWrapper(writer.message))
    return expectSameValue(written.fields[0], written.get(written.fields[0]), reader, read);
  if (isWrapper(reader.message)) return expectSameValue(writer, written, read.fields[0], read.get(read.fields[0]));
  const name = writer.enum?.value[written]?.name;
  if (name && reader.scalar === ScalarType.STRING) return expect(read).toBe(name);
  expect(plain(reader, read)).toBe(plain(writer, written));
  if (reader.enum && !reader.enum.open) expect(reader.enum.value[read]).toBeDefined();
  expect(reader.enum?.values.find((value) => value.name === name)?.number ?? read).toBe(read);
}

/** An oracle that shares no code with the rules: each field that the reader still has holds what was written. */
function expectSameMessage(written, read) {
  for (const field of read.fields) {
    const source =
      written.fields.find(({ name }) => name === field.name) ??
      written.fields.find(({ number }) => number === field.number);
    if (!source || !(written.isSet(source) || source.presence === IMPLICIT)) {
      expect(read.isSet(field)).toBe(false);
      if (source?.getDefaultValue && field.getDefaultValue && !source.message && !field.message)
        expect(String(field.getDefaultValue() ?? "") === "7").toBe(String(source.getDefaultValue() ?? "") === "7");
      continue;
    }
    const [sent, got] = [entriesOf(written, source), entriesOf(read, field)];
    expect(got.length).toBe(sent.length);
    if (source.fieldKind === "map" && field.fieldKind === "list") continue;
    expect(got.map(([key]) => keyNumber(key))).toEqual(sent.map(([key]) => keyNumber(key)));
    for (const [index, [, value]] of sent.entries()) expectSameValue(source, value, field, got[index][1]);
  }
}

const transports = {
  binary: (_, { desc, message }, reader) => fromBinary(reader, toBinary(desc, message)),
  json(random, { desc, message }, reader) {
    const json = toJson(desc, message, { useProtoFieldName: random(2) === 0 });
    return fromJson(reader, JSON.parse(JSON.stringify(json)), { ignoreUnknownFields: true });
  },
};

const numRuns = Number(process.env.PROPERTY_RUNS ?? 600);

test.each(["binary", "json"])(
  "in %s, a compatible reader gets every value, and each break has a witness",
  (encoding) => {
    const verdicts = { compatible: 0, breaking: 0 };
    fc.assert(
      fc.property(choices, (random) => {
        const older = draft(random);
        const newer = random(3) === 0 ? mutated(random, mutated(random, older)) : mutated(random, older);
        const pair = [older, newer].map((each) => format.open("M", documentOf(each)));
        const [writer, reader] = random(2) === 0 ? pair : pair.reverse();
        const context = JSON.stringify(
          [writer, reader].map(({ document }) => [document.messages.slice(0, 2), document.enums]),
        );
        const breaks = breaksOf(writer, reader, readOptions({ encoding }));
        verdicts[breaks.length > 0 ? "breaking" : "compatible"]++;
        expect(
          breaks.filter(({ witness }) => !witness),
          context,
        ).toEqual([]);
        if (breaks.length > 0) return;
        try {
          for (let round = 0; round < (format.fingerprint(writer) === format.fingerprint(reader) ? 1 : 12); round++) {
            const written = messageValue(random, messageDescriptor(writer));
            const read = transports[encoding](random, written, messageDescriptor(reader));
            expectSameMessage(written, reflect(messageDescriptor(reader), read));
            // Writing is where the reference library checks required fields.
            toBinary(messageDescriptor(reader), read);
          }
        } catch (cause) {
          throw new Error(context, { cause });
        }
      }),
      { seed: 20_270_102, numRuns, endOnFailure: true },
    );
    expect(Math.min(verdicts.compatible, verdicts.breaking)).toBeGreaterThan(numRuns / 10);
  },
  600_000,
);

test("any document prints as a file that loads to the same fingerprint", async () => {
  const originals = fc
    .sample(choices, { seed: 7, numRuns: 150 })
    .map((random) => format.open("M", documentOf(draft(random))));
  const texts = (await Promise.all(originals.map((contract) => format.print(contract)))).map((text, index) =>
    text.replace("package t;", "").replaceAll(".t.", `.p${index}.`),
  );
  const loaded = await contractsOf(texts);
  for (const [index, contract] of loaded.entries())
    expect(format.fingerprint(contract), texts[index]).toBe(format.fingerprint(originals[index]));
});
