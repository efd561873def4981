// A generated function takes a position `p`, and leaves the position after its value in `input.next`.
import { type Code, join, js, literal, local } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { newRecord } from "../../../emit/record.js";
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
  resolve,
  subjectOf,
  unknownSymbol,
  unresolved,
} from "./resolve.js";

/** The statement that puts a value where it belongs. It evaluates the value once. */
type Keep = (value: Code) => Code;

export function binaryDecoder(module: ModuleWriter, writer: Type, reader: Type): Code {
  const reading = { writer, reader };
  return module.function(
    subjectOf(reading),
    hintOf("decode", reader, undefined),
    (name) => js`function ${name}(bytes) {
${helper(module, "avroOpen")}(bytes);
const b = ${shared(module, "input")}.bytes, depth = 0;
let p = 0, n = 0, value;
${read(module, reading, (value) => js`value = ${value};`)}
return ${helper(module, "avroClose")}(value, p);
}`,
  );
}

function helper(module: ModuleWriter, name: string): Code {
  return module.runtime("avro-read", name);
}

function shared(module: ModuleWriter, name: string): Code {
  return module.runtime("binary-reader", name);
}

function next(module: ModuleWriter): Code {
  return js`${shared(module, "input")}.next`;
}

/** Reads an int into `n`. The byte after a payload is never below 128, so this cannot run past the end. */
function int(module: ModuleWriter): Code {
  return js`if ((n = b[p]) < 128) { n = (n >>> 1) ^ -(n & 1); p++; }
else { n = ${helper(module, "avroReadInt")}(p); p = ${next(module)}; }`;
}

function text(module: ModuleWriter, keep: Keep, reader = "readUtf8"): Code {
  return js`${int(module)}
if (n < 0 || n > ${shared(module, "input")}.end - p) ${helper(module, "avroRejectLength")}(n);
${keep(js`${module.runtime("binary-text", reader)}(p, (p += n))`)}`;
}

function call(module: ModuleWriter, keep: Keep, name: Code, rest?: Code): Code {
  return js`${keep(js`${name}(p${rest})`)}\np = ${next(module)};`;
}

/** Statements that read one value and move `p` past it. */
function read(module: ModuleWriter, reading: Reading, keepValue: Keep): Code {
  if (reading.writer.kind === "union") return union(module, reading, reading.writer.branches, keepValue);
  const types = resolve(reading);
  if (!types) return js`${unresolved(module, reading)};`;
  const { reader, field, tag } = types;
  const keep: Keep = tag ? (value): Code => keepValue(tag(value)) : keepValue;
  if (reader.kind === "enum") return symbol(module, types as Reading<EnumType>, keep);
  if (reader.kind !== "record" && !("item" in reader)) return scalar(module, types, keep);
  const name = module.function(
    subjectOf(types),
    hintOf("read", reader, field),
    (name) => js`function ${name}(p, depth) {
const b = ${shared(module, "input")}.bytes;
${depthCheck(helper(module, "avroRejectDepth"))}
${reader.kind === "record" ? record(module, types as Reading<RecordType>) : collection(module, types as Reading<CollectionType>)}
}`,
  );
  return call(module, keep, name, js`, depth`);
}

function union(module: ModuleWriter, reading: Reading, branches: readonly Type[], keep: Keep): Code {
  return js`${int(module)}
switch (n) {
${branches.map((writer, index) => js`case ${index}:\n${read(module, { ...reading, writer }, keep)}\nbreak;`)}
default:
${helper(module, "avroRejectIndex")}("union");
}`;
}

