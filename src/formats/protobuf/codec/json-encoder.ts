import { type Code, join, js, literal } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { messageReader } from "./binary-decoder.js";
import { enumEncoder } from "./enums.js";
import type { Field, Message } from "./model.js";
import { countSet } from "./oneofs.js";
import { withinField } from "./required.js";
import type { Scalar, ScalarKind } from "./scalars.js";
import { forEachEntry, forEachItem, ifWritten, takeFields } from "./value-checks.js";
import { jsonForm } from "./well-known.js";

function stream(module: ModuleWriter, name: string): Code {
  return module.runtime("json-stream", name);
}

/** Names `(value) => string`. */
export function jsonEncoder(module: ModuleWriter, message: Message): Code {
  return module.function(
    message,
    `encode${message.name}Json`,
    (name) => js`function ${name}(value) {
return ${stream(module, "streamJson")}(${messagePrinter(module, message)}, value, 0);
}`,
  );
}

/** Names `(value, depth) => void`. */
function messagePrinter(module: ModuleWriter, message: Message): Code {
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
  const printText = (text: Code): Code => js`${stream(module, "streamText")}(${text});`;
  const form = jsonForm(message);
  switch (form) {
    case "Timestamp":
    case "Duration":
      return js`${module.runtime("proto-time", `streamProto${form}`)}(f1, f2);`;
    case "FieldMask":
      return printText(js`${wellKnown("protoFieldMaskText")}(f1)`);
    case "Any":
      return printText(js`${wellKnown("protoAnyText")}(f1, f2, depth, ${unpackers(module, message)})`);
    case "bare":
      return js`${fields.map((field) => printField(module, field))}`;
    case "Value": {
      const print = (field: Field): Code =>
        field.name === "number_value"
          ? printText(js`${wellKnown("protoNumberValueText")}(${field.local})`)
          : printField(module, field);
      return js`if (${countSet(fields.map(({ local }) => local))} === 0) ${wellKnown("emptyProtoValue")}();
${fields.map((field) => ifWritten(field, print(field)))}`;
    }
    default: {
      const names = literal(fields.map(({ jsonKeys: [key] }) => key));
      const keys =
        fields.length > 0 && module.constant("printed", js`${stream(module, "quotedTokens")}(${names}, ":")`);
      const members = fields.map((field, index) =>
        ifWritten(field, js`${stream(module, "streamKey")}(${keys}[${index}]); ${printField(module, field)}`),
      );
      return around(module, "BRACE", js`${members}`);
    }
  }
}

function around(module: ModuleWriter, pair: "BRACE" | "BRACKET", content: Code): Code {
  const mark = (side: string): Code =>
    js`${stream(module, "streamMark")}(${module.runtime("json-buffer", `${side}_${pair}`)});`;
  return js`${[mark("OPEN"), content, mark("CLOSE")]}`;
}

function unpackers(module: ModuleWriter, { packs = [] }: Message): Code {
  const entries = packs.map(
    (held) =>
      js`[${held.typeName}, [${messageReader(module, held)}, ${messagePrinter(module, held)}, ${jsonForm(held) !== undefined || js`false`}]]`,
  );
  return module.constant("anyToJson", js`new Map([\n${join(entries, ",\n")}\n])`);
}

function printField(module: ModuleWriter, field: Field): Code {
  const { key, cardinality } = field;
  if (!key && cardinality !== "list") return printElement(module, field, field.local);
  const item = printElement(module, field, js`item`);
  if (!key)
    return around(module, "BRACKET", forEachItem(module, field, js`${stream(module, "streamItem")}(); ${item}`));
  const name = js`${module.runtime("proto-json-write", "streamProtoMapKey")}(name, ${field.name});`;
  return around(module, "BRACE", forEachEntry(module, field, key, js`${name} ${item}`));
}

function printElement(module: ModuleWriter, field: Field, value: Code): Code {
  const { element, path } = field;
  if (element.is === "scalar") return printScalar(module, element.scalar, value, path);
  if (element.is === "enum")
    return js`${stream(module, "streamText")}(${enumEncoder(module, element, "Text")}(${value}, ${path}));`;
  return withinField(module, field, js`${messagePrinter(module, element.message)}(${value}, depth + 1);`);
}

const scalarPrinters: Record<ScalarKind, [file: string, name: string]> = {
  int32: ["json-print", "printInteger"],
  uint32: ["json-print", "printInteger"],
  int64: ["proto-json-write", "streamProtoInt64"],
  uint64: ["proto-json-write", "streamProtoInt64"],
  float: ["json-stream", "streamDouble"],
  double: ["json-stream", "streamDouble"],
  bool: ["json-print", "printBoolean"],
  string: ["proto-json-write", "streamProtoString"],
  bytes: ["proto-json-write", "streamProtoBytes"],
};

function printScalar(module: ModuleWriter, { kind }: Scalar, value: Code, path: string): Code {
  return js`${module.runtime(...scalarPrinters[kind])}(${value}${kind === "string" && js`, ${path}`});`;
}
