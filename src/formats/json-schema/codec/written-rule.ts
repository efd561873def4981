import { type Code, join, js, key, literal } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { fieldAnnotations } from "../../../model/annotations.js";
import { describesRest } from "../inclusion/facets.js";
import { conjuncts, patternFlags, type SchemaNode } from "../node.js";
import { formatTest, integerFormat, patternTest } from "./formats.js";
import { below, inPlace, reachable } from "./graph.js";

const plainKeywords = [
  "types",
  "enum",
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "multipleOf",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "uniqueItems",
  "minContains",
  "maxContains",
  "required",
  "minProperties",
  "maxProperties",
] as const;

/** An annotation beside a reference, in an `allOf`, speaks for its siblings. */
function isOpen(node: SchemaNode): boolean | undefined {
  const speakers = [node, ...(node.allOf ?? []).filter((part) => !conjuncts(part).some((inner) => inner.enum))];
  return speakers.map((speaker) => fieldAnnotations(speaker).open).find((open) => open !== undefined);
}

/** Writes schemas as the data that the runtime's general path follows. */
export class RuleWriter {
  readonly #shared = new Set<SchemaNode>();
  readonly #names = new Map<SchemaNode, Code>();

  constructor(
    private readonly module: ModuleWriter,
    root: SchemaNode,
  ) {
    const seen = new Set([root]);
    const subschemas = (node: SchemaNode): SchemaNode[] => [...inPlace(node), ...below(node)];
    for (const node of reachable([root], subschemas).flatMap(subschemas))
      (seen.has(node) ? this.#shared : seen).add(node);
  }

  /** Names a `WrittenRule`. */
  named(node: SchemaNode, hint = node.name): Code {
    const name =
      this.#names.get(node) ??
      this.module.function(
        node,
        `schema_${hint ?? "part"}`,
        (name) => js`function ${name}() {\nreturn ${this.#keywords(node)};\n}`,
      );
    this.#names.set(node, name);
    return name;
  }

  #rule(node: SchemaNode): Code {
    const isLeaf = inPlace(node).length + below(node).length === 0 && (node.enum?.length ?? 0) <= 4;
    return !isLeaf && (this.#shared.has(node) || node.name) ? this.named(node) : this.#keywords(node);
  }

  #keywords(node: SchemaNode): Code {
    const one = (inner: SchemaNode | undefined): Code | undefined => inner && this.#rule(inner);
    const list = (items: readonly Code[]): Code => js`[${join(items, ", ")}]`;
    const many = (nodes: readonly SchemaNode[] | undefined): Code | undefined =>
      nodes && list(nodes.map((inner) => this.#rule(inner)));
    const pattern = (source: string): Code => patternTest(this.module, source, patternFlags(source));
    const pairs = (map: ReadonlyMap<string, SchemaNode> | undefined, first: (key: string) => Code): Code | undefined =>
      map && list([...map].map(([name, inner]) => js`[${first(name)}, ${this.#rule(inner)}]`));
    const data = (value: unknown): Code | undefined => (value === undefined ? undefined : literal(value));
    const format = formatTest(this.module, node);
    const properties = [...(node.properties ?? [])].map(([name, inner]) => js`${key(name)}: ${this.#rule(inner)},`);
    const keywords: Record<string, Code | false | undefined> = {
      open: data(isOpen(node)),
      integerFormat: data(integerFormat(node)),
      pattern: node.pattern !== undefined && pattern(node.pattern),
      format: format && js`[${node.format}, ${format}]`,
      prefixItems: many(node.prefixItems),
      items: one(node.items),
      contains: one(node.contains),
      unevaluatedItems: one(node.unevaluatedItems),
      properties: properties.length > 0 && js`{\n${properties}\n}`,
      patternProperties: pairs(node.patternProperties, pattern),
      additionalProperties: one(node.additionalProperties),
      propertyNames: one(node.propertyNames),
      dependentRequired: data(node.dependentRequired && [...node.dependentRequired]),
      dependentSchemas: pairs(node.dependentSchemas, literal),
      unevaluatedProperties: one(node.unevaluatedProperties),
      keepsRest: describesRest(node) && js`true`,
      allOf: many(node.allOf),
      anyOf: many(node.anyOf),
      oneOf: many(node.oneOf),
      not: one(node.not),
      condition: one(node.condition),
      consequent: one(node.consequent),
      alternative: one(node.alternative),
    };
    const members: Code[] = [];
    for (const keyword of plainKeywords)
      if (node[keyword] !== undefined) members.push(js`${key(keyword)}: ${literal(node[keyword])}`);
    for (const keyword in keywords) {
      const code = keywords[keyword];
      if (code) members.push(js`${key(keyword)}: ${code}`);
    }
    return members.length === 0 ? js`{}` : js`{ ${join(members, ", ")} }`;
  }
}
