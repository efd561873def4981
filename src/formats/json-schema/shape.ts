import { canonicalJson } from "../../model/json.js";
import type { Conditional, Described, EnumValue, Field, RecordShape, ScalarShape, Shape } from "../../model/shape.js";
import { conditionalParts } from "./cases.js";
import { isWide } from "./formats.js";
import { branchesOf, constrains, syntaxOf } from "./keywords.js";
import { conjuncts, isNever, type JsonType, jsonTypes, type SchemaNode, typeAllows, typeOfValue } from "./node.js";
import { fieldDoc, first, mergedAnnotations, ownValue, scalarRemarks, withNullableValue } from "./remarks.js";

/** Whose annotations have found a place in the shapes that were made so far. */
export class Reading {
  readonly nodes = new Set<SchemaNode>();
  /** Branches that became an enum's values, of which only the `meaning` counts. */
  readonly constants = new Set<SchemaNode>();
  /** Some combinations were left out. */
  isPartial = false;
}

/** The schemas of one value: those that always apply, and those that apply under some condition. */
interface Applying {
  readonly always: readonly SchemaNode[];
  readonly sometimes: readonly SchemaNode[];
}

/** Combining recursive schemas can give exponentially many shapes. Past this, combinations are no longer made. */
const MAX_COMBINED_SHAPES = 20_000;

const hints: readonly [JsonType, readonly (keyof SchemaNode)[]][] = [
  ["object", ["properties", "patternProperties", "additionalProperties", "required"]],
  ["array", ["items", "prefixItems", "contains"]],
  ["number", ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]],
  ["string", ["pattern", "minLength", "maxLength"]],
];

/** The nodes, and all that may apply to the same value through them. */
function withBranches(nodes: readonly SchemaNode[]): SchemaNode[] {
  const found = new Set(nodes);
  for (const node of found) for (const inner of [...(node.allOf ?? []), ...branchesOf(node)]) found.add(inner);
  return [...found];
}

function declaredTypes(nodes: readonly SchemaNode[]): JsonType[] | undefined {
  if (!nodes.some((node) => node.types)) return undefined;
  const types = jsonTypes.filter((type) => nodes.every((node) => typeAllows(node, type)));
  return types.includes("number") ? types.filter((type) => type !== "integer") : types;
}

function hintedTypes(nodes: readonly SchemaNode[]): JsonType[] {
  return hints
    .filter(([, keys]) => nodes.some((node) => keys.some((key) => node[key] !== undefined)))
    .map(([type]) => type);
}

class ShapeBuilder {
  readonly #numbers = new Map<SchemaNode, number>();
  readonly #shapes = new Map<SchemaNode | string, Shape>();
  readonly #stripped = new Map<SchemaNode, SchemaNode>();
  readonly #bare = new Map<SchemaNode, SchemaNode>();
  readonly #pending: (() => void)[] = [];

  constructor(
    readonly root: SchemaNode,
    readonly reading: Reading,
  ) {}

  build(): Shape {
    return this.#whole([this.root]);
  }

  #whole(always: readonly SchemaNode[]): Shape {
    const shape = this.#shape({ always, sometimes: [] });
    for (const fill of this.#pending) fill();
    this.#pending.length = 0;
    return shape;
  }

