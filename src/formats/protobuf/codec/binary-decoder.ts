import { type Code, join, js, key, local } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { newRecord } from "../../../emit/record.js";
import { enumFromNumber } from "./enums.js";
import { absentValue, type Element, type Field, isPackable, type Message, oneofsOf, wireType } from "./model.js";
import { checkRequired } from "./required.js";
import { type Scalar, tagBytes, WIRE } from "./scalars.js";

/** Names `(bytes) => value`. */
export function binaryDecoder(module: ModuleWriter, message: Message): Code {
  return module.function(message, `decode${message.name}`, (name) => {
    const open = module.runtime("binary-reader", "openInput");
    const value = js`${messageReader(module, message)}(0, ${open}(bytes), 0)`;
    return js`function ${name}(bytes) {
return ${checkRequired(module, message, value)};
}`;
  });
}

/** Names `(p, end, depth, earlier) => value`, where `earlier` is what the pieces before this one gave. */
export function messageReader(module: ModuleWriter, message: Message): Code {
  return module.function(message, `read${message.name}`, (name) => {
    const { fields } = message;
    const choices = choicesOf(message);
    const locals = fields.map((field) => js`${key(field.name)}: ${field.local}`);
    const held = fields.map((field) => [field.name, heldValue(field, choices.get(field))] as const);
    const merges = message.merges && fields.length > 0;
    const tooDeep = js`${module.runtime("proto-errors", "protoTooDeep")}(${module.runtime("errors", "DecodeError")})`;
    return js`function ${name}(p, end, depth${merges && js`, earlier`}) {
${[
  js`if (depth >= ${module.runtime("errors", "MAX_DEPTH")}) ${tooDeep};`,
  declarations(fields),
  [...new Set(choices.values())].map((choice) => js`let ${choice} = 0;`),
  merges && js`if (earlier !== undefined) ({ ${join(locals, ", ")} } = earlier);`,
  fieldLoop(module, fields, choices),
]}
return ${newRecord(module, message.name, held)};
}`;
  });
}

/** For each member of a oneof, the variable that has the number of the member that was read last, or 0. */
function choicesOf(message: Message): Map<Field, Code> {
  const choices = new Map<Field, Code>();
  for (const [index, members] of [...oneofsOf(message).values()].entries()) {
    const choice = local("choice", index);
    for (const member of members) choices.set(member, choice);
  }
  return choices;
}

/** A field's value so far. Reading another member of its oneof unsets it. */
function heldValue(field: Field, choice: Code | undefined): Code {
  if (field.cardinality === "list") return js`${field.local} ?? []`;
  return choice ? js`${choice} && ${choice} !== ${field.number} ? undefined : ${field.local}` : field.local;
}

function declarations(fields: readonly Field[]): Code {
  const starts = fields.map((field) => {
    const absent = absentValue(field);
    return absent.text === "undefined" || field.cardinality === "list" ? field.local : js`${field.local} = ${absent}`;
  });
  return js`let ${join([...starts, js`tag = 0`], ", ")};`;
}

function fieldLoop(module: ModuleWriter, fields: readonly Field[], choices: Map<Field, Code>): Code {
  const input = module.runtime("binary-reader", "input");
  const paths = fields.filter(({ path }) => path !== "").map(({ number, path }) => js`${number}: ${path}`);
  const ordered = fields.toSorted((a, b) => a.number - b.number);
  const loop = js`const b = ${input}.bytes;
while (p < end) {
if ((tag = b[p++]) > 127) { tag = ${module.runtime("proto-read", "readProtoTag")}(p - 1); p = ${input}.next; }
switch (tag >>> 3) {
${ordered.map((field, index) => fieldCase(module, field, choices.get(field), ordered[index + 1]))}
default:
p = ${module.runtime("proto-read", "skipProtoField")}(p, end, tag, depth);
continue;
}
${module.runtime("proto-read", "wrongWireType")}();
}
if (p > end) ${module.runtime("binary-reader", "truncatedBytes")}();`;
  if (paths.length === 0) return loop;
  return js`try {
${loop}
} catch (error) {
throw ${module.runtime("proto-read", "withinProtoField")}(error, tag, { ${join(paths, ", ")} });
}`;
}

function wireOf({ cardinality, element }: Field): number {
  return cardinality === "map" ? WIRE.length : wireType(element);
}

