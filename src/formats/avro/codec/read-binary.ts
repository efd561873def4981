import { type Code, join, js, key, literal, local } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { avroIsEmpty, avroLogical, avroSources, avroTargets } from "../../../runtime/avro-types.js";
import { type CollectionType, type EnumType, itemStep, type RecordType, type Type } from "../schema.js";
import { defaultOf } from "../values.js";
import {
  depthCheck,
  guarded,
  hintOf,
  promoted,
  type Reading,
  reject,
  resolved,
  subjectOf,
  unknownSymbol,
} from "./resolve.js";

export function binaryDecoder(module: ModuleWriter, writer: Type, reader: Type): Code {
  const reading = { writer, reader };
  return module.function(
    subjectOf(reading),
    hintOf("decode", reader, undefined),
    (name) => js`function ${name}(bytes) {
const b = ${helper(module, "avroOpen")}(bytes);
const depth = 0;
return ${helper(module, "avroClose")}(${read(module, reading)});
}`,
  );
}

function helper(module: ModuleWriter, name: string): Code {
  return module.runtime("avro-read", name);
}

/** An expression that reads one value from `b`. */
function read(module: ModuleWriter, reading: Reading): Code {
  const { writer } = reading;
  if (writer.kind === "union") return call(module, reading, () => union(module, reading, writer.branches));
  return resolved(module, reading, (types) => {
    const { reader } = types;
    if (reader.kind === "record") return call(module, types, () => record(module, types as Reading<RecordType>));
    if ("item" in reader) return call(module, types, () => collection(module, types as Reading<CollectionType>));
    return reader.kind === "enum" ? symbol(module, types as Reading<EnumType>) : scalar(module, types);
  });
}

function call(module: ModuleWriter, reading: Reading, body: () => Code): Code {
  const hint = hintOf("read", reading.writer.kind === "union" ? reading.writer : reading.reader, reading.field);
  const name = module.function(subjectOf(reading), hint, (name) => js`function ${name}(b, depth) {\n${body()}\n}`);
  return js`${name}(b, depth)`;
}

function union(module: ModuleWriter, reading: Reading, branches: readonly Type[]): Code {
  return js`switch (${helper(module, "avroReadInt")}(b)) {
${branches.map((writer, index) => js`case ${index}: return ${read(module, { ...reading, writer })};`)}
default: return ${helper(module, "avroRejectIndex")}("union");
}`;
}

function record(module: ModuleWriter, { writer, reader }: Reading<RecordType>): Code {
  const sources = avroSources(writer.fields, reader.fields);
  const slots = avroTargets(sources);
  const steps = writer.fields.flatMap((written, index) => {
    const targets = slots.get(written) ?? [];
    const skipped = { writer: written.type, reader: written.type, field: written };
    if (targets.length === 0) return js`at = ${written.name};\n${read(module, skipped)};`;
    const mark = targets.length > 1 && js`${module.runtime("binary-reader", "input")}.next`;
    return targets.flatMap((slot, turn) => {
      const field = reader.fields[slot] ?? written;
      const start = local("start", index);
      return [
        mark && (turn === 0 ? js`const ${start} = ${mark};` : js`${mark} = ${start};`),
        js`at = ${field.name};`,
        js`const ${local("f", slot)} = ${read(module, { writer: written.type, reader: field.type, field })};`,
      ];
    });
  });
  const members = reader.fields.map((field, slot) => {
    if (sources[slot]) return js`${key(field.name)}: ${local("f", slot)}`;
    const value = defaultOf(field);
    if (value !== undefined) return js`${key(field.name)}: ${literal(value)}`;
    const missing = reject(module, "required", "it was not written, and has no default");
    return js`${key(field.name)}: ((at = ${field.name}), ${missing})`;
  });
  return js`${depthCheck(helper(module, "avroRejectDepth"))}
let at = "";
${guarded(module, js`at`, join([steps, js`return {\n${join(members, ",\n")}\n};`], "\n"))}`;
}

function collection(module: ModuleWriter, { writer, reader, field }: Reading<CollectionType>): Code {
  const isArray = writer.kind === "array";
  const item = read(module, { writer: writer.item, reader: reader.item, field });
  const block = js`${helper(module, "avroReadBlock")}(b, ${literal(isArray && avroIsEmpty(writer.item))})`;
  const add = isArray
    ? js`items[size++] = ${item};`
    : js`${module.runtime("json-read", "setJsonMember")}(items, ${helper(module, "avroReadString")}(b), ${item});`;
  return js`${depthCheck(helper(module, "avroRejectDepth"))}
let count = ${block};
${isArray ? js`const items = new Array(count);\nlet size = 0;` : js`const items = {};`}
for (; count > 0; count = ${block}) {
${guarded(module, itemStep(writer), js`while (count-- > 0) ${add}`)}
}
return items;`;
}

function symbol(module: ModuleWriter, reading: Reading<EnumType>): Code {
  const { writer, reader } = reading;
  const known = new Set(reader.symbols);
  const symbols = writer.symbols.map((written) => (known.has(written) ? written : (reader.fallback ?? written)));
  const table = module.constant(hintOf("symbolsOf", writer, undefined), literal(symbols));
  const index = js`${helper(module, "avroReadInt")}(b)`;
  const written = js`(${table}[${index}] ?? ${helper(module, "avroRejectIndex")}("enum"))`;
  const unknown = symbols.filter((name) => !known.has(name));
  if (unknown.length === 0) return written;
  const lacked = module.constant(hintOf("lackedBy", reader, undefined), js`new Set(${literal(unknown)})`);
  const keep = js`(symbol) => (${lacked}.has(symbol) ? ${unknownSymbol(module, reading, js`symbol`)} : symbol)`;
  return js`${module.constant(hintOf("as", reader, undefined), keep)}${written}`;
}

function scalar(module: ModuleWriter, reading: Reading): Code {
  const { writer, reader } = reading;
  const logical = avroLogical(reader);
  const size = reader.kind === "fixed" && js`, ${reader.size}`;
  if (logical?.digits)
    return js`${helper(module, "avroReadDecimal")}(b, ${logical.digits.precision}, ${logical.digits.scale}${size})`;
  switch (reader.kind) {
    case "null":
      return js`null`;
    case "boolean":
      return js`${helper(module, "avroReadBoolean")}(b)`;
    case "string":
      return js`${helper(module, logical ? "avroReadUuid" : "avroReadString")}(b)`;
    case "bytes":
    case "fixed":
      return js`${helper(module, "avroReadBytes")}(b${size})`;
    default: {
      if (writer.kind === "float") return js`${helper(module, "avroReadFloat")}()`;
      if (writer.kind === "double") return js`${helper(module, "avroReadDouble")}()`;
      const whole = helper(module, writer.kind === "int" ? "avroReadInt" : "avroReadLong");
      return promoted(module, reading, js`${whole}(b)`);
    }
  }
}
