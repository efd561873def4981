import { type Code, join, js, literal } from "../../../emit/code.js";
import type { ConstantsPlan, JsonPlan, MemberPlan } from "../../../emit/json-plan.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { isWide } from "../formats.js";
import { constrains } from "../keywords.js";
import { patternFlags, type SchemaNode } from "../node.js";
import { boundedPattern } from "./bounded-pattern.js";
import { arrayConditions, type Condition, numberConditions, stringConditions } from "./conditions.js";
import { integerFormat, isPlainText } from "./formats.js";
import {
  allConjuncts,
  areExclusive,
  below,
  declaredNames,
  inPlace,
  type Kind,
  kindOf,
  kinds,
  kindsOf,
  listedValues,
  reachable,
  requiredNames,
} from "./graph.js";
import type { RuleWriter } from "./written-rule.js";

/** Schemas whose branches multiply past this take the general path, so that code stays in proportion to them. */
const PLANS_PER_SCHEMA = 20;

/** One way for a value to be valid: the schemas that then hold, and the unions that were split to get there. */
interface Variant {
  readonly kind: Kind;
  readonly parts: readonly SchemaNode[];
  readonly split: readonly (readonly SchemaNode[])[];
  readonly name: string;
}

const NOTHING: JsonPlan = { kind: "constants", values: [] };