/** Writers put fields in order, so a case falls through to the `next` if that one's tag follows. */
function goOn(next: Field | undefined): Code {
  const tag = next && next.number * 8 + (next.packed ? WIRE.length : wireOf(next));
  return tag && tag < 128 ? js`if (b[p] === ${tag} && p < end) tag = b[p++]; else continue;` : js`continue;`;
}

/** Each case reads its field and goes on, or breaks if the wire type is not the field's. */
function fieldCase(module: ModuleWriter, field: Field, choice: Code | undefined, next: Field | undefined): Code {
  const { number, local, element, cardinality } = field;
  const body = field.key
    ? readEntry(module, field, field.key)
    : cardinality === "list"
      ? readItem(module, field)
      : readElement(module, element, local, heldValue(field, choice));
  const packable = cardinality === "list" && isPackable(element);
  return js`case ${number}: {
${[
  packable && js`if (tag === ${number * 8 + WIRE.length}) {\n${readPacked(module, field)}\ncontinue;\n}`,
  js`if (tag !== ${number * 8 + wireOf(field)}) break;`,
  body,
  choice && js`${choice} = ${number};`,
]}
${goOn(next)}
}`;
}

function readItem(module: ModuleWriter, field: Field): Code {
  const { local, element, number } = field;
  const item = element.is === "message" ? checkRequired(module, element.message, js`item`) : js`item`;
  const read = js`let item;\n${readElement(module, element, js`item`)}`;
  if (wireType(element) !== WIRE.length) return js`${read}\n(${local} ??= []).push(${item});`;
  // An array that grows by `push` starts with room for 17 items, which is most of what a small message allocates.
  const tagSize = tagBytes(number, WIRE.length).length;
  return js`const items = new Array(${module.runtime("proto-read", "countProtoRun")}(p, end, tag, ${tagSize}));
for (let index = 0; ; p += ${tagSize}) {
${read}
items[index] = ${item};
if (++index === items.length) break;
}
${keepItems(module, field)}`;
}

function keepItems(module: ModuleWriter, { local }: Field): Code {
  return js`${local} = ${local} === undefined ? items : ${module.runtime("proto-read", "appendProtoItems")}(${local}, items);`;
}

function readPacked(module: ModuleWriter, field: Field): Code {
  const { element } = field;
  const [subject, hint] = element.is === "scalar" ? [element.scalar, element.scalar.kind] : [element, "enum"];
  const read = module.function(subject, `readPacked_${hint}`, (name) => {
    const wire = wireType(element);
    const count =
      wire === WIRE.varint
        ? js`${module.runtime("proto-read", "countProtoVarints")}(p, end)`
        : js`(end - p) >>> ${wire === WIRE.fixed32 ? 2 : 3}`;
    return js`function ${name}(p, end) {
const b = ${module.runtime("binary-reader", "input")}.bytes, count = ${count}, items = new Array(count);
p |= 0;
for (let index = 0; index < count; index++) {
let item;
${readPackedItem(module, element)}
items[index] = item;
}
if (p !== end) ${module.runtime("binary-reader", "truncatedBytes")}();
return items;
}`;
  });
  return js`p = ${module.runtime("proto-read", "readProtoExtent")}(p, end);
const items = ${read}(${module.runtime("binary-reader", "input")}.next, p);
${keepItems(module, field)}`;
}

/** Each item waits for the position after the one before, so here it pays to find that sooner than `readElement` does. */
function readPackedItem(module: ModuleWriter, element: Element): Code {
  const scalar = element.is === "scalar" && element.scalar.wire === WIRE.varint ? element.scalar : undefined;
  if (!scalar || scalar.kind === "bool") return readElement(module, element, js`item`);
  const input = module.runtime("binary-reader", "input");
  const read = js`item = ${module.runtime("binary-reader", "readVarint")}(p); p = ${input}.next;`;
  if (scalar.kind === "int64" || scalar.kind === "uint64")
    return js`${read}\nitem = ${module.runtime("binary-reader", `${scalar.zigzag ? "zigzag64" : scalar.kind}Of`)}(item, ${input}.high);`;
  const short = js`if ((item = b[p]) < 128) p++;
else if (b[p + 1] < 128) { item += (b[p + 1] - 1) << 7; p += 2; }
else { ${read} }`;
  return js`${[short, fromBits(scalar, js`item`)]}`;
}

function readEntry(module: ModuleWriter, field: Field, keyType: Scalar): Code {
  return js`const stop = ${module.runtime("proto-read", "readProtoExtent")}(p, end);
${entryReader(module, field, keyType)}(${module.runtime("binary-reader", "input")}.next, stop, depth, ${field.local});
p = stop;`;
}

