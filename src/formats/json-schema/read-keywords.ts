import type { JsonPath } from "../../io/json-file.js";
import { canonicalJson, isJsonObject, type Json, type JsonObject } from "../../model/json.js";
import { didYouMean } from "../../model/suggest.js";
import { coreKeywords, type Draft, introducedIn, isSchema, type Syntax, spelling, syntaxOf } from "./keywords.js";
import { jsonTypes, patternFlags, type SchemaNode } from "./node.js";

export type NodeUnderConstruction = { -readonly [Field in keyof SchemaNode]: SchemaNode[Field] };

/** A keyword that did not become part of the graph. */
export interface Skipped {
  readonly keyword: string;
  readonly why: "malformed" | "ignored";
  /** Follows the keyword's name in a sentence. */
  readonly reason: string;
}

export interface KeywordContext {
  readonly draft: Draft;
  /** The node of the schema at these keys. */
  child(...keys: JsonPath): SchemaNode;
  skip(skipped: Skipped): void;
}

const isNumber = (value: Json): boolean => typeof value === "bigint" || Number.isFinite(value);
const isNames = (value: unknown): boolean => Array.isArray(value) && value.every((name) => typeof name === "string");
const isMapOf = (value: Json, test: (item: unknown) => boolean): boolean =>
  isJsonObject(value) && Object.values(value).every(test);

const syntaxes: Record<Syntax, readonly [expected: string, accepts: (value: Json) => boolean]> = {
  schema: ["a schema", isSchema],
  schemas: ["a list of schemas", (value) => Array.isArray(value) && value.every(isSchema)],
  schemaMap: ["an object of schemas", isJsonObject],
  number: ["a number", isNumber],
  count: [
    "a whole number, 0 or more",
    (value) => isNumber(value) && Number.isInteger(Number(value)) && Number(value) >= 0,
  ],
  text: ["a string", (value) => typeof value === "string"],
  flag: ["true or false", (value) => typeof value === "boolean"],
  names: ["a list of property names", isNames],
  nameMap: ["an object of lists of property names", (value) => isMapOf(value, isNames)],
  any: ["a list of values", Array.isArray],
};

const fieldOfKeyword = new Map([...syntaxOf.keys()].map((field) => [spelling[field as "types"] ?? field, field]));
const REFERENCES = new Set(["$ref", "$dynamicRef", "$recursiveRef"]);
/** Keywords that mean nothing without another. */
const companions = new Map([
  ["then", "if"],
  ["else", "if"],
  ["minContains", "contains"],
  ["maxContains", "contains"],
  ["nullable", "type"],
]);

function patternFault(pattern: string): string | undefined {
  try {
    new RegExp(pattern, patternFlags(pattern));
    return undefined;
  } catch (error) {
    return `is not an ECMAScript regular expression: ${(error as Error).message.split(": ").at(-1)}.`;
  }
}

/** Fills a node from the keywords of one schema object, references aside. */
export class KeywordReader {
  readonly #extras: [string, Json][] = [];

  constructor(
    readonly schema: JsonObject,
    readonly node: NodeUnderConstruction,
    readonly context: KeywordContext,
  ) {}

  read(): void {
    const { schema, context } = this;
    for (const keyword of Object.keys(schema)) {
      const value = schema[keyword] as Json;
      const since = introducedIn.get(keyword) ?? 0;
      const companion = companions.get(keyword);
      if (since > context.draft) {
        const draft = since === 2019 ? "2019-09" : "2020-12";
        this.#ignore(keyword, `needs a "$schema" of draft ${draft} or later.`);
      } else if (companion && schema[companion] === undefined) this.#ignore(keyword, `needs "${companion}" beside it.`);
      else if (keyword !== "dependencies") this.#keyword(keyword, value);
    }
    if (this.#extras.length > 0) this.node.extras = Object.fromEntries(this.#extras);
    // Last, as it adds to the two keywords that replaced it.
    if (schema.dependencies !== undefined) this.#dependencies(schema.dependencies);
  }

  #ignore(keyword: string, reason: string): void {
    this.context.skip({ keyword, why: "ignored", reason });
  }

