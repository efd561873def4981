import { Code, js } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { enumEncoder } from "./enums.js";
import { type Element, type Field, type Message, wireType } from "./model.js";
import { withinField } from "./required.js";
import { type Scalar, tagBytes, WIRE } from "./scalars.js";
import { forEachEntry, forEachItem, ifWritten, takeFields } from "./value-checks.js";

/** Names `(value) => Uint8Array`. */
export function binaryEncoder(module: ModuleWriter, message: Message): Code {
  return module.function(
    message,
    `encode${message.name}`,
    (name) => js`function ${name}(value) {
return ${module.runtime("binary-output", "encodeBytes")}(${messageWriter(module, message)}, value);
}`,
  );
}

/** Names `(p, value, depth) => p`. */
export function messageWriter(module: ModuleWriter, message: Message): Code {
  return module.function(
    message,
    `write${message.name}`,
    (name) => js`function ${name}(p, value, depth) {
${[
  takeFields(module, message),
  message.fields.length > 0 && js`const b = ${module.runtime("binary-output", "output")}.written;`,
  message.fields.toSorted((a, b) => a.number - b.number).map((field) => writeField(module, field)),
]}
return p;
}`,
  );
}

function writeField(module: ModuleWriter, field: Field): Code {
  const { number, element, key } = field;
  if (key) {
    const entry = [
      writeTagged(module, field, 1, { is: "scalar", scalar: key }, js`key`),
      writeTagged(module, field, 2, element, js`item`),
    ];
    return forEachEntry(module, field, key, withLength(module, number, js`entry`, js`${entry}`));
  }
  if (field.cardinality !== "list") return ifWritten(field, writeTagged(module, field, number, element, field.local));
  if (!field.packed) return forEachItem(module, field, writeTagged(module, field, number, element, js`item`));
  // A loop in a function of its own has all of the engine's budget for inlining.
  const items = module.function(
    field,
    `write_${field.name}_items`,
    (name) => js`function ${name}(p, ${field.local}) {
${forEachItem(module, field, writeElement(module, field, element, js`item`))}
return p;
}`,
  );
  return ifWritten(field, withLength(module, number, js`start`, js`p = ${items}(p, ${field.local});`));
}

function writeTag(number: number, wire: number): Code {
  return new Code(
    tagBytes(number, wire)
      .map((byte) => `b[p++] = ${byte};`)
      .join(" "),
  );
}

function withLength(module: ModuleWriter, number: number, start: Code, write: Code): Code {
  return js`${writeTag(number, WIRE.length)}
const ${start} = ++p;
${write}
p = ${module.runtime("proto-write", "closeProtoLength")}(${start}, p);`;
}

function writeTagged(module: ModuleWriter, field: Field, number: number, element: Element, value: Code): Code {
  const write = writeElement(module, field, element, value);
  if (element.is !== "message") return js`${writeTag(number, wireType(element))} ${write}`;
  if (!element.delimited) return withLength(module, number, js`start`, write);
  return js`${[writeTag(number, WIRE.startGroup), write, writeTag(number, WIRE.endGroup)]}`;
}

function writeElement(module: ModuleWriter, field: Field, element: Element, value: Code): Code {
  if (element.is === "scalar") return writeScalar(module, element.scalar, value, field.path);
  if (element.is === "message")
    return withinField(module, field, js`p = ${messageWriter(module, element.message)}(p, ${value}, depth + 1);`);
  const number = js`${enumEncoder(module, element, "Number")}(${value}, ${field.path})`;
  return js`p = ${module.runtime("proto-write", "writeProtoInt32")}(p, ${number});`;
}

function writeScalar(module: ModuleWriter, scalar: Scalar, value: Code, path: string): Code {
  if (scalar.kind === "bool") return js`p = ${module.runtime("binary-writer", "writeVarint32")}(p, ${value} ? 1 : 0);`;
  if (scalar.kind === "string")
    return js`p = ${module.runtime("binary-writer", "writeUtf8")}(p, ${value}, 0, ${path});`;
  return js`p = ${module.runtime(...scalarWriter(scalar))}(p, ${value});`;
}

function scalarWriter({ kind, wire, zigzag }: Scalar): [file: string, name: string] {
  if (kind === "bytes") return ["proto-write", "writeProtoBytes"];
  if (kind === "float") return ["binary-writer", "writeFloat"];
  if (kind === "double") return ["binary-writer", "writeDouble"];
  if (wire === WIRE.fixed32) return ["binary-writer", "writeFixed32"];
  if (wire === WIRE.fixed64) return ["proto-write", "writeProtoFixed64"];
  if (zigzag) return ["binary-writer", kind === "int32" ? "writeZigzag32" : "writeZigzag64"];
  if (kind === "int32") return ["proto-write", "writeProtoInt32"];
  return ["binary-writer", kind === "uint32" ? "writeVarint32" : "writeVarint64"];
}
