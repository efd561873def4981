import { expect, test } from "vitest";
import { contractsIn, diffContracts } from "../../src/check/diff.js";
import { schemaFormat } from "../../src/formats/index.js";
import { knownKeywords } from "../../src/formats/json-schema/keywords.js";
import { memoryFiles } from "../../src/formats/memory-files.js";
import { formatJson } from "../../src/model/json.js";
import { parseExactJson } from "../../src/runtime/exact-json.js";
import { fuzz, mutateJson, mutateText } from "./mutate.js";

const ANNOTATIONS = "unit scale currency currencyField zone meaning values open sensitive key invariants".split(" ");
const money = { unit: "money.minor", currencyField: "currency" };

const avro = {
  words: [
    ...ANNOTATIONS,
    ..."null int long double bytes string record enum array map fixed type name namespace aliases default".split(" "),
    ..."logicalType decimal uuid date precision size symbols items x-outbox shop.E Line Status Id".split(" "),
    ...["connect.name", "connect.parameters"],
  ],
  files: {
    "e.avsc": {
      type: "record",
      name: "shop.E",
      "x-outbox": { key: "currency", invariants: ["amount > 0"] },
      fields: [
        { name: "amount", type: "long", default: 1, aliases: ["sum"], "x-outbox": money },
        { name: "currency", type: { type: "string", logicalType: "uuid" } },
        { name: "next", type: ["null", "E", { type: "fixed", name: "Id", size: 2 }], default: null },
        { name: "status", type: { type: "enum", name: "Status", symbols: ["A", "B"], default: "A" } },
        { name: "lines", type: { type: "map", values: { type: "array", items: "Line" } }, default: { a: [{}] } },
      ],
    },
    "line.avsc": {
      type: "record",
      name: "shop.Line",
      fields: [
        { name: "price", type: { type: "bytes", logicalType: "decimal", precision: 4, scale: 2 }, default: "a" },
      ],
    },
  },
};

const jsonSchema = {
  words: [
    ...ANNOTATIONS,
    ...knownKeywords,
    ..."object array string integer number null int64 date-time #/$defs/n #/properties #n #/oneOf/0".split(" "),
    ..."line.json line.json#/required ../e.json urn:line https://example.com/a file:// iglu:a/b //[".split(" "),
  ],
  files: {
    "e.json": {
      $schema: "https://json-schema.org/draft/2020-12/schema",
      type: "object",
      "x-outbox": { key: "currency", invariants: ["amount > 0"] },
      required: ["amount"],
      properties: {
        amount: { $ref: "#/$defs/n", "x-outbox": money, default: 1 },
        currency: { type: "string", pattern: "^[A-Z]{3}$", maxLength: 3 },
        next: { anyOf: [{ $ref: "#" }, { type: "null" }] },
        lines: { type: "array", prefixItems: [{ $ref: "#n" }], items: { $ref: "line.json" }, minItems: 1 },
      },
      oneOf: [{ properties: { kind: { const: "a" } }, required: ["kind"] }, { not: { required: ["kind"] } }],
      $defs: { n: { $anchor: "n", type: "integer", minimum: 0, multipleOf: 5, title: "In cents" } },
    },
    "line.json": {
      $id: "urn:line",
      type: "object",
      required: ["status"],
      properties: { status: { enum: ["A", "B"], "x-outbox": { open: true } } },
      additionalProperties: { type: "string", format: "date" },
    },
  },
};

test.each(Object.entries({ avro, "json-schema": jsonSchema }))(
  "a damaged %s file is refused with its place, or is compared and stored whole",
  async (name, { words, files }) => {
    const texts = Object.fromEntries(Object.entries(files).map(([path, value]) => [path, JSON.stringify(value)]));
    const paths = Object.keys(files);
    const load = (edited) => contractsIn(memoryFiles({ ...texts, ...edited }), { root: paths[0] });
    const [original, format] = [await load({}), await schemaFormat(name)];
    const damage = (random) => {
      const path = paths[random.below(4) > 0 ? 0 : 1];
      const asText = random.below(6) === 0;
      return { [path]: asText ? mutateText(random, texts[path], words) : mutateJson(random, files[path], words) };
    };
    await fuzz(200, damage, async (edited) => {
      const contracts = await load(edited);
      const { findings } = await diffContracts(original, contracts, {});
      if (findings.some(({ rule, severity }) => rule.startsWith("schema/") && severity === "error")) return;
      for (const contract of contracts) {
        const stored = format.open(contract.event, parseExactJson(formatJson(contract.document)));
        const again = await diffContracts([stored], [contract], {});
        expect(again.findings.filter(({ severity }) => severity === "error").map(({ message }) => message)).toEqual([]);
        expect(format.fingerprint(stored)).toBe(format.fingerprint(contract));
      }
    });
  },
);
