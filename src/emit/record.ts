import { type Code, join, js, local, set } from "./code.js";
import type { ModuleWriter } from "./module.js";

/**
 * An expression for a new plain object. It is no literal: once V8 has seen a literal's objects outlive a collection, as
 * one batch of events does, it makes all later ones in the old generation, and decoding takes three times as long for good.
 */
export function newRecord(
  module: ModuleWriter,
  hint: string,
  members: readonly (readonly [name: string, value: Code])[],
): Code {
  if (members.length === 0) return js`{}`;
  const parameters = members.map((_, index) => local("v", index));
  const body = members.map(([name], index) => set(js`this`, name, local("v", index)));
  const plain = module.runtime("binary-values", "plainConstructor");
  const make = module.constant(hint, js`${plain}(function (${join(parameters, ", ")}) {\n${body}\n})`);
  const values = members.map(([, value]) => value);
  return js`new ${make}(${join(values, ", ")})`;
}

/** An expression for an empty array. It is a literal only for numbers, which a literal learns to hold unboxed. */
export function newList(module: ModuleWriter, holdsNumbers: boolean): Code {
  return holdsNumbers ? js`[]` : js`${module.runtime("binary-values", "newList")}()`;
}

/** Runs `body` for each own `key`. Written just so, V8 reads each value by its place, and drops the test. */
export function forEachKey(key: Code, object: Code, body: Code): Code {
  return js`for (const ${key} in ${object}) {
if (!Object.prototype.hasOwnProperty.call(${object}, ${key})) continue;
${body}
}`;
}
