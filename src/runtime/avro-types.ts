import { MAX_DEPTH } from "./errors.js";

export type AvroPrimitiveKind = "null" | "boolean" | "int" | "long" | "float" | "double" | "bytes" | "string";

export interface AvroLogical {
  readonly name: string;
  /** Set for a decimal. */
  readonly digits?: { readonly precision: number; readonly scale: number };
}

/** What reading needs to know of a schema. `Extra` is whatever else its parts carry. It may be cyclic. */
export type AvroType<Extra = unknown> =
  | (AvroPrimitive & Extra)
  | (AvroFixed & Extra)
  | (AvroEnum & Extra)
  | (AvroCollection<Extra> & Extra)
  | (AvroUnion<Extra> & Extra)
  | (AvroRecord<Extra> & Extra);

export interface AvroPrimitive {
  readonly kind: AvroPrimitiveKind;
  readonly logical?: AvroLogical;
}

export interface AvroNamed {
  /** A type's name and aliases are full names. */
  readonly name: string;
  readonly aliases: readonly string[];
}

export interface AvroFixed extends AvroNamed {
  readonly kind: "fixed";
  readonly size: number;
  readonly logical?: AvroLogical;
}

export interface AvroEnum extends AvroNamed {
  readonly kind: "enum";
  readonly symbols: readonly string[];
  readonly fallback?: string;
}

export interface AvroCollection<Extra> {
  readonly kind: "array" | "map";
  item: AvroType<Extra>;
}

export interface AvroUnion<Extra> {
  readonly kind: "union";
  readonly branches: AvroType<Extra>[];
}

export interface AvroRecord<Extra> extends AvroNamed {
  readonly kind: "record";
  readonly fields: (AvroField<Extra> & Extra)[];
}

export interface AvroField<Extra> extends AvroNamed {
  type: AvroType<Extra>;
}

const PROMOTIONS: Partial<Record<AvroType["kind"], readonly string[]>> = {
  int: ["long", "float", "double"],
  long: ["float", "double"],
  float: ["double"],
  string: ["bytes"],
  bytes: ["string"],
};

export function avroPromotes(writer: AvroType, reader: AvroType): boolean {
  return PROMOTIONS[writer.kind]?.includes(reader.kind) ?? false;
}

export function avroLogical(type: AvroType): AvroLogical | undefined {
  return "logical" in type ? type.logical : undefined;
}

export function avroShortName(name: string): string {
  return name.slice(name.lastIndexOf(".") + 1);
}

/** What the specification's JSON encoding calls a branch of a union. */
export function avroBranchName(type: AvroType): string {
  return "name" in type ? type.name : type.kind;
}

const branchNames = new WeakMap<readonly AvroType[], Map<string, AvroType>>();

function byName(branches: readonly AvroType[]): Map<string, AvroType> {
  const names = branchNames.get(branches) ?? new Map(branches.map((branch) => [avroBranchName(branch), branch]));
  branchNames.set(branches, names);
  return names;
}

/** The branch that reads a written type: the same type, else an alias, else the same short name, else a promotion. */
export function avroBranchFor<Branch extends AvroType>(
  writer: AvroType,
  branches: readonly Branch[],
): Branch | undefined {
  const name = avroBranchName(writer);
  const same = branches.length > KINDS_OF_VALUE ? byName(branches).get(name) : undefined;
  if (same?.kind === writer.kind) return same as Branch;
  const alike = branches.filter((branch) => branch.kind === writer.kind);
  const aliases = (branch: AvroType): readonly string[] => ("aliases" in branch ? branch.aliases : []);
  return (
    alike.find((branch) => avroBranchName(branch) === name) ??
    alike.find((branch) => aliases(branch).includes(name)) ??
    alike.find((branch) =>
      [avroBranchName(branch), ...aliases(branch)].map(avroShortName).includes(avroShortName(name)),
    ) ??
    branches.find((branch) => avroPromotes(writer, branch))
  );
}

/** For each of the reader's fields, the written field of its name, or else of one of its aliases. */
export function avroSources<Field extends AvroNamed>(
  written: readonly Field[],
  read: readonly AvroNamed[],
): (Field | undefined)[] {
  const byName = new Map(written.map((field) => [field.name, field]));
  return read.map(({ name, aliases }) => byName.get([name, ...aliases].find((known) => byName.has(known)) ?? name));
}

/** For each written field that is read, the positions of the reader's fields that take it. Aliases can make several. */
export function avroTargets<Field>(sources: readonly (Field | undefined)[]): Map<Field, number[]> {
  const targets = new Map<Field, number[]>();
  for (const [slot, source] of sources.entries())
    if (source) targets.set(source, [...(targets.get(source) ?? []), slot]);
  return targets;
}

/** Whether a value of one type, which is no union, can be had from the other at all. Names do not reach the bytes. */
export function avroReadable(writer: AvroType, reader: AvroType): boolean {
  if (writer.kind === "fixed" && reader.kind === "fixed") return writer.size === reader.size;
  return writer.kind === reader.kind || avroPromotes(writer, reader);
}

export type AvroValueKind = "null" | "boolean" | "number" | "bigint" | "string" | "bytes" | "array" | "object";

const VALUE_KINDS: Record<AvroType["kind"], AvroValueKind> = {
  null: "null",
  boolean: "boolean",
  int: "number",
  long: "bigint",
  float: "number",
  double: "number",
  bytes: "bytes",
  fixed: "bytes",
  string: "string",
  enum: "string",
  array: "array",
  map: "object",
  record: "object",
  union: "object",
};

const KINDS_OF_VALUE = 8;

/** The kind of JavaScript value that a type decodes to. */
export function avroValueKind(type: AvroType): AvroValueKind {
  return avroLogical(type)?.digits ? "string" : VALUE_KINDS[type.kind];
}

/** Whether two branches could hold the same value, so that values are `{ [branch name]: value }`. */
export function avroIsTagged({ branches }: AvroUnion<unknown>): boolean {
  return branches.length > KINDS_OF_VALUE || new Set(branches.map(avroValueKind)).size < branches.length;
}

const UUID = /^[\dA-Fa-f]{8}-[\dA-Fa-f]{4}-[\dA-Fa-f]{4}-[\dA-Fa-f]{4}-[\dA-Fa-f]{12}$/;

export function avroIsUuid(text: string): boolean {
  return UUID.test(text);
}

/** Values that take no bytes, such as the items of an array of nulls, may outnumber a payload's bytes by this. */
export const AVRO_MAX_EMPTY_VALUES = 100_000;

const emptyRecords = new WeakMap<AvroType, boolean>();

/** Whether the values of a type take no bytes. */
export function avroIsEmpty(type: AvroType, depth = 0): boolean {
  if (type.kind !== "record") return type.kind === "null" || (type.kind === "fixed" && type.size === 0);
  // Nothing this deep can be read, and empty values are the more closely counted.
  if (depth > MAX_DEPTH) return true;
  if (!emptyRecords.has(type)) {
    // A record that holds itself has no values at all.
    emptyRecords.set(type, false);
    emptyRecords.set(
      type,
      type.fields.every((field) => avroIsEmpty(field.type, depth + 1)),
    );
  }
  return emptyRecords.get(type) as boolean;
}
