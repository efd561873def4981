import { MAX_JSON_DEPTH } from "../../io/json-file.js";
import { digest } from "../../model/hash.js";
import { canonicalJson, type Json, type JsonObject } from "../../model/json.js";
import { avroShortName } from "../../runtime/avro-types.js";
import { isNamed, itemKey, type NamedType, namespaceOf, type Type, type Written } from "./schema.js";

/** The attributes that a printed type or field has beside its structure. */
export type Attributes = (part: Written & { readonly aliases?: readonly string[] }) => JsonObject;

const STRUCTURE = new Set(["type", "name", "namespace"]);

// The ledger puts a few levels around a document.
const MAX_DEPTH = MAX_JSON_DEPTH - 50;

const asWritten: Attributes = ({ json }) => json;

const withoutDocs: Attributes = ({ json, aliases }) => ({
  ...json,
  doc: undefined,
  aliases: aliases?.length ? aliases.toSorted() : undefined,
  order: json.order === "ascending" ? undefined : json.order,
});

/** One schema that stands alone: each named type is declared where it is first used, and named after that. */
export function documentOf(root: Type, attributes: Attributes = asWritten): Json {
  const declared = new Set<string>();
  const rest = (part: Written, inner?: string): JsonObject =>
    Object.fromEntries(
      Object.entries(attributes(part)).filter(
        ([key, value]) => value !== undefined && key !== inner && !STRUCTURE.has(key),
      ),
    );

  function print(type: Type, enclosing: string, depth: number): Json {
    if (depth > MAX_DEPTH)
      throw type.source.error(type.path, `with all that it refers to, the schema nests over ${MAX_DEPTH} levels deep.`);
    if (type.kind === "union") return type.branches.map((branch) => print(branch, enclosing, depth + 1));
    if ("item" in type) {
      const key = itemKey(type.kind);
      return { type: type.kind, ...rest(type, key), [key]: print(type.item, enclosing, depth + 1) };
    }
    if (isNamed(type)) return printNamed(type, enclosing, depth);
    const others = rest(type);
    return Object.keys(others).length === 0 ? type.kind : { type: type.kind, ...others };
  }

  function printNamed(type: NamedType, enclosing: string, depth: number): Json {
    const namespace = namespaceOf(type.name);
    if (declared.has(type.name)) return namespace === "" && enclosing !== "" ? `.${type.name}` : type.name;
    declared.add(type.name);
    const head = {
      type: type.json.type,
      name: avroShortName(type.name),
      ...(namespace !== enclosing && { namespace }),
    };
    if (type.kind !== "record") return { ...head, ...rest(type) };
    const fields = type.fields.map((field) => ({
      name: field.name,
      type: print(field.type, namespace, depth + 3),
      ...rest(field),
    }));
    return { ...head, ...rest(type, "fields"), fields };
  }

  return print(root, "", 0);
}

export function fingerprintOf(root: Type): string {
  return digest(canonicalJson(documentOf(root, withoutDocs)));
}
