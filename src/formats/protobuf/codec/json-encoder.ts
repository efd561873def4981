import { type Code, join, js } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { messageReader } from "./binary-decoder.js";
import { enumEncoder } from "./enums.js";
import type { Field, Message } from "./model.js";
import { withinField } from "./required.js";
import type { Scalar } from "./scalars.js";
import { forEachEntry, forEachItem, ifWritten, takeFields } from "./value-checks.js";
import { jsonForm } from "./well-known.js";

/** Names `(value) => string`. */
export function jsonEncoder(module: ModuleWriter, message: Message): Code {
  return module.function(
    message,
    `encode${message.name}Json`,
    (name) => js`function ${name}(value) {
return ${messageText(module, message)}(value, 0);
}`,
  );
}

/** Names `(value, depth) => string`. */
function messageText(module: ModuleWriter, message: Message): Code {
  return module.function(
    message,
    `${message.name}ToJson`,
    (name) => js`function ${name}(value, depth) {
${takeFields(module, message)}
${messageBody(module, message)}
}`,
  );
}

function messageBody(module: ModuleWriter, message: Message): Code {
  const { fields } = message;
  const wellKnown = (name: string): Code => module.runtime("proto-well-known", name);
  const form = jsonForm(message);
  switch (form) {
    case "Timestamp":
    case "Duration":
      return js`return ${module.runtime("proto-time", `proto${form}Text`)}(f1, f2);`;
    case "FieldMask":
      return js`return ${wellKnown("protoFieldMaskText")}(f1);`;
    case "Any":
      return js`return ${wellKnown("protoAnyText")}(f1, f2, depth, ${unpackers(module, message)});`;
    case "bare":
      return js`let text = "";\n${fields.map((field) => appendField(module, field, js`""`))}\nreturn text;`;
    case "Value": {
      const append = (field: Field): Code =>
        field.name === "number_value"
          ? js`text += ${wellKnown("protoNumberValueText")}(${field.local});`
          : appendField(module, field, js`""`);
      return js`let text = "";
${fields.map((field) => ifWritten(field, append(field)))}
return text || ${wellKnown("emptyProtoValue")}();`;
    }
    default:
      return js`let text = "";
${fields.map((field) => ifWritten(field, appendField(module, field, keyText(field))))}
return text === "" ? "{}" : text + "}";`;
  }
}

function keyText({ jsonKeys: [key] }: Field): Code {
  const quoted = JSON.stringify(key);
  return js`(text === "" ? ${`{${quoted}:`} : ${`,${quoted}:`})`;
}

function unpackers(module: ModuleWriter, { packs = [] }: Message): Code {
  const entries = packs.map(
    (held) =>
      js`[${held.typeName}, [${messageReader(module, held)}, ${messageText(module, held)}, ${jsonForm(held) !== undefined || js`false`}]]`,
  );
  return module.constant("anyToJson", js`new Map([\n${join(entries, ",\n")}\n])`);
}

/** Statements that add `before`, then the field's value, to `text`. */
function appendField(module: ModuleWriter, field: Field, before: Code): Code {
  const { key, cardinality } = field;
  if (key) {
    const quote = module.runtime("proto-json-write", "protoStringText");
    const name = js`(count++ === 0 ? "" : ",") + ${quote}(key, ${field.name}) + ":"`;
    const plainName = js`(count++ === 0 ? '"' : ',"') + name + '":'`;
    return js`text += ${before} + "{";
let count = 0;
${forEachEntry(module, field, key, appendElement(module, field, key.kind === "string" ? name : plainName, js`item`))}
text += "}";`;
  }
  if (cardinality !== "list") return appendElement(module, field, before, field.local);
  return js`text += ${before} + "[";
${forEachItem(module, field, appendElement(module, field, js`(index === 0 ? "" : ",")`, js`item`))}
text += "]";`;
}

function appendElement(module: ModuleWriter, field: Field, before: Code, value: Code): Code {
  const { element, path } = field;
  if (element.is === "scalar") return js`text += ${before} + ${scalarText(module, element.scalar, value, path)};`;
  if (element.is === "enum") return js`text += ${before} + ${enumEncoder(module, element, "Text")}(${value}, ${path});`;
  return withinField(
    module,
    field,
    js`text += ${before} + ${messageText(module, element.message)}(${value}, depth + 1);`,
  );
}

/** An expression that gives the value's JSON when it is added to a string. */
function scalarText(module: ModuleWriter, { kind }: Scalar, value: Code, path: string): Code {
  switch (kind) {
    case "string":
      return js`${module.runtime("proto-json-write", "protoStringText")}(${value}, ${path})`;
    case "bytes":
      return js`${module.runtime("proto-json-write", "protoBytesText")}(${value})`;
    case "float":
    case "double":
      return js`${module.runtime("proto-json-write", "protoFloatText")}(${value})`;
    case "int64":
    case "uint64":
      return js`'"' + ${value} + '"'`;
    default:
      return value;
  }
}
