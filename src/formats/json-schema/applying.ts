import { branchesOf } from "./keywords.js";
import { isNever, type SchemaNode } from "./node.js";
import { matches } from "./patterns.js";

/** The schemas of one value: those that always apply, and those that apply under some condition. */
export interface Applying {
  readonly always: readonly SchemaNode[];
  readonly sometimes: readonly SchemaNode[];
}

export const ANY_VALUE: SchemaNode = {};

/** The nodes, and all that may apply to the same value through them. */
export function withBranches(nodes: readonly SchemaNode[]): SchemaNode[] {
  const found = new Set(nodes);
  for (const node of found) for (const inner of [...(node.allOf ?? []), ...branchesOf(node)]) found.add(inner);
  return [...found];
}

export function present(nodes: readonly (SchemaNode | undefined)[]): SchemaNode[] {
  return [...new Set(nodes)].filter((node): node is SchemaNode => node !== undefined && !isNever(node));
}

export function oneOrSome(nodes: readonly SchemaNode[]): Applying {
  return nodes.length === 1 ? { always: nodes, sometimes: [] } : { always: [], sometimes: nodes };
}

export function otherProperties(node: SchemaNode): SchemaNode | undefined {
  return node.additionalProperties ?? node.unevaluatedProperties;
}

/** The schemas that `node` gives a property which it does not name. */
export function undeclaredProperty(node: SchemaNode, name: string): (SchemaNode | undefined)[] {
  const matching = [...(node.patternProperties ?? [])].filter(([pattern]) => matches(pattern, name));
  return matching.length > 0 ? matching.map(([, schema]) => schema) : [otherProperties(node)];
}
