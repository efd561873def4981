import type { JsonPath } from "../../io/json-file.js";
import { fieldAnnotations } from "../../model/annotations.js";
import type { Contract } from "../../model/contract.js";
import type { InputError } from "../../model/input-error.js";
import type { Json, JsonObject } from "../../model/json.js";
import type { SourceLocation } from "../../model/location.js";
import {
  type AvroCollection,
  type AvroEnum,
  type AvroField,
  type AvroFixed,
  type AvroRecord,
  type AvroType,
  type AvroUnion,
  avroLogical,
} from "../../runtime/avro-types.js";

/** A schema file, or a released document, which has no positions. */
export interface Source {
  readonly file: string;
  readonly value: Json;
  locate(path: JsonPath): SourceLocation | undefined;
  error(path: JsonPath, reason: string, fix?: string): InputError;
}

export interface Written {
  /** The attributes as written; none for a bare name or a union. */
  readonly json: JsonObject;
  readonly source: Source;
  readonly path: JsonPath;
}

export type Type = AvroType<Written>;
export type RecordType = AvroRecord<Written> & Written;
export type EnumType = AvroEnum & Written;
export type UnionType = AvroUnion<Written> & Written;
export type CollectionType = AvroCollection<Written> & Written;
export type NamedType = RecordType | EnumType | (AvroFixed & Written);
export type Field = AvroField<Written> & Written;

interface AvroContract extends Contract {
  readonly root: Type;
}

export function rootOf(contract: Contract): Type {
  return (contract as AvroContract).root;
}

export function isNamed(type: Type): type is NamedType {
  return "name" in type;
}

export function namespaceOf(name: string): string {
  return name.slice(0, Math.max(0, name.lastIndexOf(".")));
}

/** The attribute that says what an array or a map holds. */
export function itemKey(kind: "array" | "map"): string {
  return kind === "array" ? "items" : "values";
}

/** What an array or a map adds to a field's path. */
export function itemStep({ kind }: CollectionType): string {
  return kind === "array" ? "[]" : "{}";
}

export function innerTypes(type: Type): readonly Type[] {
  if (type.kind === "record") return type.fields.map((field) => field.type);
  if (type.kind === "union") return type.branches;
  return "item" in type ? [type.item] : [];
}

/** `root` and every type that it reaches, shallowest first. */
export function allTypes(root: Type): Type[] {
  const found = new Set([root]);
  for (const type of found) for (const inner of innerTypes(type)) found.add(inner);
  return [...found];
}

/** A union's branches, or else the type alone. */
export function branchesOf(type: Type): readonly Type[] {
  return type.kind === "union" ? type.branches : [type];
}

export function annotationsOf({ json }: Written): Json | undefined {
  return json["x-outbox"];
}

/** Whether an enum is annotated as `open`, on the field that holds it or else on itself. */
export function isOpen(type: EnumType, field: Field | undefined): boolean {
  const open = (part: Written): boolean | undefined => fieldAnnotations({ annotations: annotationsOf(part) }).open;
  return (field && open(field)) ?? open(type) ?? false;
}

/** A type as messages name it. */
export function label(type: Type): string {
  if (type.kind === "union") return `[${type.branches.map(label).join(", ")}]`;
  if ("item" in type) return `${type.kind}<${label(type.item)}>`;
  const logical = avroLogical(type);
  const meaning = logical?.digits ? `decimal(${logical.digits.precision}, ${logical.digits.scale})` : logical?.name;
  if (type.kind === "fixed") return `${meaning ? `${meaning} in ` : ""}fixed(${type.size}) ${type.name}`;
  return meaning ?? (isNamed(type) ? `${type.kind} ${type.name}` : type.kind);
}
