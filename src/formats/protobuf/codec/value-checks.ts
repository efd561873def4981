// What both encoders check of a value before they write it.
import { type Code, get, js } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { forEachKey } from "../../../emit/record.js";
import { sideTable } from "../../../model/side-table.js";
import type { ProtoValueKind } from "../../../runtime/proto-errors.js";
import { absentValue, type Element, type Field, type Message, oneofsOf } from "./model.js";
import { oneofGuards } from "./oneofs.js";
import type { Scalar } from "./scalars.js";
import { jsonForm } from "./well-known.js";

function isWrong(module: ModuleWriter, kind: ProtoValueKind, value: Code): Code {
  switch (kind) {
    case "int32":
      return js`typeof ${value} !== "number" || (${value} | 0) !== ${value}`;
    case "uint32":
      return js`typeof ${value} !== "number" || ${value} >>> 0 !== ${value}`;
    case "int64":
      return js`typeof ${value} !== "bigint" || BigInt.asIntN(64, ${value}) !== ${value}`;
    case "uint64":
      return js`typeof ${value} !== "bigint" || BigInt.asUintN(64, ${value}) !== ${value}`;
    case "float":
      return js`typeof ${value} !== "number" || Number.isFinite(${value}) !== Number.isFinite(Math.fround(${value}))`;
    case "double":
      return js`typeof ${value} !== "number"`;
    case "bool":
      return js`typeof ${value} !== "boolean"`;
    case "string":
      return js`typeof ${value} !== "string"`;
    case "bytes":
      return js`!${module.runtime("binary-values", "isByteArray")}(${value})`;
    case "list":
      return js`!Array.isArray(${value})`;
    case "object":
      // An array or a Map would otherwise be written as if it were empty.
      return js`typeof ${value} !== "object" || ${value} === null || Symbol.iterator in ${value}`;
  }
}

function checkKind(module: ModuleWriter, kind: ProtoValueKind, value: Code, path: string): Code {
  const refuse = module.runtime("proto-errors", "refuseProtoValue");
  return js`if (${isWrong(module, kind, value)}) ${refuse}(${value}, ${kind}, ${path});`;
}

/** Enums and messages are checked by the functions that write them. */
function checkElement(module: ModuleWriter, element: Element, value: Code, path: string): Code | undefined {
  return element.is === "scalar" ? checkKind(module, element.scalar.kind, value, path) : undefined;
}

/** Both encoders of a message start alike. */
const takings = sideTable<ModuleWriter, Map<Message, Code>>();

/** Checks the variable `value` at `depth`, and takes each field into its local. Items and entries are left to check. */
export function takeFields(module: ModuleWriter, message: Message): Code {
  const known = takings.get(module) ?? new Map<Message, Code>();
  takings.set(module, known);
  const statements = known.get(message) ?? checkMessage(module, message);
  known.set(message, statements);
  return statements;
}

function checkMessage(module: ModuleWriter, message: Message): Code {
  const error = module.runtime("errors", "EncodeError");
  const form = jsonForm(message);
  return js`${[
    checkKind(module, "object", js`value`, ""),
    js`if (depth >= ${module.runtime("errors", "MAX_DEPTH")}) ${module.runtime("proto-errors", "protoTooDeep")}(${error});`,
    message.fields.map((field) => [
      js`const ${field.local} = ${get(js`value`, field.name)};`,
      checkField(module, field),
    ]),
    oneofGuards(module, oneofsOf(message), error),
    (form === "Timestamp" || form === "Duration") && js`${module.runtime("proto-time", `checkProto${form}`)}(f1, f2);`,
  ]}`;
}

function checkField(module: ModuleWriter, { cardinality, element, local, name }: Field): Code | undefined {
  if (cardinality === "list") return checkKind(module, "list", local, name);
  if (cardinality === "map") return checkKind(module, "object", local, name);
  if (element.is !== "scalar") return undefined;
  const check = checkKind(module, element.scalar.kind, local, name);
  return cardinality === "optional" ? js`if (${local} !== undefined) ${check}` : check;
}

/** `write`, unless the field is unset, or has no presence and holds its zero value. */
export function ifWritten(field: Field, write: Code): Code {
  const { cardinality, element, local } = field;
  if (cardinality === "required") return js`{\n${write}\n}`;
  const kind = cardinality === "implicit" && element.is === "scalar" ? element.scalar.kind : undefined;
  const condition =
    cardinality === "map"
      ? js`Object.keys(${local}).length > 0`
      : cardinality === "list" || kind === "bytes"
        ? js`${local}.length > 0`
        : kind === "float" || kind === "double"
          ? js`!Object.is(${local}, 0)`
          : js`${local} !== ${absentValue(field)}`;
  return js`if (${condition}) {\n${write}\n}`;
}

/** Runs `write` with each checked `item` of a list. */
export function forEachItem(module: ModuleWriter, { local, element, path }: Field, write: Code): Code {
  return js`for (let index = 0; index < ${local}.length; index++) {
const item = ${local}[index];
${[checkElement(module, element, js`item`, path), write]}
}`;
}

/** Runs `write` with each checked `item` of a map, its `name`, and the `key` that the name spells. */
export function forEachEntry(module: ModuleWriter, field: Field, { kind }: Scalar, write: Code): Code {
  const { local, element, path, name } = field;
  const type = kind === "bool" ? "boolean" : kind === "int64" || kind === "uint64" ? "bigint" : "number";
  const key =
    kind === "string"
      ? js`const key = name;`
      : js`const key = ${module.runtime("proto-write", "parseProtoKey")}(name, ${type}, ${name});
${checkKind(module, kind, js`key`, name)}`;
  const item = js`const item = ${local}[name];`;
  return forEachKey(js`name`, local, js`${[key, item, checkElement(module, element, js`item`, path), write]}`);
}
