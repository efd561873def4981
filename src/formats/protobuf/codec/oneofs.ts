import { type Code, join, js } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import type { Field } from "./model.js";

/** How many of the values are set. */
export function countSet(values: readonly Code[]): Code {
  return join(
    values.map((value) => js`(${value} !== undefined)`),
    " + ",
  );
}

/** Statements that throw `error` if the locals hold two members of one oneof. */
export function oneofGuards(module: ModuleWriter, oneofs: Map<string, Field[]>, error: Code): Code[] {
  return [...oneofs].map(([oneof, members]) => {
    const values = members.map(({ name, local }) => js`[${name}, ${local}]`);
    const clash = module.runtime("proto-errors", "protoOneofClash");
    return js`if (${countSet(members.map(({ local }) => local))} > 1) ${clash}(${error}, ${oneof}, [${join(values, ", ")}]);`;
  });
}
