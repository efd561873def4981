import { once } from "../../model/once.js";
import type { Conditional, Described, RecordShape, Shape } from "../../model/shape.js";
import {
  ANY_VALUE,
  type Applying,
  oneOrSome,
  otherProperties,
  present,
  undeclaredProperty,
  withBranches,
} from "./applying.js";
import { conditionalParts } from "./cases.js";
import { branchesOf, constrains, syntaxOf } from "./keywords.js";
import { conjuncts, isNever, type JsonType, type SchemaNode } from "./node.js";
import { first, mergedAnnotations, ownValue } from "./remarks.js";
import { fieldsOf } from "./shape-fields.js";
import { declaredTypes, hintedTypes, listedValues, scalarShape } from "./shape-scalars.js";

/** Whose annotations have found a place in the shapes that were made so far. */
export class Reading {
  readonly nodes = new Set<SchemaNode>();
  /** Branches that became an enum's values, of which only the `meaning` counts. */
  readonly constants = new Set<SchemaNode>();
  /** Some combinations were left out. */
  isPartial = false;
}

/** Combining recursive schemas can give exponentially many shapes. Past this, combinations are no longer made. */
const MAX_COMBINED_SHAPES = 20_000;

/** How the name of a key pattern's case begins. */
const KEYS = "keys ";

class ShapeBuilder {
  readonly #numbers = new Map<SchemaNode, number>();
  readonly #shapes = new Map<SchemaNode | string, Shape>();
  readonly #stripped = new Map<SchemaNode, SchemaNode>();
  readonly #bare = new Map<SchemaNode, SchemaNode>();
  readonly #pending: (() => void)[] = [];
  #combined = 0;

  constructor(
    readonly root: SchemaNode,
    readonly reading: Reading,
  ) {}

  build(): Shape {
    return this.#whole([this.root]);
  }

  #whole(always: readonly SchemaNode[]): Shape {
    return this.#filled({ always, sometimes: [] });
  }

  #filled(applying: Applying): Shape {
    const shape = this.#shape(applying);
    for (const fill of this.#pending) fill();
    this.#pending.length = 0;
    return shape;
  }

  /** Only comparisons need them, so they are made on first use. */
  #objectCases(parts: readonly SchemaNode[], maybe: readonly SchemaNode[], hasRest: boolean): Conditional {
    const hasCases = parts.some((node) => node.patternProperties?.size || branchesOf(node).length > 0);
    if (!hasCases && !hasRest) return {};
    const shared = (): SchemaNode[] => parts.map((node) => this.#unconditional(node)).filter(saysAnything);
    const cases = once(() => {
      const made = new Map<string, Shape>();
      for (const [name, node] of conditionalParts(parts)) made.set(name, this.#whole([node, ...shared()]));
      for (const [pattern, node] of parts.flatMap((part) => [...(part.patternProperties ?? [])]))
        made.set(KEYS + pattern, { kind: "map", value: this.#whole([node]) });
      return made;
    });
    return {
      ...(hasCases && { cases }),
      otherwise: (name) =>
        name.startsWith(KEYS)
          ? { kind: "map", value: this.#whole(present(parts.map(otherProperties))) }
          : this.#whole(shared()),
      restFor: (name) => {
        const nodes = present([...parts, ...maybe].flatMap((node) => undeclaredProperty(node, name))).filter(
          saysAnything,
        );
        return nodes.length > 0 ? this.#filled(oneOrSome(nodes)) : undefined;
      },
    };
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
    // A reference with only remarks beside it shares its target's shape, when a field carries the remarks.
    const [target] = only.allOf ?? [];
    if (more.length === 0 && only === owner && target && isWrapper(only))
      return this.#shape({ always: [target], sometimes: [] });
    const key = more.length === 0 ? only : `${this.#key(applying.always)}|${this.#key(applying.sometimes)}`;
    let shape = this.#shapes.get(key);
    if (!shape) {
      if (more.length > 0 && ++this.#combined > MAX_COMBINED_SHAPES) {
        this.reading.isPartial = true;
        return this.#shape({ always: [only], sometimes: [] });
      }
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
    const values = listedValues(parts, this.reading.constants);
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
    if (type !== "object") return scalarShape(type, parts, maybe);
    const others = [...parts, ...maybe].flatMap((node) => [
      ...(node.patternProperties?.values() ?? []),
      otherProperties(node),
    ]);
    const rests = present(others).filter(saysAnything);
    const fields = fieldsOf(parts, maybe, (applying, owner) => this.#shape(applying, owner), this.reading.nodes);
    const named = (): number =>
      new Set(parts.flatMap((node) => [...(node.properties?.keys() ?? []), ...(node.required ?? [])])).size;
    const keepsAnything = [...parts, ...maybe].some(({ minProperties = 0, patternProperties }) =>
      patternProperties?.size
        ? [...patternProperties.values()].some((node) => !constrains(node))
        : minProperties > 1 && minProperties > named() && rests.length === 0,
    );
    const holders = keepsAnything ? [...rests, ANY_VALUE] : rests;
    const rest = holders.length > 0 ? this.#shape(oneOrSome(holders)) : undefined;
    const conditional = this.#objectCases(parts, maybe, rest !== undefined);
    if (
      fields.length === 0 &&
      !parts.some((node) => node.additionalProperties && isNever(node.additionalProperties) && !rest)
    ) {
      return { kind: "map", value: rest ?? { kind: "unknown" }, ...conditional };
    }
    return { kind: "record", name: first(parts, "name"), fields, rest, ...conditional } satisfies RecordShape;
  }
}

function constrainsOnlyWith(node: SchemaNode, fields: readonly string[]): boolean {
  return Object.keys(node).every((field) => !syntaxOf.has(field) || fields.includes(field));
}

const saysAnything = (node: SchemaNode): boolean => Object.keys(node).some((key) => key !== "locate");
const isWrapper = (node: SchemaNode): boolean => node.allOf?.length === 1 && constrainsOnlyWith(node, ["allOf"]);
const isMereUnion = (node: SchemaNode): boolean => constrainsOnlyWith(node, ["allOf", "anyOf", "oneOf"]);

export function shapeOf(root: SchemaNode, reading: Reading): Shape {
  return new ShapeBuilder(root, reading).build();
}