function isIntegral({ types }: SchemaNode): boolean {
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
function leftOver({ kind, parts, split }: Variant): SchemaNode[] {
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
function onlyJudge(nodes: readonly SchemaNode[], kind: Kind, isRecord: boolean): boolean {
  const here = reachable(nodes, inPlace);
  if (kind !== "object") return !here.some(shapesValue);
  if (here.some((node) => node.enum || node.patternProperties) || (!isRecord && declaredNames(here).length > 0))
    return false;
  return !reachable(here.flatMap(below), inPlace).some(shapesValue);
}

/** Works out the fast path: how the usual values of a schema are scanned and printed. */
export class Planner {
  readonly #ids = new Map<SchemaNode, number>();
  readonly #plans = new Map<string, JsonPlan>();
  readonly #general = new Map<JsonPlan, SchemaNode>();
  #budget: number;

  constructor(
    private readonly module: ModuleWriter,
    private readonly rules: RuleWriter,
    root: SchemaNode,
  ) {
    this.#budget = PLANS_PER_SCHEMA * reachable([root], (node) => [...inPlace(node), ...below(node)]).length;
  }

  /** The plan for a value that must match all of the schemas. */
  plan(nodes: readonly SchemaNode[], name: string): JsonPlan {
    for (const node of nodes) if (!this.#ids.has(node)) this.#ids.set(node, this.#ids.size);
    const id = [...new Set(nodes.map((node) => this.#ids.get(node)))].sort().join();
    const plan = this.#plans.get(id) ?? this.#build(nodes, name);
    this.#plans.set(id, plan);
    return plan;
  }

  /** Names the `WrittenRule` of a part that is left to the general path. */
  ruleOf(plan: JsonPlan): Code {
    return this.rules.named(this.#general.get(plan) ?? {});
  }

  #build(nodes: readonly SchemaNode[], hint: string): JsonPlan {
    const parts = allConjuncts(nodes);
    const name = parts.find((part) => part.name)?.name ?? hint;
    let admitted = kinds.filter((kind) => nodes.every((node) => kindsOf(node).includes(kind)));
    if (admitted.length === kinds.length)
      admitted = declaredNames(reachable(nodes, inPlace)).length > 0 ? ["object"] : [];
    else if (admitted.length === 0) return NOTHING;
    const variants = admitted.flatMap((kind) => this.#variants({ kind, parts, split: [], name }));
    const plans = this.#budget < 0 ? [] : variants.map((variant) => this.#variantPlan(variant));
    const listed = plans.filter((plan) => plan?.kind === "constants" && !plan.accepts) as ConstantsPlan[];
    const branches = plans.filter(
      (plan): plan is JsonPlan => plan !== undefined && !(plan.kind === "constants" && !plan.accepts),
    );
    if (listed.length > 0) branches.push({ kind: "constants", values: listed.flatMap(({ values }) => values) });
    if (plans.length === 0 || plans.includes(undefined)) branches.push(this.#generalPlan(nodes));
    return branches.length === 1 ? (branches[0] as JsonPlan) : { kind: "choice", branches };
  }

  #generalPlan(nodes: readonly SchemaNode[]): JsonPlan {
    const convert = (value: Code): Code =>
      js`${this.module.runtime("json-values", "decodeJsonPart")}(${this.ruleOf(plan)}, ${value})`;
    const plan: JsonPlan = nodes.some(constrains) ? { kind: "any", convert } : { kind: "any" };
    this.#general.set(plan, nodes.length === 1 ? (nodes[0] as SchemaNode) : { allOf: nodes });
    return plan;
  }

  /** Splits each union whose branches exclude each other. */
  #variants(variant: Variant): Variant[] {
    const { kind, parts, split } = variant;
    if (--this.#budget < 0) return [];
    for (const union of parts.flatMap(({ anyOf, oneOf }) => [anyOf, oneOf])) {
      if (!union || split.includes(union)) continue;
      const branches = union.filter((branch) => kindsOf(branch).includes(kind));
      if (!areExclusive(parts, branches, kind)) continue;
      return branches.flatMap((branch) =>
        this.#variants({
          kind,
          parts: allConjuncts([...parts, branch]),
          split: [...split, union],
          name: branch.name ?? variant.name,
        }),
      );
    }
    return [variant];
  }

  #variantPlan(variant: Variant): JsonPlan | undefined {
    const { kind, parts } = variant;
    const isRecord = declaredNames(parts).length > 0;
    const rest = leftOver(variant);
    if (!onlyJudge(rest, kind, isRecord)) return undefined;
    const conditions = rest.map(
      (node): Condition =>
        (value) =>
          js`${this.module.runtime("json-values", "matchesJsonRule")}(${this.rules.named(node)}, ${value})`,
    );
    const isContainer = kind === "object" || kind === "array";
    if (isContainer && listedValues(parts)) return undefined;
    const plan = !isContainer
      ? this.#scalar(variant, conditions)
      : kind === "array"
        ? this.#list(variant, conditions)
        : isRecord
          ? this.#record(variant, rest.length > 0)
          : this.#map(variant);
    const accepts = (value: Code): Code =>
      join(
        conditions.map((condition) => condition(value)),
        " && ",
      );
    return plan && conditions.length > 0 ? Object.assign(plan, { accepts }) : plan;
  }

  #scalar({ kind, parts }: Variant, conditions: Condition[]): JsonPlan {
    const wide = kind === "number" && parts.some((part) => isWide(part.format));
    const integral = parts.some((part) => isIntegral(part) || integerFormat(part));
    if (kind === "string") conditions.push(...parts.flatMap((part) => stringConditions(this.module, part)));
    if (kind === "number") conditions.push(...parts.flatMap((part) => numberConditions(this.module, part, wide)));
    const listed = listedValues(parts)?.filter((value) => kindOf(value) === kind);
    if (!listed && kind === "string") return { kind, isPlain: parts.some(isPlainText) };
    if (!listed)
      return {
        kind: kind !== "number" ? (kind as "boolean" | "null") : wide ? "bigint" : integral ? "integer" : "number",
      };
    const usual = listed.filter(
      (value) => kind !== "number" || Number.isSafeInteger(value) || (!integral && Math.abs(Number(value)) < 2 ** 52),
    );
    return {
      kind: "constants",
      values: usual.map((value) => [value, literal(wide ? BigInt(value as number) : value === 0 ? 0 : value)]),
    };
  }

  #list({ parts, name }: Variant, conditions: Condition[]): JsonPlan | undefined {
    if (parts.some((part) => part.prefixItems ?? part.contains ?? part.unevaluatedItems)) return undefined;
    const items = parts.flatMap((part) => part.items ?? []);
    // Items that differ may be equal once their undeclared properties are gone.
    const areScalars = items.some((item) => kindsOf(item).every((kind) => kind !== "object" && kind !== "array"));
    if (!areScalars && parts.some((part) => part.uniqueItems)) return undefined;
    conditions.push(...parts.flatMap((part) => arrayConditions(this.module, part)));
    const item = (): JsonPlan => this.plan(items, name);
    return {
      kind: "list",
      get item(): JsonPlan {
        return item();
      },
    };
  }

  #map({ parts, name }: Variant): JsonPlan | undefined {
    if (parts.some((part) => part.patternProperties ?? part.unevaluatedProperties)) return undefined;
    const value = (): JsonPlan =>
      this.plan(
        parts.flatMap((part) => part.additionalProperties ?? []),
        name,
      );
    return {
      kind: "map",
      get value(): JsonPlan {
        return value();
      },
    };
  }

  #record({ parts, split, name }: Variant, isJudged: boolean): JsonPlan {
    const required = new Set(requiredNames(parts));
    const chosen = (node: SchemaNode): SchemaNode[] =>
      [node.anyOf, node.oneOf].flatMap((union) =>
        union && split.includes(union) ? union.filter((branch) => parts.includes(branch)) : [],
      );
    const scopes = parts
      .filter((part) => constrains(part.unevaluatedProperties))
      .map((part) => reachable([part], (node) => [...(node.allOf ?? []), ...chosen(node)]));
    const member = (key: string): MemberPlan => {
      const isEvaluated = scopes.every((scope) => scope.some((part) => part.properties?.has(key)));
      const plan = isEvaluated
        ? this.plan(
            parts.flatMap((part) => schemasOf(part, key)),
            key,
          )
        : NOTHING;
      return { name: key, keys: [key], plan, absent: required.has(key) ? "give-up" : "omit" };
    };
    const watchesRest =
      isJudged ||
      scopes.length > 0 ||
      parts.some((part) => part.patternProperties ?? constrains(part.additionalProperties));
    return {
      kind: "record",
      name,
      members: () => declaredNames(parts).map(member),
      unknown: watchesRest ? "give-up" : "report",
    };
  }
}

function schemasOf(
  { properties, patternProperties = new Map(), additionalProperties }: SchemaNode,
  key: string,
): SchemaNode[] {
  const matching = [...patternProperties].filter(([source]) => boundedPattern(source, patternFlags(source)).test(key));
  const schemas = [properties?.get(key) ?? [], ...matching.map(([, schema]) => schema)].flat();
  return schemas.length === 0 && additionalProperties ? [additionalProperties] : schemas;
}
