import { type Code, join, js } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { type EnumType, shortName, type ValueDeclaration } from "../document.js";
import type { EnumElement } from "./model.js";
import { isNullValue } from "./well-known.js";

/** One value for each number: aliases read as the name that was declared first. */
function canonicalValues({ values }: EnumType): Map<number, ValueDeclaration> {
  const first = new Map<number, ValueDeclaration>();
  for (const value of values) if (!first.has(value.number)) first.set(value.number, value);
  return first;
}

function undeclared(module: ModuleWriter, type: EnumType, error: "DecodeError" | "EncodeError", path: Code): Code {
  const fail = module.runtime("proto-errors", "undeclaredProtoEnum");
  return js`${fail}(${module.runtime("errors", error)}, ${path}, ${shortName(type.name)})`;
}

/** The decoded value for the number in the variable `number`. */
export function enumFromNumber(module: ModuleWriter, { type, open }: EnumElement, number: Code): Code {
  const entries = [...canonicalValues(type)].map(([at, { name }]) => js`${at < 0 ? `${at}` : at}: ${name}`);
  const names = module.constant(`${shortName(type.name)}Names`, js`{ ${join(entries, ", ")} }`);
  return js`${names}[${number}] ?? ${open ? js`{ unknown: ${number} }` : undeclared(module, type, "DecodeError", js`""`)}`;
}

/** Each way that JSON may spell a value, with the name that it reads as. */
export function enumSpellings(type: EnumType): [written: string | number | null, name: string][] {
  const canonical = canonicalValues(type);
  const spellings = new Map<string | number | null, string>();
  for (const spell of ["name", "jsonName", "number"] as const) {
    for (const { [spell]: written, name, number } of type.values)
      if (written !== undefined && !spellings.has(written)) spellings.set(written, canonical.get(number)?.name ?? name);
  }
  if (isNullValue(type)) spellings.set(null, "NULL_VALUE");
  return [...spellings];
}

/** Names `(json) => value`. */
export function enumFromJson(module: ModuleWriter, { type, open }: EnumElement): Code {
  return module.function(type, `${open ? "" : "closed"}${shortName(type.name)}FromJson`, (name) => {
    const pairs = enumSpellings(type).map(([written, decoded]) => js`[${written}, ${decoded}]`);
    const spellings = module.constant(`${shortName(type.name)}Spellings`, js`new Map([${join(pairs, ", ")}])`);
    const otherwise = open
      ? js`${module.runtime("proto-json-read", "unknownProtoJsonEnum")}(json)`
      : undeclared(module, type, "DecodeError", js`""`);
    return js`function ${name}(json) {
return ${spellings}.get(json) ?? ${otherwise};
}`;
  });
}

/** Names `(value, path) => number`, or `(value, path) => text` for JSON. */
export function enumEncoder(module: ModuleWriter, { type, open }: EnumElement, as: "Number" | "Text"): Code {
  const written = ({ name, number, jsonName = name }: ValueDeclaration): number | string =>
    as === "Number" ? number : isNullValue(type) ? "null" : JSON.stringify(jsonName);
  return module.function(type, `${open ? "" : "closed"}${shortName(type.name)}${as}`, (name) => {
    const file = as === "Number" ? "proto-write" : "proto-json-write";
    const otherwise = open
      ? js`${module.runtime(file, `unknownProtoEnum${as}`)}(value, path, ${shortName(type.name)})`
      : undeclared(module, type, "EncodeError", js`path`);
    return js`function ${name}(value, path) {
switch (value) {
${type.values.map((value) => js`case ${value.name}: return ${written(value)};`)}
default: return ${otherwise};
}
}`;
  });
}
