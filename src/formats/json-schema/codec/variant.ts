import { isWide } from "../formats.js";
import { conjuncts, type SchemaNode } from "../node.js";
import {
  allConjuncts,
  areExclusive,
  areObjectsApart,
  below,
  declaredNames,
  inPlace,
  type Kind,
  kindsOf,
  MAX_UNTAGGED_BRANCHES,
  reachable,
  requiredNames,
} from "./graph.js";

/** One way for a value to be valid: the schemas that then hold, and the unions that were split to get there. */
export interface Variant {
  readonly kind: Kind;
  readonly parts: readonly SchemaNode[];
  readonly split: readonly (readonly SchemaNode[])[];
  readonly name: string;
  /** If a union was split whose branches overlap: for each other branch, the names that it requires. */
  readonly rivals?: readonly (readonly string[])[];
}

export function isIntegral({ types }: SchemaNode): boolean {
  return types?.includes("integer") === true && !types.includes("number");
}

/** Whether a schema changes what type a number gets, or looks inside an object or array. */
function shapesValue(node: SchemaNode): boolean {
  const looksInside = below(node).length > 0 || node.enum?.some((value) => typeof value === "object" && value !== null);
  const counts =
    node.required ??
    node.dependentRequired ??
    node.dependentSchemas ??
    node.minProperties ??
    node.maxProperties ??
    node.uniqueItems;
  return Boolean(isWide(node.format) || isIntegral(node) || looksInside || counts !== undefined);
}

/** What a plan cannot check as it goes, and so leaves to a check of the finished value. */
export function leftOver({ kind, parts, split }: Variant): SchemaNode[] {
  return parts
    .map(({ anyOf, oneOf, not, condition, consequent, alternative, ...part }) => ({
      anyOf: anyOf && split.includes(anyOf) ? undefined : anyOf,
      oneOf: oneOf && split.includes(oneOf) ? undefined : oneOf,
      ...{ not, condition, consequent, alternative },
      ...(kind === "object" && {
        propertyNames: part.propertyNames,
        minProperties: part.minProperties,
        maxProperties: part.maxProperties,
        dependentRequired: part.dependentRequired,
        dependentSchemas: part.dependentSchemas,
      }),
    }))
    .filter((rest) => Object.values(rest).some((keyword) => keyword !== undefined));
}

/** Whether the schemas decide only if a value is valid, never what is kept of it, and see nothing that is not kept. */
export function onlyJudge(nodes: readonly SchemaNode[], kind: Kind, isRecord: boolean): boolean {
  const here = reachable(nodes, inPlace);
  if (kind !== "object") return !here.some(shapesValue);
  if (here.some((node) => node.enum || node.patternProperties) || (!isRecord && declaredNames(here).length > 0))
    return false;
  return !reachable(here.flatMap(below), inPlace).some(shapesValue);
}

/** Splits one union, if there is one that is worth it. */
export function splitOnce(variant: Variant): Variant[] | undefined {
  const { kind, parts, split } = variant;
  const unions = parts
    .flatMap(({ anyOf, oneOf }) => [anyOf, oneOf])
    .flatMap((union) =>
      union && !split.includes(union)
        ? { union, branches: union.filter((branch) => kindsOf(branch).includes(kind)) }
        : [],
    );
  const taking = (union: readonly SchemaNode[], branch: SchemaNode): Variant => ({
    ...variant,
    parts: allConjuncts([...parts, branch]),
    split: [...split, union],
    name: branch.name ?? variant.name,
  });
  const exclusive = unions.find(({ branches }) => areExclusive(parts, branches, kind));
  if (exclusive) return exclusive.branches.map((branch) => taking(exclusive.union, branch));
  if (kind !== "object" || variant.rivals) return undefined;
  const untagged = unions.find(({ branches }) => areToldByNames(parts, branches));
  return untagged?.branches.map((branch) => {
    const taken = taking(untagged.union, branch);
    const others = untagged.branches.filter((_, index) => index !== untagged.branches.indexOf(branch));
    const rivals = others.map(conjuncts).filter((other) => !areObjectsApart(taken.parts, other));
    return { ...taken, rivals: rivals.map(requiredNames) };
  });
}

/** Whether each branch requires a property, and some do more than judge those that are declared beside them. */
function areToldByNames(parts: readonly SchemaNode[], branches: readonly SchemaNode[]): boolean {
  if (branches.length > MAX_UNTAGGED_BRANCHES) return false;
  if (branches.some((branch) => requiredNames(conjuncts(branch)).length === 0)) return false;
  const declared = new Set(declaredNames(parts));
  const addsNames = declaredNames(reachable(branches, inPlace)).some((name) => !declared.has(name));
  return addsNames || !onlyJudge(branches, "object", true);
}