function record(module: ModuleWriter, { writer, reader }: Reading<RecordType>): Code {
  const sources = avroSources(writer.fields, reader.fields);
  const slots = avroTargets(sources);
  const steps = writer.fields.flatMap((written, index) => {
    const targets = slots.get(written);
    const skipped = { writer: written.type, reader: written.type, field: written };
    if (!targets) return js`at = ${written.name};\n${read(module, skipped, (value) => js`void ${value};`)}`;
    return targets.flatMap((slot, turn) => {
      const field = reader.fields[slot] ?? written;
      const start = local("start", index);
      const keep: Keep = (value) => js`${local("f", slot)} = ${value};`;
      return [
        targets.length > 1 && (turn === 0 ? js`const ${start} = p;` : js`p = ${start};`),
        js`at = ${field.name};`,
        read(module, { writer: written.type, reader: field.type, field }, keep),
      ];
    });
  });
  const members = reader.fields.map((field, slot): [string, Code] => {
    if (sources[slot]) return [field.name, local("f", slot)];
    const value = defaultOf(field);
    if (value !== undefined) return [field.name, literal(value)];
    const missing = reject(module, "required", "it was not written, and has no default");
    return [field.name, js`((at = ${field.name}), ${missing})`];
  });
  const made = newRecord(module, hintOf("", reader, undefined), members);
  const locals = sources.map((source, slot) => source && local("f", slot));
  const body = join([steps, js`${next(module)} = p;`, js`return ${made};`], "\n");
  return js`let ${join([js`at = ""`, js`n = 0`, ...locals], ", ")};\n${guarded(module, js`at`, body)}`;
}

function collection(module: ModuleWriter, { writer, reader, field }: Reading<CollectionType>): Code {
  const isArray = writer.kind === "array";
  const block = js`${helper(module, "avroReadBlock")}(p, ${literal(isArray && avroIsEmpty(writer.item))})`;
  const keep: Keep = (value) =>
    isArray
      ? js`items[size++] = ${value};`
      : js`${module.runtime("json-read", "setJsonMember")}(items, key, ${value});`;
  const each = [
    !isArray && text(module, (value) => js`const key = ${value};`, "readUtf8Key"),
    read(module, { writer: writer.item, reader: reader.item, field }, keep),
  ];
  return js`let count = ${block}, n = 0${isArray && js`, size = 0`};
const items = ${isArray ? js`new Array(count)` : js`{}`};
for (; count > 0; count = ${block}) {
p = ${next(module)};
${guarded(module, itemStep(writer), js`while (count-- > 0) {\n${each}\n}`)}
}
return items;`;
}

function symbol(module: ModuleWriter, reading: Reading<EnumType>, keep: Keep): Code {
  const { writer, reader } = reading;
  const known = new Set(reader.symbols);
  const symbols = writer.symbols.map((written) => (known.has(written) ? written : (reader.fallback ?? written)));
  const table = module.constant(hintOf("symbolsOf", writer, undefined), literal(symbols));
  let value = js`(${table}[n] ?? ${helper(module, "avroRejectIndex")}("enum"))`;
  const unknown = symbols.filter((name) => !known.has(name));
  if (unknown.length > 0) {
    const lacked = module.constant(hintOf("lackedBy", reader, undefined), js`new Set(${literal(unknown)})`);
    value = js`(${lacked}.has(${table}[n]) ? ${unknownSymbol(module, reading, js`${table}[n]`)} : ${value})`;
  }
  return js`${int(module)}\n${keep(value)}`;
}

function scalar(module: ModuleWriter, reading: Reading, keep: Keep): Code {
  const { writer, reader } = reading;
  const logical = avroLogical(reader);
  const size = reader.kind === "fixed" ? js`, ${reader.size}` : undefined;
  if (logical?.digits) {
    const { precision, scale } = logical.digits;
    return call(module, keep, helper(module, "avroReadDecimal"), js`, ${precision}, ${scale}${size}`);
  }
  if (reader.kind === "bytes" || reader.kind === "fixed")
    return call(module, keep, helper(module, "avroReadBytes"), size);
  if (reader.kind === "string")
    return text(module, logical ? (value): Code => keep(js`${helper(module, "avroAsUuid")}(${value})`) : keep);
  const keepNumber: Keep = (value) => keep(promoted(module, reading, value));
  switch (writer.kind) {
    case "null":
      return keep(js`null`);
    case "boolean":
      return js`if (!(b[p] < 2)) ${helper(module, "avroRejectBoolean")}(p);\n${keep(js`(b[p++] === 1)`)}`;
    case "int":
      return js`${int(module)}\n${keepNumber(js`n`)}`;
    case "long":
      return call(module, keepNumber, shared(module, "readZigzag64"));
    case "float":
      return js`${keep(js`${shared(module, "readFloat")}(p)`)}\np += 4;`;
    default:
      return js`${keep(js`${shared(module, "readDouble")}(p)`)}\np += 8;`;
  }
}
