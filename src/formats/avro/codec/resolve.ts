import { type Code, js, key } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import {
  avroBranchFor,
  avroBranchName,
  avroIsTagged,
  avroReadable,
  avroShortName,
} from "../../../runtime/avro-types.js";
import { type CodecErrorCode, MAX_DEPTH } from "../../../runtime/errors.js";
import { type EnumType, type Field, isNamed, isOpen, label, type Type } from "../schema.js";

/** A written type, the type that reads it, and the reader's nearest field, whose annotations apply. */
export interface Reading<Writer = Type, Reader = Writer> {
  readonly writer: Writer;
  readonly reader: Reader;
  readonly field?: Field;
}

export interface Resolved extends Reading {
  /** Makes a value of the branch a value of the reader's union. */
  readonly tag?: (value: Code) => Code;
}

/** The type, or the branch of it, that reads a written type which is no union. */
export function resolve({ writer, reader, field }: Reading): Resolved | undefined {
  const branch = reader.kind === "union" ? avroBranchFor(writer, reader.branches) : reader;
  if (!branch || !avroReadable(writer, branch)) return undefined;
  if (reader.kind !== "union" || branch.kind === "null" || !avroIsTagged(reader))
    return { writer, reader: branch, field };
  return { writer, reader: branch, field, tag: (value) => js`{ ${key(avroBranchName(branch))}: ${value} }` };
}

export function unresolved(module: ModuleWriter, { writer, reader }: Reading): Code {
  return reject(module, "type", `the written ${label(writer)} is not ${label(reader)}`);
}

export function reject(module: ModuleWriter, code: CodecErrorCode, reason: string): Code {
  return js`${module.runtime("avro-read", "avroReject")}(${code}, ${reason})`;
}

/** What a symbol that the reader does not know reads as. */
export function unknownSymbol(module: ModuleWriter, { reader, field }: Reading<EnumType>, symbol: Code): Code {
  if (reader.fallback !== undefined) return js`${reader.fallback}`;
  if (isOpen(reader, field)) return js`{ unknown: ${symbol} }`;
  return reject(module, "enum", `expected a symbol of ${reader.name}`);
}

/** A written number as the reader's type. */
export function promoted(module: ModuleWriter, { writer, reader }: Reading, value: Code): Code {
  if (writer.kind === "int" && reader.kind === "long") return js`BigInt(${value})`;
  const mayRound = writer.kind === "long" ? reader.kind !== "long" : writer.kind === "int" && reader.kind === "float";
  return mayRound ? js`${module.runtime("avro-read", "avroPromote")}(${value}, ${reader.kind})` : value;
}

const subjects = new WeakMap<object, WeakMap<object, object>>();

/** One object for each pair of types. Other than a named one, a type stands in one field, so that needs no key. */
export function subjectOf({ writer, reader }: Reading): object {
  const readers = subjects.get(writer) ?? new WeakMap();
  subjects.set(writer, readers);
  const subject = readers.get(reader) ?? {};
  readers.set(reader, subject);
  return subject;
}

/** A function's name, such as `readLine`, or `readLines` for the array in the field `lines`. */
export function hintOf(verb: string, type: Type, field: Field | undefined): string {
  const noun = isNamed(type) ? avroShortName(type.name) : `${field?.name ?? ""}_${type.kind}`;
  return verb + noun.replace(/(?:^|_)+(.)/g, (_, letter: string) => letter.toUpperCase());
}

/** The first statement of a function that reads or writes a record, an array or a map. */
export function depthCheck(fail: Code): Code {
  return js`if (depth++ >= ${MAX_DEPTH}) ${fail}();`;
}

/** Statements whose errors gain `step` at the front of their path. */
export function guarded(module: ModuleWriter, step: Code | string, statements: Code): Code {
  return js`try {
${statements}
} catch (error) {
throw ${module.runtime("errors", "within")}(error, ${step});
}`;
}
