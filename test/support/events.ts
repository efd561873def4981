// One description of an event, written out in each schema format.
import { jsonLines } from "./cli.js";

export const formats = ["protobuf", "json-schema", "avro"];

const TYPES = {
  protobuf: { string: "string", int: "int32", long: "int64", float: "double" },
  "json-schema": {
    string: { type: "string" },
    int: { type: "integer" },
    long: { type: "integer", format: "int64" },
    float: { type: "number" },
  },
  avro: { string: "string", int: "int", long: "long", float: "double" },
};

/**
 * `fields` maps names to `{ type, says, doc, optional, deprecated, number, was }`. A type is a key of TYPES,
 * `{ values }` for an enum, or `{ fields }` for a list of records. `says` is the annotation, and `was` a former name.
 */
export function schemaFile(format, { name = "Paid", says, fields }) {
  if (format === "protobuf") {
    const option = says ? `  option (outbox.v1.event) = ${textFormat(says)};\n` : "";
    return {
      [`schemas/${name}.proto`]: `syntax = "proto3";\nimport "outbox/v1/annotations.proto";\nmessage ${name} {\n${option}${protoFields(fields)}}\n`,
    };
  }
  const [ending, schema] = format === "avro" ? ["avsc", avroRecord(name, fields)] : ["json", jsonObject(fields)];
  return { [`schemas/${name}.${ending}`]: JSON.stringify({ ...schema, "x-outbox": says }, null, 2) };
}

export function source(format, event) {
  const files = Object.fromEntries(
    Object.entries(schemaFile(format, event)).map(([path, text]) => [path.replace("schemas/", ""), text]),
  );
  return { format, files, root: Object.keys(files)[0] };
}

function textFormat({ values, ...says }) {
  const snake = (key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const given = Object.entries(says).filter(([, value]) => value !== undefined);
  return `{ ${given.map(([key, value]) => `${snake(key)}: ${JSON.stringify(value)}`).join(", ")} }`;
}

function protoFields(fields) {
  const lines = Object.entries(fields).map(([name, { type, says, doc, optional, deprecated, number }], index) => {
    const options = [says && `(outbox.v1.field) = ${textFormat(says)}`, deprecated && "deprecated = true"].filter(
      Boolean,
    );
    const labelled = (value) =>
      says?.values?.[value] ? ` [(outbox.v1.value) = ${textFormat(says.values[value])}]` : "";
    const nested = type.values
      ? `  enum Of_${name} { ${type.values.map((value, at) => `${value} = ${at}${labelled(value)};`).join(" ")} }\n`
      : type.fields
        ? `  message Of_${name} {\n${protoFields(type.fields)}}\n`
        : "";
    const label = type.fields ? "repeated " : optional ? "optional " : "";
    const declaration = `${label}${TYPES.protobuf[type] ?? `Of_${name}`} ${name} = ${number ?? index + 1}${options.length ? ` [${options.join(", ")}]` : ""};`;
    return `${nested}${doc ? `  // ${doc}\n` : ""}  ${declaration}\n`;
  });
  return lines.join("");
}

function jsonObject(fields) {
  const properties = Object.entries(fields).map(([name, { type, says, doc, deprecated }]) => {
    const schema = type.values
      ? { enum: type.values }
      : type.fields
        ? { type: "array", items: jsonObject(type.fields) }
        : TYPES["json-schema"][type];
    return [name, { ...schema, description: doc, deprecated, "x-outbox": says }];
  });
  return {
    type: "object",
    required: Object.keys(fields).filter((name) => !fields[name].optional),
    properties: Object.fromEntries(properties),
  };
}

function avroRecord(recordName, fields) {
  const declared = Object.entries(fields).map(([name, { type, says, doc, optional, deprecated, was }]) => {
    const schema = type.values
      ? { type: "enum", name: `Of_${name}`, symbols: type.values }
      : type.fields
        ? { type: "array", items: avroRecord(`Of_${name}`, type.fields) }
        : TYPES.avro[type];
    return {
      name,
      type: optional ? ["null", schema] : schema,
      default: optional ? null : undefined,
      doc,
      deprecated,
      aliases: was && [was],
      "x-outbox": says,
    };
  });
  return { type: "record", name: recordName, fields: declared };
}

export const minor = { unit: "money.minor", currencyField: "currency" };
export const major = { unit: "money.major", currencyField: "currency" };

/** A small payment event. `more` adds or replaces fields, or with `undefined` removes one. */
export function paid(more = {}, says = {}, name = "Paid") {
  const fields = {
    id: { type: "string" },
    amount: { type: "long", says: minor },
    currency: { type: "string" },
    ...more,
  };
  return {
    name,
    says: { key: "id", ...says },
    fields: Object.fromEntries(Object.entries(fields).filter(([, field]) => field)),
  };
}

export function paidRows(payloads = [{ amount: 10000 }, { amount: 250, currency: "JPY" }], columns = {}) {
  return jsonLines(
    payloads.map((payload, index) => ({
      eventId: `e${index + 1}`,
      eventType: "Paid",
      occurredAt: `2026-03-0${index + 1}T10:00:00Z`,
      ...columns,
      payload: { id: `p${index + 1}`, currency: "EUR", ...payload },
    })),
  );
}
