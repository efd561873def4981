import { type Code, get, join, js, key } from "../../../emit/code.js";
import type { JsonPlan, MemberPlan } from "../../../emit/json-plan.js";
import { textDecoder } from "../../../emit/json-scan.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { sideTable } from "../../../model/side-table.js";
import { enumSpellings } from "./enums.js";
import { fieldValue, messageFromJson, scalarFromJson } from "./json-decoder.js";
import { absentValue, type Element, type Field, type Message, oneofsOf } from "./model.js";
import { countSet } from "./oneofs.js";
import type { Scalar } from "./scalars.js";
import { jsonForm } from "./well-known.js";

const decoders = sideTable<Code, Code>();

/** Names `(text) => value`. `fromParsed` names the full decoder. */
export function jsonTextDecoder(module: ModuleWriter, message: Message, fromParsed: Code): Code {
  const decoder = decoders.get(fromParsed) ?? textDecoder(module, message.name, jsonPlan(module, message), fromParsed);
  decoders.set(fromParsed, decoder);
  return decoder;
}

/** The usual ProtoJSON text of a message. Unknown enum values, `null` and rare spellings are left to the full decoder. */
export function jsonPlan(module: ModuleWriter, root: Message): JsonPlan {
  const plans = new Map<Message, JsonPlan>();

  function messagePlan(message: Message): JsonPlan {
    const plan = plans.get(message) ?? wellKnownPlan(message) ?? recordPlan(message);
    plans.set(message, plan);
    return plan;
  }

  function wellKnownPlan(message: Message): JsonPlan | undefined {
    const form = jsonForm(message);
    if (!form) return undefined;
    const [field] = message.fields;
    if (form === "bare" && field?.element.is === "scalar") {
      const { convert = (value: Code): Code => value, ...plan } = scalarPlan(module, field.element.scalar);
      return { ...plan, convert: (value) => js`{ ${key(field.name)}: ${convert(value)} }` };
    }
    const isText = form === "Timestamp" || form === "Duration" || form === "FieldMask";
    return { kind: isText ? "string" : "any", convert: (json) => js`${messageFromJson(module, message)}(${json}, 1)` };
  }

  function recordPlan(message: Message): JsonPlan {
    const oneofs = [...oneofsOf(message).values()];
    const accepts = (value: Code): Code =>
      join(
        oneofs.map((members) => js`${countSet(members.map(({ name }) => get(value, name)))} < 2`),
        " && ",
      );
    return {
      kind: "record",
      name: message.name,
      members: () => message.fields.map(memberPlan),
      unknown: "report",
      accepts: oneofs.length > 0 ? accepts : undefined,
    };
  }

  function memberPlan(field: Field): MemberPlan {
    const absent = field.cardinality === "required" ? "give-up" : absentValue(field);
    return { name: field.name, keys: field.jsonKeys, plan: fieldPlan(field), absent };
  }

  function fieldPlan(field: Field): JsonPlan {
    if (field.cardinality === "list") return { kind: "list", item: elementPlan(field.element) };
    if (!field.key) return elementPlan(field.element);
    if (field.key.kind !== "string") return { kind: "any", convert: (json) => fieldValue(module, field, json, js`1`) };
    return { kind: "map", value: elementPlan(field.element) };
  }

  function elementPlan(element: Element): JsonPlan {
    if (element.is === "message") return messagePlan(element.message);
    if (element.is === "scalar") return scalarPlan(module, element.scalar);
    return { kind: "constants", values: enumSpellings(element.type).map(([written, name]) => [written, js`${name}`]) };
  }

  return messagePlan(root);
}

function scalarPlan(module: ModuleWriter, scalar: Scalar): JsonPlan {
  const convert = (json: Code): Code => js`${scalarFromJson(module, scalar)}(${json})`;
  switch (scalar.kind) {
    case "int32":
      return {
        kind: "integer",
        accepts: (value) => js`(${value} | 0) === ${value}`,
        convert: (value) => js`(${value} | 0)`,
      };
    case "uint32":
      return {
        kind: "integer",
        accepts: (value) => js`${value} >>> 0 === ${value}`,
        convert: (value) => js`(${value} >>> 0)`,
      };
    case "int64":
      return { kind: "bigint", quotable: true, accepts: (value) => js`BigInt.asIntN(64, ${value}) === ${value}` };
    case "uint64":
      return { kind: "bigint", quotable: true, accepts: (value) => js`BigInt.asUintN(64, ${value}) === ${value}` };
    case "double":
      return { kind: "number" };
    case "float":
      return { kind: "number", convert };
    case "bool":
      return { kind: "boolean" };
    case "string":
      return { kind: "string" };
    case "bytes":
      return { kind: "string", convert };
  }
}
