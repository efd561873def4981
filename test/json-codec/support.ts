import Ajv from "ajv";
import Ajv2019 from "ajv/dist/2019.js";
import Ajv2020 from "ajv/dist/2020.js";
import Ajv04 from "ajv-draft-04";
import addFormats from "ajv-formats";
import { evaluate } from "../../src/codegen/evaluate.js";
import { js } from "../../src/emit/code.js";
import { ModuleWriter } from "../../src/emit/module.js";
import { emitter } from "../../src/formats/json-schema/codec/index.js";
import { RuleWriter } from "../../src/formats/json-schema/codec/written-rule.js";
import { format } from "../../src/formats/json-schema/index.js";
import { memoryFiles } from "../../src/formats/memory-files.js";
import { canonicalJson } from "../../src/model/json.js";

export const drafts = {
  "http://json-schema.org/draft-04/schema#": Ajv04,
  "http://json-schema.org/draft-07/schema#": Ajv,
  "https://json-schema.org/draft/2019-09/schema": Ajv2019,
  "https://json-schema.org/draft/2020-12/schema": Ajv2020,
};

export function ajvFor(schema) {
  const Validator = drafts[schema.$schema] ?? Ajv2020;
  const ajv = new Validator({ strict: false, strictNumbers: true, validateSchema: false, logger: false });
  addFormats(ajv);
  return ajv.compile(schema);
}

export async function contractOf(files, root) {
  const definitions = await format.load(memoryFiles(files), [root]);
  return definitions.find(({ file }) => file === root).contract();
}

/** The emitted functions, and the general path on its own. */
export async function codecOfContract(contract) {
  const module = new ModuleWriter();
  const { text, value } = emitter.decoders(module, contract, contract);
  const encode = emitter.encoders(module, contract).text;
  const source = module.declarations.map((code) => code.text).join("\n");
  const rule = new RuleWriter(module, contract.root).named(contract.root, "general");
  const general = (helper) => js`(input) => ${module.runtime("json-values", helper)}(${rule}, input)`;
  const codec = await evaluate(
    module,
    js`{ decode: ${text}, decodeValue: ${value}, encode: ${encode},
      decodeGenerally: ${general("decodeJsonValue")}, encodeGenerally: ${general("encodeJsonValue")} }`,
  );
  return { ...codec, contract, source };
}

export async function codecOf(schema) {
  const text = typeof schema === "string" ? schema : JSON.stringify(schema);
  return codecOfContract(await contractOf({ "Event.json": text }, "Event.json"));
}

/** A value, or what a codec's own error says. Any other error is thrown. */
export function outcome(run, errorName) {
  try {
    return { value: run() };
  } catch (error) {
    if (error.name !== errorName) throw error;
    return { error: `${error.code} ${error.message}` };
  }
}

/** As PostgreSQL prints a `jsonb` value. */
export function jsonb(value) {
  if (Array.isArray(value)) return `[${value.map(jsonb).join(", ")}]`;
  if (typeof value !== "object" || value === null) return canonicalJson(value);
  const order = (a, b) => Buffer.byteLength(a) - Buffer.byteLength(b) || Buffer.compare(Buffer.from(a), Buffer.from(b));
  const members = Object.keys(value)
    .sort(order)
    .map((key) => `${JSON.stringify(key)}: ${jsonb(value[key])}`);
  return `{${members.join(", ")}}`;
}

/** Whether a decoded value has the type that is generated from `shape`. */
export function fitsShape(shape, value, open = false) {
  const isObject = typeof value === "object" && value !== null && !Array.isArray(value);
  const isOpen = open || shape.annotations?.open === true;
  switch (shape.kind) {
    case "unknown":
      return true;
    case "union":
      return shape.branches.some((branch) => fitsShape(branch, value, isOpen));
    case "enum":
      return (
        shape.values.some(
          (known) => canonicalJson(known.value) === canonicalJson(value) && typeof known.value === typeof value,
        ) ||
        (isOpen && isObject && "unknown" in value)
      );
    case "list":
      return (
        Array.isArray(value) &&
        value.every((item, index) => fitsShape(shape.prefix?.[index] ?? shape.item, item, isOpen))
      );
    case "map":
      return isObject && Object.values(value).every((item) => fitsShape(shape.value, item, isOpen));
    case "record":
      return (
        isObject &&
        shape.fields.every((field) =>
          Object.hasOwn(value, field.name)
            ? fitsShape(field.shape, value[field.name], field.annotations?.open)
            : field.optional,
        ) &&
        Object.keys(value).every(
          (key) =>
            shape.fields.some(({ name }) => name === key) || (shape.rest && fitsShape(shape.rest, value[key], isOpen)),
        )
      );
    default:
      if (shape.type === "null") return value === null;
      if (shape.type === "integer") return Number.isSafeInteger(value);
      return typeof value === ({ int64: "bigint", float: "number" }[shape.type] ?? shape.type);
  }
}