  /** Only comparisons need them, so they are made on first use. */
  #objectCases(parts: readonly SchemaNode[]): Conditional {
    if (!parts.some((node) => node.patternProperties?.size || branchesOf(node).length > 0)) return {};
    const make = (): Map<string, Shape> => {
      const cases = new Map<string, Shape>();
      const shared = parts.map((node) => this.#unconditional(node));
      for (const [name, node] of conditionalParts(parts)) cases.set(name, this.#whole([node, ...shared]));
      for (const [pattern, node] of parts.flatMap((part) => [...(part.patternProperties ?? [])]))
        cases.set(`keys ${pattern}`, { kind: "map", value: this.#whole([node]) });
      return cases;
    };
    let made: Map<string, Shape> | undefined;
    return { cases: () => (made ??= make()) };
  }

  #unconditional(node: SchemaNode): SchemaNode {
    const known = this.#bare.get(node);
    if (known) return known;
    const {
      condition: _if,
      consequent: _then,
      alternative: _else,
      dependentSchemas: _with,
      ...rest
    } = this.#withoutUnions(node);
    this.#bare.set(node, rest).set(rest, rest);
    return rest;
  }

  #key(nodes: readonly SchemaNode[]): string {
    for (const node of nodes) if (!this.#numbers.has(node)) this.#numbers.set(node, this.#numbers.size);
    return nodes.map((node) => this.#numbers.get(node)).join();
  }

  /** It is filled in later, so that neither depth nor recursion reaches the stack. `owner`'s annotations are a field's. */
  #shape(applying: Applying, owner?: SchemaNode): Shape {
    const [only, ...more] = [...applying.always, ...applying.sometimes];
    if (!only) return { kind: "unknown" };
    if (more.length > 0 && this.#shapes.size > MAX_COMBINED_SHAPES) {
      this.reading.isPartial = true;
      return this.#shape({ always: [only], sometimes: [] });
    }
    // A reference with only remarks beside it shares its target's shape, when a field carries the remarks.
    const [target] = only.allOf ?? [];
    if (more.length === 0 && only === owner && target && isWrapper(only))
      return this.#shape({ always: [target], sometimes: [] });
    const key = more.length === 0 ? only : `${this.#key(applying.always)}|${this.#key(applying.sometimes)}`;
    let shape = this.#shapes.get(key);
    if (!shape) {
      const empty = {} as Shape;
      this.#pending.push(() => Object.assign(empty, this.#describe(applying, owner)));
      this.#shapes.set(key, empty);
      shape = empty;
    }
    return shape;
  }

  #describe({ always, sometimes }: Applying, owner?: SchemaNode): Shape {
    const parts = always.length === 1 ? conjuncts(always[0] as SchemaNode) : [...new Set(always.flatMap(conjuncts))];
    const annotated = parts.filter((node) => node !== owner && node !== this.root);
    for (const node of parts) this.reading.nodes.add(node);
    const described: Described = {
      doc: first(parts, "description"),
      title: first(parts, "title"),
      annotations: mergedAnnotations(parts.includes(this.root) ? [ownValue(this.root), ...annotated] : annotated),
      locate: (annotated.find((node) => node.annotations !== undefined) ?? parts[0] ?? sometimes[0])?.locate,
    };
    const declared = declaredTypes(parts);
    const values = this.#values(parts);
    if (values) return { ...described, kind: "enum", name: first(parts, "name"), values };

    const unions = parts.flatMap((node) => [node.anyOf ?? [], node.oneOf ?? []]).filter((union) => union.length > 0);
    const split = parts.some((node) => node.properties) || unions.length > 1 ? undefined : unions[0];
    const distinct = sometimes.some((node) => conjuncts(node).some((part) => part.annotations !== undefined));
    const choices = split ?? (sometimes.length > 0 && (parts.length === 0 || distinct) ? sometimes : undefined);
    if (choices) {
      const shared = parts.every(isMereUnion) ? [] : parts.map((node) => this.#withoutUnions(node));
      const branches = choices.map((choice) =>
        this.#shape({ always: [choice, ...shared], sometimes: split ? sometimes : [] }),
      );
      return { ...described, kind: "union", branches: [...new Set(branches)] };
    }

    const conditional = [...sometimes, ...parts.flatMap(branchesOf)];
    const maybe = conditional.length > 0 ? withBranches(conditional) : [];
    const types = declared ?? hintedTypes([...parts, ...maybe]);
    const branches = types.map((type) => this.#ofType(type, parts, maybe));
    if (branches.length > 1) return { ...described, kind: "union", branches };
    return { ...described, ...(branches[0] ?? { kind: "unknown" }) };
  }

  /** What a node adds to each branch of its union. */
  #withoutUnions(node: SchemaNode): SchemaNode {
    const { allOf: _all, anyOf: _any, oneOf: _one, annotations: _annotations, ...rest } = node;
    if (!this.#stripped.has(node)) this.#stripped.set(node, rest).set(rest, rest);
    return this.#stripped.get(node) as SchemaNode;
  }

  /** An `enum`, or a union whose every branch is one. */
  #values(parts: readonly SchemaNode[]): EnumValue[] | undefined {
    const lists = parts.filter((node) => node.enum);
    const union = parts
      .map((node) => node.oneOf ?? node.anyOf)
      .find((branches) => branches?.every((branch) => branch.enum?.length === 1));
    const [list, ...others] = lists;
    const values = list
      ? list.enum?.map((value): EnumValue => ({ value }))
      : union?.map(({ enum: [value = null] = [], description, annotations, locate }) => ({
          value,
          doc: description,
          annotations,
          locate,
        }));
    if (!list) for (const branch of union ?? []) this.reading.constants.add(branch);
    const filters = others.map((node) => new Set(node.enum?.map(canonicalJson)));
    const wide = parts.some(({ format }) => isWide(format));
    const decoded = wide
      ? values?.map((item) =>
          typeof item.value === "number" && Number.isInteger(item.value)
            ? { ...item, value: BigInt(item.value) }
            : item,
        )
      : values;
    return decoded?.filter(
      ({ value }) =>
        parts.every((node) => typeAllows(node, typeOfValue(value))) &&
        filters.every((filter) => filter.has(canonicalJson(value))),
    );
  }

  #ofType(type: JsonType, parts: readonly SchemaNode[], maybe: readonly SchemaNode[]): Shape {
    const inner = (pick: (node: SchemaNode) => readonly (SchemaNode | undefined)[]): Applying => ({
      always: present(parts.flatMap(pick)),
      sometimes: present(maybe.flatMap(pick)),
    });
    if (type === "array") {
      const length = Math.max(0, ...[...parts, ...maybe].map((node) => node.prefixItems?.length ?? 0));
      const prefix = Array.from({ length }, (_, index) =>
        this.#shape(inner((node) => [node.prefixItems?.[index] ?? node.items])),
      );
      const item = this.#shape(inner((node) => [node.items ?? node.unevaluatedItems]));
      const contains = first(parts, "contains");
      const cases =
        contains && (() => new Map<string, Shape>().set("contains", { kind: "list", item: this.#whole([contains]) }));
      return { kind: "list", item, ...(length > 0 && { prefix }), ...(cases && { cases }) };
    }
    if (type !== "object") {
      const format = parts.find((node) => isWide(node.format))?.format ?? first(parts, "format");
      const own = { ...scalar(type, format), ...scalarRemarks(type, parts) };
      const other = scalar(type, maybe.find(({ format }) => isWide(format))?.format);
      return other.type === "int64" && own.type !== "int64" ? { kind: "union", branches: [own, other] } : own;
    }
    const others = [...parts, ...maybe].flatMap((node) => [
      ...(node.patternProperties?.values() ?? []),
      node.additionalProperties ?? node.unevaluatedProperties,
    ]);
    const rests = present(others).filter((node) => Object.keys(node).some((key) => key !== "locate"));
    const fields = this.#fields(parts, maybe);
    const named = (): number =>
      new Set(parts.flatMap((node) => [...(node.properties?.keys() ?? []), ...(node.required ?? [])])).size;
    const keepsAnything = [...parts, ...maybe].some(({ minProperties = 0, patternProperties }) =>
      patternProperties?.size
        ? [...patternProperties.values()].some((node) => !constrains(node))
        : minProperties > 1 && minProperties > named() && rests.length === 0,
    );
    const holders = keepsAnything ? [...rests, ANY_VALUE] : rests;
    const rest = holders.length > 0 ? this.#shape(oneOrSome(holders)) : undefined;
    if (
      fields.length === 0 &&
      !parts.some((node) => node.additionalProperties && isNever(node.additionalProperties) && !rest)
    ) {
      return { kind: "map", value: rest ?? { kind: "unknown" }, ...this.#objectCases(parts) };
    }
    return {
      kind: "record",
      name: first(parts, "name"),
      fields,
      rest,
      ...this.#objectCases(parts),
    } satisfies RecordShape;
  }

  #fields(parts: readonly SchemaNode[], maybe: readonly SchemaNode[]): Field[] {
    const all = [...parts, ...maybe];
    const required = new Set(parts.flatMap((node) => node.required ?? []));
    const declarers = new Map<string, SchemaNode>();
    const tests = withBranches(present(all.map((node) => node.condition)));
    for (const node of all)
      for (const name of node.properties?.keys() ?? []) if (!declarers.has(name)) declarers.set(name, node);
    for (const node of [...all, ...tests]) {
      for (const name of [...(node.properties?.keys() ?? []), ...(node.required ?? [])])
        if (!declarers.has(name)) declarers.set(name, node);
    }
    const fields: Field[] = [];
    for (const [name, declarer] of declarers) {
      const always = parts.flatMap((node) => node.properties?.get(name) ?? []);
      const sometimes = present(maybe.map((node) => node.properties?.get(name)));
      if (always.some(isNever)) continue;
      const declared = always.length > 0 || required.has(name);
      const free =
        declared &&
        sometimes.length > 0 &&
        !always.some(constrains) &&
        !parts.some((node) => everyBranchDescribes(node, name));
      const applying = free
        ? { always: [], sometimes: [...sometimes, ANY_VALUE] }
        : always.some(constrains) || sometimes.length === 0
          ? { always, sometimes }
          : oneOrSome(sometimes);
      const [head] = applying.always;
      const owner = head?.name === undefined ? head : undefined;
      const remarks = applying.always === always ? [] : always;
      const nodes = [...always, ...sometimes].flatMap(conjuncts).flatMap(withNullableValue);
      for (const node of [...remarks, owner ?? ANY_VALUE]) this.reading.nodes.add(node);
      fields.push({
        name,
        shape: this.#shape(applying, owner),
        optional: !required.has(name),
        default: first(nodes, "default"),
        deprecated: first(nodes, "deprecated") ?? false,
        doc: fieldDoc(always) ?? first(nodes, "description"),
        title: first(nodes, "title"),
        annotations: remarks.length > 0 ? mergedAnnotations([...remarks, owner ?? {}]) : owner?.annotations,
        locate: declarer.locate && (() => declarer.locate?.("properties", name)),
      });
    }
    return fields;
  }
}

const ANY_VALUE: SchemaNode = {};

/** Whether a property has a schema whichever branch of `node` applies. */
function everyBranchDescribes({ anyOf, oneOf, consequent, alternative }: SchemaNode, name: string): boolean {
  const describes = (branch: SchemaNode | undefined): boolean =>
    branch !== undefined && conjuncts(branch).some((node) => constrains(node.properties?.get(name)));
  return [anyOf, oneOf, [consequent, alternative]].some((branches) => branches?.every(describes));
}

function present(nodes: readonly (SchemaNode | undefined)[]): SchemaNode[] {
  return [...new Set(nodes)].filter((node): node is SchemaNode => node !== undefined && !isNever(node));
}

function oneOrSome(nodes: readonly SchemaNode[]): Applying {
  return nodes.length === 1 ? { always: nodes, sometimes: [] } : { always: [], sometimes: nodes };
}

function constrainsOnlyWith(node: SchemaNode, fields: readonly string[]): boolean {
  return Object.keys(node).every((field) => !syntaxOf.has(field) || fields.includes(field));
}

const isWrapper = (node: SchemaNode): boolean => node.allOf?.length === 1 && constrainsOnlyWith(node, ["allOf"]);
const isMereUnion = (node: SchemaNode): boolean => constrainsOnlyWith(node, ["allOf", "anyOf", "oneOf"]);

function scalar(type: Exclude<JsonType, "array" | "object">, format: string | undefined): ScalarShape {
  const numeric = type === "integer" || type === "number";
  if (numeric && isWide(format)) return { kind: "scalar", type: "int64", label: format };
  return {
    kind: "scalar",
    type: type === "number" ? "float" : type,
    label: numeric || type === "string" ? (format ?? type) : type,
  };
}

export function shapeOf(root: SchemaNode, reading: Reading): Shape {
  return new ShapeBuilder(root, reading).build();
}
