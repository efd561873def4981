import { canonicalJson, isJsonObject, type Json, type JsonObject } from "../../../model/json.js";
import { remembered } from "../../../model/remembered.js";
import type { Identities } from "../identity.js";
import { conjuncts, type JsonType, type SchemaNode, typeAllows, typeOfValue } from "../node.js";
import { cached, type Demand } from "./goal.js";

/** The properties of a branch that take listed values only. */
export function tagsOf(branch: SchemaNode): [string, SchemaNode][] {
  const properties = conjuncts(branch).flatMap((node) => [...(node.properties ?? [])]);
  return properties.flatMap(([name, schema]) =>
    conjuncts(schema).flatMap((node): [string, SchemaNode][] => (node.enum ? [[name, { enum: node.enum }]] : [])),
  );
}

/** The properties for which each branch lists values that no other branch lists. */
export const discriminatorsOf = cached((branches: readonly SchemaNode[]): string[] => {
  const tags = branches.map((branch) => new Map(tagsOf(branch)));
  return [...(tags[0]?.keys() ?? [])].filter((name) => areApart(tags.map((own) => own.get(name))));
});

/** Whether each branch lists values that no other branch lists. */
export const listApart = cached((branches: readonly SchemaNode[]): boolean => areApart(branches));

const keyOf = (value: Json): string => canonicalJson(typeof value === "bigint" ? Number(value) : value);

function areApart(nodes: readonly (SchemaNode | undefined)[]): boolean {
  if (!nodes.every((node) => node?.enum)) return false;
  const keys = nodes.flatMap((node) => node?.enum ?? []).map(keyOf);
  return new Set(keys).size === keys.length;
}

/** The branches that a value of a type may match. */
export const branchesFor = cached((branches: readonly SchemaNode[]) =>
  remembered((type: JsonType) =>
    branches.filter((branch) => conjuncts(branch).every((node) => typeAllows(node, type))),
  ),
);

/** Up to here, trying each branch is as quick as looking one up. */
export const NARROW_UNION = 8;

/** Finds the branches of a wide union by the values that they list: for the property `tag`, or else for themselves. */
export interface BranchIndex {
  readonly tag?: string;
  listing(values: readonly Json[]): SchemaNode[];
}

export const indexesOf = cached((branches: readonly SchemaNode[]): BranchIndex[] => {
  if (branches.length <= NARROW_UNION) return [];
  return (listApart(branches) ? [undefined] : discriminatorsOf(branches)).map((tag) => {
    const byKey = new Map<string, SchemaNode>();
    for (const branch of branches) {
      const list = tag === undefined ? branch : new Map(tagsOf(branch)).get(tag);
      for (const value of list?.enum ?? []) byKey.set(keyOf(value), branch);
    }
    return { tag, listing: (values) => [...new Set(values.flatMap((value) => byKey.get(keyOf(value)) ?? []))] };
  });
});

/** The branches that a value may match, and perhaps more. */
export function candidatesFor(all: readonly SchemaNode[], value: Json): readonly SchemaNode[] {
  if (all.length <= NARROW_UNION) return all;
  const branches = branchesFor(all)(typeOfValue(value));
  for (const { tag, listing } of indexesOf(branches)) {
    if (tag === undefined) return listing([value]);
    if (isJsonObject(value) && Object.hasOwn(value, tag)) return listing([value[tag] ?? null]);
  }
  return branches;
}

/** For each branch, what tells that a value was meant for it: its types, its constants, and its discriminators. */
export function outlinesOf(branches: readonly SchemaNode[], identities: Identities): Demand[] {
  const tags = branches.map(tagsOf);
  const variants = new Map<string, Set<string>>();
  for (const [name, schema] of tags.flat())
    variants.set(name, (variants.get(name) ?? new Set<string>()).add(identities.of(schema)));
  const discriminates = ([name, schema]: [string, SchemaNode]): boolean =>
    (variants.get(name)?.size ?? 0) > 1 || schema.enum?.length === 1;
  return branches.map((branch, index) => ({
    properties: new Map(tags[index]?.filter(discriminates)),
    allOf: conjuncts(branch).map(({ types, enum: values, anyOf, oneOf }) => {
      const inner = anyOf ?? oneOf;
      return { types, enum: values, anyOf: inner?.map((one) => ({ types: one.types, enum: one.enum })) };
    }),
  }));
}

/** The branch whose properties are most like the object's. */
export function nearestBranch(branches: readonly SchemaNode[], object: JsonObject): SchemaNode | undefined {
  const likeness = (branch: SchemaNode): number => {
    const nodes = conjuncts(branch);
    const declared = Object.keys(object).filter((name) => nodes.some((node) => node.properties?.has(name)));
    const missing = nodes.flatMap((node) => node.required ?? []).filter((name) => !Object.hasOwn(object, name));
    return 2 * declared.length - missing.length;
  };
  const likenesses = branches.map(likeness);
  return branches[likenesses.indexOf(likenesses.reduce((most, one) => Math.max(most, one), Number.NEGATIVE_INFINITY))];
}
