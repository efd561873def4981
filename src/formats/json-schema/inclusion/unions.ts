import { canonicalJson, type JsonObject } from "../../../model/json.js";
import type { Identities } from "../identity.js";
import { conjuncts, type SchemaNode } from "../node.js";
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
  return [...(tags[0]?.keys() ?? [])].filter((name) => {
    const values = tags
      .flatMap((own) => own.get(name)?.enum ?? [])
      .map((value) => canonicalJson(typeof value === "bigint" ? Number(value) : value));
    return tags.every((own) => own.has(name)) && new Set(values).size === values.length;
  });
});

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
  return branches.toSorted((one, other) => likeness(other) - likeness(one))[0];
}