const MAP_KEY = js`key`;

/** Names `(p, end, depth, map) => void`. An entry is a message whose key is field 1 and whose value is field 2. */
function entryReader(module: ModuleWriter, field: Field, scalar: Scalar): Code {
  return module.function(field, `read_${field.name}_entry`, (name) => {
    const { element } = field;
    const part = { ...field, path: "", cardinality: "implicit", key: undefined } as const;
    const parts: Field[] = [
      { ...part, number: 1, local: MAP_KEY, element: { is: "scalar", scalar } },
      { ...part, number: 2, local: js`value` },
    ];
    const value =
      element.is === "message"
        ? checkRequired(
            module,
            element.message,
            js`value ?? ${messageReader(module, element.message)}(p, p, depth + 1)`,
          )
        : js`value`;
    return js`function ${name}(p, end, depth, map) {
${declarations(parts)}
${fieldLoop(module, parts, new Map())}
${module.runtime("json-read", "setJsonMember")}(map, ${scalar.kind === "string" ? js`key` : js`String(key)`}, ${value});
}`;
  });
}

/** Statements that read one value into `target` and move `p` past it. */
function readElement(module: ModuleWriter, element: Element, target: Code, earlier?: Code): Code {
  if (element.is === "scalar") return readScalar(module, element.scalar, target);
  if (element.is === "enum")
    return js`${readBits(module, target)}\n${target} = ${enumFromNumber(module, element, target)};`;
  const input = module.runtime("binary-reader", "input");
  const read = (start: Code): Code =>
    js`${target} = ${messageReader(module, element.message)}(${start}, stop, depth + 1${earlier && js`, ${earlier}`});`;
  if (element.delimited)
    return js`const stop = ${module.runtime("proto-read", "findProtoGroupEnd")}(p, end, tag, depth), after = ${input}.next;
${read(js`p`)}
p = after;`;
  return js`const stop = ${module.runtime("proto-read", "readProtoExtent")}(p, end);
${read(js`${input}.next`)}
p = stop;`;
}

/** The lower 32 bits of a varint, signed. */
function readBits(module: ModuleWriter, target: Code): Code {
  const read = module.runtime("binary-reader", "readVarint");
  return js`if ((${target} = b[p++]) > 127) { ${target} = ${read}(p - 1); p = ${module.runtime("binary-reader", "input")}.next; }`;
}

function readScalar(module: ModuleWriter, scalar: Scalar, target: Code): Code {
  const { kind, wire, zigzag } = scalar;
  const shared = (name: string): Code => module.runtime("binary-reader", name);
  const own = (name: string): Code => module.runtime("proto-read", name);
  const thenNext = (call: Code): Code => js`${target} = ${call}; p = ${shared("input")}.next;`;
  if (wire === WIRE.fixed32) {
    const read = kind === "float" ? shared("readFloat") : own("readProtoFixed32");
    return js`${target} = ${read}(p)${kind === "uint32" && js` >>> 0`}; p += 4;`;
  }
  if (kind === "double") return js`${target} = ${shared("readDouble")}(p); p += 8;`;
  if (wire === WIRE.fixed64)
    return js`${target} = ${own("readProtoFixed64")}(p, ${kind === "int64" || js`false`}); p += 8;`;
  switch (kind) {
    case "string":
    case "bytes": {
      const text = target === MAP_KEY ? "readUtf8Key" : "readUtf8";
      const read = kind === "string" ? module.runtime("binary-text", text) : shared("copyBytes");
      return js`p = ${own("readProtoExtent")}(p, end); ${target} = ${read}(${shared("input")}.next, p);`;
    }
    case "bool":
      return js`if (b[p] < 2) ${target} = b[p++] === 1;\nelse { ${thenNext(js`${own("readProtoBool")}(p)`)} }`;
    case "int64":
      return thenNext(js`${shared(zigzag ? "readZigzag64" : "readInt64")}(p)`);
    case "uint64":
      return thenNext(js`${shared("readUint64")}(p)`);
    default:
      return js`${[readBits(module, target), fromBits(scalar, target)]}`;
  }
}

function fromBits({ kind, zigzag }: Scalar, bits: Code): Code | undefined {
  if (zigzag) return js`${bits} = (${bits} >>> 1) ^ -(${bits} & 1);`;
  return kind === "uint32" ? js`${bits} >>>= 0;` : undefined;
}
