import { type Code, get, join, js, key } from "../../../emit/code.js";
import { decodeWhole, enterStep, reportUndeclared } from "../../../emit/json-plan-writer.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { newList } from "../../../emit/record.js";
import { messageWriter } from "./binary-encoder.js";
import { enumFromJson } from "./enums.js";
import { absentValue, type Element, type Field, type Message, oneofsOf } from "./model.js";
import { oneofGuards } from "./oneofs.js";
import type { Scalar } from "./scalars.js";
import { isNullValue, jsonForm } from "./well-known.js";

/** Names `(json) => value`. */
export function jsonDecoder(module: ModuleWriter, message: Message): Code {
  return module.function(
    message,
    `decode${message.name}Json`,
    (name) => js`function ${name}(json) {
return ${decodeWhole(module, messageFromJson(module, message))};
}`,
  );
}

/** Names `(json, depth) => value`. */
export function messageFromJson(module: ModuleWriter, message: Message): Code {
  const form = jsonForm(message);
  if (form === "Timestamp" || form === "Duration") return module.runtime("proto-time", `protoJson${form}`);
  if (form === "FieldMask") return module.runtime("proto-well-known", "protoJsonFieldMask");
  return module.function(message, `${message.name}FromJson`, (name) => {
    const body = form ? wellKnownBody(module, message) : objectBody(module, message);
    return js`function ${name}(json, depth) {\n${body}\n}`;
  });
}

function objectBody(module: ModuleWriter, message: Message): Code {
  const { fields } = message;
  const known = fields.flatMap(({ jsonKeys }) => jsonKeys);
  const check = js`${module.runtime("proto-json-read", "protoJsonObject")}(json, depth);\n${reportUndeclared(module, known)}`;
  if (fields.length === 0) return js`${check}\nreturn {};`;
  const locals = fields.map(({ local }) => local);
  const members = fields.map((field) => js`${key(field.name)}: ${field.local}`);
  return js`${check}
let at, ${join(locals, ", ")};
try {
${fields.map((field) => readMember(module, field))}
} catch (error) {
throw ${module.runtime("errors", "within")}(error, at);
}
${[oneofGuards(module, oneofsOf(message), module.runtime("errors", "DecodeError")), js`return { ${join(members, ", ")} };`]}`;
}

/** JSON's `null` is a value of these types. For any other, it says that the field is not set. */
function takesNull({ cardinality, element }: Field): boolean {
  if (cardinality === "list" || cardinality === "map" || element.is === "scalar") return false;
  return element.is === "enum" ? isNullValue(element.type) : jsonForm(element.message) === "Value";
}

function readMember(module: ModuleWriter, field: Field): Code {
  const { local, jsonKeys, cardinality, name } = field;
  const spellings = jsonKeys.map((jsonKey) => get(js`json`, jsonKey));
  const written =
    spellings.length === 1
      ? js`${spellings}`
      : js`${module.runtime("proto-json-read", "eitherProtoName")}(${join(spellings, ", ")})`;
  const absent =
    cardinality === "required" ? js`${module.runtime("proto-errors", "missingProtoField")}("")` : absentValue(field);
  const unset = takesNull(field) ? js`=== undefined` : js`== null`;
  const { element } = field;
  const holdsKeys = element.is === "message" && [undefined, "Any"].includes(jsonForm(element.message));
  const step = holdsKeys && enterStep(module, `.${name}${field.key ? "{}" : cardinality === "list" ? "[]" : ""}`);
  return js`at = ${name}; ${step}${local} = (${local} = ${written}) ${unset} ? ${absent} : ${fieldValue(module, field, local)};`;
}

export function fieldValue(module: ModuleWriter, field: Field, json: Code, depth = js`depth`): Code {
  if (field.cardinality !== "list" && !field.key) return elementValue(module, field.element, json);
  const read = module.function(field, `${field.name}FromJson`, (name) => {
    const item = elementValue(module, field.element, js`item`);
    const helper = (helperName: string): Code => module.runtime("proto-json-read", helperName);
    const holdsNumbers = field.element.is === "scalar" && /32|float|double/.test(field.element.scalar.kind);
    const [written, empty, step, fill] = field.key
      ? [
          js`Object.entries(${helper("protoJsonObject")}(json, depth))`,
          js`{}`,
          "{}",
          js`for (const [key, item] of written) ${module.runtime("json-read", "setJsonMember")}(read, ${keyValue(module, field.key)}, ${item});`,
        ]
      : [
          js`${helper("protoJsonList")}(json)`,
          newList(module, holdsNumbers),
          "[]",
          js`for (const item of written) read.push(${item});`,
        ];
    return js`function ${name}(json, depth) {
const written = ${written}, read = ${empty};
try {
${fill}
} catch (error) {
throw ${module.runtime("errors", "within")}(error, ${step});
}
return read;
}`;
  });
  return js`${read}(${json}, ${depth})`;
}

function keyValue(module: ModuleWriter, scalar: Scalar): Code {
  const read =
    scalar.kind === "bool" ? module.runtime("proto-json-read", "protoJsonBoolKey") : scalarFromJson(module, scalar);
  return scalar.kind === "string" ? js`${read}(key)` : js`String(${read}(key))`;
}

/** Names `(json) => value`. */
export function scalarFromJson(module: ModuleWriter, { kind }: Scalar): Code {
  return module.runtime("proto-json-read", `protoJson${kind.charAt(0).toUpperCase()}${kind.slice(1)}`);
}

function elementValue(module: ModuleWriter, element: Element, json: Code): Code {
  if (element.is === "message") return js`${messageFromJson(module, element.message)}(${json}, depth + 1)`;
  return js`${element.is === "enum" ? enumFromJson(module, element) : scalarFromJson(module, element.scalar)}(${json})`;
}

/** Which member of a `Value` each kind of JSON goes to, in the order that they are tried. */
const VALUE_KINDS = new Map([
  ["null_value", js`json === null`],
  ["string_value", js`typeof json === "string"`],
  ["bool_value", js`typeof json === "boolean"`],
  ["list_value", js`Array.isArray(json)`],
  ["struct_value", js`typeof json === "object"`],
]);

function wellKnownBody(module: ModuleWriter, message: Message): Code {
  const { fields, packs } = message;
  if (packs) {
    const entries = packs.map(
      (held) =>
        js`[${held.typeName}, [${messageFromJson(module, held)}, ${messageWriter(module, held)}, ${jsonForm(held) !== undefined || js`false`}]]`,
    );
    const packers = module.constant("anyFromJson", js`new Map([\n${join(entries, ",\n")}\n])`);
    return js`return ${module.runtime("proto-well-known", "protoJsonAny")}(json, depth, ${packers});`;
  }
  const only = (field: Field): Code => js`return { ${key(field.name)}: ${fieldValue(module, field, js`json`)} };`;
  const tooDeep = js`${module.runtime("proto-errors", "protoTooDeep")}(${module.runtime("errors", "DecodeError")})`;
  return js`${[
    js`if (depth >= ${module.runtime("errors", "MAX_DEPTH")}) ${tooDeep};`,
    [...VALUE_KINDS].map(([name, test]) =>
      fields.filter((field) => field.name === name).map((field) => js`if (${test}) ${only(field)}`),
    ),
    fields.filter(({ name }) => !VALUE_KINDS.has(name)).map(only),
  ]}`;
}