  #refuse(keyword: string, reason: string): void {
    this.context.skip({ keyword, why: "malformed", reason });
  }

  #is(syntax: Syntax, keyword: string, value: Json): boolean {
    const [expected, accepts] = syntaxes[syntax];
    if (accepts(value)) return true;
    this.#refuse(keyword, `must be ${expected}.`);
    return false;
  }

  #keyword(keyword: string, value: Json): unknown {
    const { schema, node } = this;
    switch (keyword) {
      case "type":
        return this.#types(value);
      case "nullable":
        return this.#is("flag", keyword, value);
      case "title":
      case "description":
        if (typeof value === "string") node[keyword] = value;
        else this.#ignore(keyword, "must be a string.");
        return;
      case "deprecated":
        // Some write the reason here.
        node.deprecated = Boolean(value);
        return;
      case "default":
        node.default = value;
        return;
      case "x-outbox":
        node.annotations = value;
        return;
      case "const":
      case "enum": {
        const values = keyword === "const" ? [value] : value;
        if (!this.#is("any", keyword, values)) return;
        const earlier = node.enum && new Set(node.enum.map(canonicalJson));
        node.enum = (values as Json[]).filter((item) => earlier?.has(canonicalJson(item)) ?? true);
        return;
      }
      case "minimum":
      case "maximum": {
        const exclusive = keyword === "minimum" ? "exclusiveMinimum" : "exclusiveMaximum";
        return this.#set(schema[exclusive] === true ? exclusive : keyword, keyword, value);
      }
      case "exclusiveMinimum":
      case "exclusiveMaximum": {
        const bound = keyword === "exclusiveMinimum" ? "minimum" : "maximum";
        if (typeof value !== "boolean") return this.#set(keyword, keyword, value);
        return bound in schema || this.#ignore(keyword, `is ${value}, which needs "${bound}" beside it.`);
      }
      case "multipleOf":
        return Number(value) <= 0 ? this.#refuse(keyword, "must be above 0.") : this.#set(keyword, keyword, value);
      case "pattern": {
        const fault = typeof value === "string" && patternFault(value);
        return fault ? this.#refuse(keyword, fault) : this.#set(keyword, keyword, value);
      }
      case "items":
        return this.#set(Array.isArray(value) ? "prefixItems" : "items", keyword, value);
      case "additionalItems":
        if (Array.isArray(schema.items)) return this.#set("items", keyword, value);
        return this.#ignore(keyword, 'needs a list in "items" beside it.');
      default: {
        const field = fieldOfKeyword.get(keyword);
        if (field) return this.#set(field, keyword, value);
        if (REFERENCES.has(keyword)) return this.#is("text", keyword, value);
        if (!coreKeywords.has(keyword)) this.#extras.push([keyword, value]);
        return;
      }
    }
  }

  #set(field: string, keyword: string, value: Json): void {
    const syntax = syntaxOf.get(field) as Syntax;
    if (this.#is(syntax, keyword, value))
      (this.node as Record<string, unknown>)[field] = this.#convert(syntax, keyword, value);
  }

  #convert(syntax: Syntax, keyword: string, value: Json): unknown {
    switch (syntax) {
      case "schema":
        return this.context.child(keyword);
      case "schemas":
        return (value as Json[]).map((_, index) => this.context.child(keyword, index));
      case "schemaMap":
        return this.#schemaMap(keyword, value as JsonObject);
      case "nameMap":
        return new Map(Object.entries(value as JsonObject));
      case "names":
        return [...new Set(value as string[])];
      case "count":
        return Number(value);
      default:
        return value;
    }
  }

  #schemaMap(keyword: string, schemas: JsonObject): Map<string, SchemaNode> {
    const nodes = new Map<string, SchemaNode>();
    for (const key of Object.keys(schemas)) {
      const fault = keyword === "patternProperties" ? patternFault(key) : undefined;
      if (!fault && isSchema(schemas[key])) nodes.set(key, this.context.child(keyword, key));
      else this.#refuse(keyword, `has ${JSON.stringify(key)}, which ${fault ?? "is not a schema."}`);
    }
    return nodes;
  }

  #types(value: Json): void {
    const written = (Array.isArray(value) ? value : [value]) as Json[];
    const unknown = written.find((name) => !jsonTypes.includes(name as "null"));
    if (unknown === undefined && written.length > 0) {
      const nullable = this.schema.nullable === true;
      this.node.types = jsonTypes.filter((name) => written.includes(name) || (nullable && name === "null"));
      return;
    }
    const hint = typeof unknown === "string" ? didYouMean(unknown, jsonTypes) : "";
    this.#refuse("type", `must name some of ${jsonTypes.join(", ")}, not ${canonicalJson(unknown ?? value)}.${hint}`);
  }

  #dependencies(value: Json): void {
    if (!isJsonObject(value) || !isMapOf(value, (item) => isNames(item) || isSchema(item))) {
      this.#refuse("dependencies", "must be an object of schemas, or of lists of property names.");
      return;
    }
    const { node, context } = this;
    const [required, schemas] = [new Map(node.dependentRequired), new Map(node.dependentSchemas)];
    for (const [key, needs] of Object.entries(value)) {
      if (Array.isArray(needs)) {
        node.dependentRequired = required.set(key, [...(required.get(key) ?? []), ...needs]);
      } else {
        const [earlier, child] = [schemas.get(key), context.child("dependencies", key)];
        node.dependentSchemas = schemas.set(key, earlier ? { allOf: [earlier, child] } : child);
      }
    }
  }
}
