import type { JsonPath } from "../../io/json-file.js";
import { canonicalJson, isJsonObject, type Json, type JsonObject } from "../../model/json.js";
import { type AvroLogical, type AvroPrimitiveKind, avroShortName } from "../../runtime/avro-types.js";
import { isWithin, logicalOf, MAX_PRECISION } from "./logical.js";
import {
  type CollectionType,
  type Field,
  itemKey,
  type NamedType,
  namespaceOf,
  type RecordType,
  type Source,
  type Type,
  type UnionType,
  type Written,
} from "./schema.js";

export const primitives = new Set(["null", "boolean", "int", "long", "float", "double", "bytes", "string"]);

/** A use of a named type, which may be declared later or in another file. */
export interface Reference {
  /** The full names that it may mean, likeliest first. */
  readonly names: readonly string[];
  readonly path: JsonPath;
  readonly place: Place;
}

type Place = (type: Type) => void;

/** One file's types. They are whole once each reference has been given its type. */
export class ParsedFile {
  root!: Type;
  readonly declared = new Map<string, NamedType>();
  readonly references: Reference[] = [];
  readonly unions: UnionType[] = [];

  constructor(readonly source: Source) {
    if (isJsonObject(source.value) && "protocol" in source.value && !("type" in source.value)) {
      throw source.error(["protocol"], "this is an Avro protocol, not a schema.", 'Save its "types" list as the file.');
    }
    this.#type(source.value, [], "", (type) => {
      this.root = type;
    });
  }

  #type(written: Json | undefined, path: JsonPath, namespace: string, place: Place): void {
    const { source } = this;
    if (Array.isArray(written)) {
      place(this.#union(written, path, namespace));
      return;
    }
    const json = isJsonObject(written) ? written : {};
    const kind = isJsonObject(written) ? written.type : written;
    const at: Written = { json, source, path };
    if (typeof kind !== "string") throw source.error(kind === written ? path : [...path, "type"], notAType(kind));
    if (primitives.has(kind)) place({ kind: kind as AvroPrimitiveKind, logical: this.#logical(at), ...at });
    else if (kind === written) this.#refer(kind, path, namespace, place);
    else if (kind === "array" || kind === "map") place(this.#collection(kind, at, namespace));
    else if (["record", "error", "enum", "fixed"].includes(kind)) place(this.#named(kind, at, namespace));
    else if ("logicalType" in json || "x-outbox" in json) {
      const reason = `attributes have no effect on a reference to "${kind}".`;
      throw source.error(path, reason, 'Put "logicalType" where the type is declared, and "x-outbox" on the field.');
    } else this.#refer(kind, [...path, "type"], namespace, place);
  }

  #refer(name: string, path: JsonPath, namespace: string, place: Place): void {
    this.references.push({ names: [qualify(name, namespace), qualify(name, "")], path, place });
  }

  #union(written: readonly Json[], path: JsonPath, namespace: string): UnionType {
    const union: UnionType = { kind: "union", branches: [], json: {}, source: this.source, path };
    this.unions.push(union);
    written.forEach((branch, index) => {
      if (Array.isArray(branch)) throw this.source.error([...path, index], "a union cannot directly hold a union.");
      this.#type(branch, [...path, index], namespace, (type) => {
        union.branches[index] = type;
      });
    });
    return union;
  }

  #collection(kind: "array" | "map", at: Written, namespace: string): CollectionType {
    const key = itemKey(kind);
    if (at.json[key] === undefined) throw this.source.error(at.path, `the ${kind} lacks "${key}".`);
    const collection = { kind, ...at } as CollectionType;
    this.#type(at.json[key], [...at.path, key], namespace, (type) => {
      collection.item = type;
    });
    return collection;
  }

  #named(kind: string, at: Written, enclosing: string): NamedType {
    const { json, path } = at;
    const namespace = json.namespace === undefined ? enclosing : (json.namespace ?? "");
    if (typeof namespace !== "string") throw this.source.error([...path, "namespace"], '"namespace" must be a string.');
    const name = qualify(this.#name(at, kind), namespace);
    if (primitives.has(avroShortName(name)))
      throw this.source.error([...path, "name"], `"${name}" is the name of a primitive type.`);
    if (this.declared.has(name))
      throw this.source.error(
        [...path, "name"],
        `"${name}" is declared twice.`,
        "Refer to it by name after the first.",
      );
    const aliases = this.#strings(at, "aliases", []).map((alias) => qualify(alias, namespaceOf(name)));
    const common = { name, aliases, ...at };
    const type: NamedType =
      kind === "enum"
        ? { kind, ...this.#symbols(at), ...common }
        : kind === "fixed"
          ? { kind, size: this.#size(at), logical: this.#logical(at), ...common }
          : { kind: "record", fields: [], ...common };
    this.declared.set(name, type);
    if (type.kind === "record") this.#fields(type);
    return type;
  }

  #fields(record: RecordType): void {
    const { source } = this;
    const { fields } = record.json;
    if (!Array.isArray(fields)) throw source.error([...record.path, "fields"], 'a record needs a list of "fields".');
    const names = new Set<string>();
    fields.forEach((json: Json, index) => {
      const path = [...record.path, "fields", index];
      if (!isJsonObject(json)) throw source.error(path, 'a field must be an object with a "name" and a "type".');
      const at: Written = { json, source, path };
      const field = { name: this.#name(at, "field"), aliases: this.#strings(at, "aliases", []), ...at } as Field;
      if (names.has(field.name)) throw source.error(path, `"${record.name}" has two fields called "${field.name}".`);
      names.add(field.name);
      record.fields.push(field);
      this.#type(json.type, [...path, "type"], namespaceOf(record.name), (type) => {
        field.type = type;
      });
    });
  }

  #symbols(at: Written): { symbols: readonly string[]; fallback?: string } {
    const symbols = this.#strings(at, "symbols");
    const last = new Map(symbols.map((symbol, index) => [symbol, index]));
    const twice = symbols.find((symbol, index) => last.get(symbol) !== index);
    if (twice !== undefined) throw this.source.error([...at.path, "symbols"], `the symbol "${twice}" is listed twice.`);
    return { symbols, fallback: symbols.find((symbol) => symbol === at.json.default) };
  }

  #size({ json, path }: Written): number {
    if (isWithin(json.size, 0, 2 ** 31 - 1)) return json.size;
    throw this.source.error([...path, "size"], 'a fixed needs a "size", a whole number of bytes.');
  }

  #logical({ json, path }: Written): AvroLogical | undefined {
    const logical = logicalOf(json);
    if ((logical?.digits?.precision ?? 0) <= MAX_PRECISION) return logical;
    throw this.source.error([...path, "precision"], `the precision is above the limit of ${MAX_PRECISION} digits.`);
  }

  #name({ json, path }: Written, of: string): string {
    if (typeof json.name === "string" && json.name !== "") return json.name;
    throw this.source.error([...path, "name"], `the ${of} lacks a "name".`);
  }

  #strings({ json, path }: Written, key: keyof JsonObject & string, absent?: string[]): readonly string[] {
    const list = json[key] ?? absent;
    if (Array.isArray(list) && list.every((item) => typeof item === "string")) return list;
    throw this.source.error([...path, key], `"${key}" must be a list of strings.`);
  }
}

/** A leading dot stands for the empty namespace. */
function qualify(name: string, namespace: string): string {
  if (name.includes(".")) return name.replace(/^\./, "");
  return namespace === "" ? name : `${namespace}.${name}`;
}

function notAType(kind: Json | undefined): string {
  if (kind === undefined) return '"type" is missing.';
  if (kind === null) return 'null is not a type. Did you mean "null", in quotes?';
  if (typeof kind === "object") return 'this "type" must be a name. Remove the object around the inner type.';
  return `${canonicalJson(kind)} is not a type.`;
}
