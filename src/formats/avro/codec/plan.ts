import { type Code, join, js, literal } from "../../../emit/code.js";
import type { JsonPlan, MemberPlan } from "../../../emit/json-plan.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { avroLogical, avroShortName } from "../../../runtime/avro-types.js";
import { namesBranchInJson } from "../json-form.js";
import { branchesOf, type RecordType, type Type } from "../schema.js";
import { decimalScales, fromJson, membersOf } from "./read-json.js";
import { type Reading, resolve, subjectOf } from "./resolve.js";

/** How the usual JSON text of `writer` is read. What is rare goes to the decoder of parsed JSON. */
export function jsonPlan(module: ModuleWriter, root: Reading): JsonPlan {
  const records = new Map<object, JsonPlan>();
  const branchRecords = new Map<object, JsonPlan>();

  // Where a decimal has no point, a branch's name tells that its digits may be bytes, so such rows are left whole.
  const heedsNames = decimalScales(root).includes(0);

  function plan(reading: Reading, isBranch = false): JsonPlan {
    const made = usualPlan(reading, isBranch);
    if (made.kind !== "any") return made;
    const accepts = (value: Code): Code =>
      join(
        [
          heedsNames && js`(typeof ${value} !== "object" || ${value} === null)`,
          // Giving up is quicker than the error that a decimal's bytes would cause.
          branchesOf(reading.writer).some((type) => avroLogical(type)?.digits) &&
            js`${module.runtime("avro-json-decimal", "avroIsPrintable")}(${value})`,
        ],
        " && ",
      );
    return accepts(js`value`).text === "" ? made : { ...made, accepts };
  }

  function usualPlan(reading: Reading, isBranch: boolean): JsonPlan {
    const convert = (value: Code): Code => fromJson(module, reading, value, js`0`);
    const { writer } = reading;
    if (writer.kind === "union") {
      if (namesBranchInJson(writer) || writer.branches.some(({ kind }) => kind === "map"))
        return { kind: "any", convert };
      const branches = writer.branches.map((branch) => plan({ ...reading, writer: branch }, true));
      return branches.some(({ kind }) => kind === "any") ? { kind: "any", convert } : { kind: "choice", branches };
    }
    const types = resolve(reading);
    return (types && !types.tag && direct(types, isBranch)) || { kind: tokenOf(writer), convert };
  }

  function direct(types: Reading, isBranch: boolean): JsonPlan | undefined {
    const { writer, reader, field } = types;
    if (reader.kind === "record") return record(types as Reading<RecordType>, isBranch);
    if ("item" in writer && "item" in reader) {
      const item = plan({ writer: writer.item, reader: reader.item, field });
      return reader.kind === "array" ? { kind: "list", item } : { kind: "map", value: item };
    }
    if (reader.kind === "enum" && reader.symbols.length > 0)
      return { kind: "constants", values: reader.symbols.map((symbol) => [symbol, js`${symbol}`]) };
    if (writer.kind !== reader.kind) return undefined;
    if (reader.kind === "long")
      return { kind: "bigint", accepts: (value) => js`BigInt.asIntN(64, ${value}) === ${value}` };
    const isBare = ["null", "boolean", "double", "string"].includes(reader.kind) && !avroLogical(reader);
    return isBare ? { kind: tokenOf(reader) } : undefined;
  }

  function record(reading: Reading<RecordType>, isBranch: boolean): JsonPlan | undefined {
    const known = isBranch ? branchRecords : records;
    const subject = subjectOf(reading);
    if (known.has(subject)) return known.get(subject);
    const all = membersOf(reading);
    const keys = all.flatMap((member) => member.keys);
    if (new Set(keys).size < keys.length) return undefined;
    const members = (): MemberPlan[] =>
      all.map((member) => ({
        name: member.field.name,
        keys: member.keys,
        plan: plan(member),
        absent: member.absent === undefined ? "give-up" : literal(member.absent),
      }));
    // In a union, an unknown key may be the name of the branch.
    const unknown = isBranch ? "give-up" : "report";
    known.set(subject, { kind: "record", name: avroShortName(reading.reader.name), members, unknown });
    return known.get(subject);
  }

  return plan(root);
}

function tokenOf(type: Type): "null" | "boolean" | "integer" | "bigint" | "number" | "string" | "any" {
  if (avroLogical(type)?.digits) return "any";
  switch (type.kind) {
    case "null":
    case "boolean":
    case "string":
      return type.kind;
    case "int":
      return "integer";
    case "long":
      return "bigint";
    case "float":
    case "double":
      return "number";
    case "bytes":
    case "fixed":
    case "enum":
      return "string";
    default:
      return "any";
  }
}
