import { type Code, get, join, js, literal } from "../../../emit/code.js";
import type { ConstantsPlan, JsonPlan, MemberPlan, RecordPlan, RestPlan } from "../../../emit/json-plan.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { isWide } from "../formats.js";
import { schemasOfProperty } from "../inclusion/accepts.js";
import { describesRest } from "../inclusion/facets.js";
import { constrains } from "../keywords.js";
import { patternFlags, type SchemaNode, schemasByName } from "../node.js";
import { arrayConditions, type Condition, numberConditions, stringConditions } from "./conditions.js";
import { integerFormat, isPlainText, patternTest } from "./formats.js";
import {
  allConjuncts,
  below,
  declaredNames,
  inPlace,
  kindOf,
  kinds,
  kindsOf,
  listedValues,
  reachable,
  requiredNames,
} from "./graph.js";
import { isIntegral, leftOver, onlyJudge, splitOnce, type Variant } from "./variant.js";
import type { RuleWriter } from "./written-rule.js";

/** Schemas whose branches multiply past this take the general path, so that code stays in proportion to them. */
const PLANS_PER_SCHEMA = 20;
/** So does a longer tuple, whose code would nest too deeply to compile. */
const LONGEST_TUPLE = 500;

const NOTHING: JsonPlan = { kind: "constants", values: [] };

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
    const isPartial = plans.length === 0 || plans.includes(undefined) || variants.some(({ rivals }) => rivals);
    if (isPartial) branches.push(this.#generalPlan(nodes));
    return branches.length === 1 ? (branches[0] as JsonPlan) : { kind: "choice", branches };
  }

  #generalPlan(nodes: readonly SchemaNode[]): JsonPlan {
    const convert = (value: Code): Code =>
      js`${this.module.runtime("json-values", "decodeJsonPart")}(${this.ruleOf(plan)}, ${value})`;
    const plan: JsonPlan = nodes.some(constrains) ? { kind: "any", convert } : { kind: "any" };
    this.#general.set(plan, nodes.length === 1 ? (nodes[0] as SchemaNode) : { allOf: nodes });
    return plan;
  }

  #variants(variant: Variant): Variant[] {
    if (--this.#budget < 0) return [];
    return splitOnce(variant)?.flatMap((one) => this.#variants(one)) ?? [variant];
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
        : this.#object(variant, rest, conditions);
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
    if (parts.some((part) => part.contains ?? part.unevaluatedItems)) return undefined;
    const length = Math.max(0, ...parts.map((part) => part.prefixItems?.length ?? 0));
    if (length > LONGEST_TUPLE) return undefined;
    const items = parts.flatMap((part) => part.items ?? []);
    // Items that differ may be equal once their undeclared properties are gone.
    const areScalars = items.some((item) => kindsOf(item).every((kind) => kind !== "object" && kind !== "array"));
    if ((length > 0 || !areScalars) && parts.some((part) => part.uniqueItems)) return undefined;
    conditions.push(...parts.flatMap((part) => arrayConditions(this.module, part)));
    const at = (index: number): JsonPlan =>
      this.plan(
        parts.flatMap((part) => part.prefixItems?.[index] ?? part.items ?? []),
        name,
      );
    if (length === 0)
      return {
        kind: "list",
        get item(): JsonPlan {
          return at(0);
        },
      };
    return {
      kind: "tuple",
      get prefix(): JsonPlan[] {
        return Array.from({ length }, (_, index) => at(index));
      },
      get item(): JsonPlan {
        return at(length);
      },
    };
  }

  #object(variant: Variant, judges: readonly SchemaNode[], conditions: Condition[]): JsonPlan | undefined {
    const { parts, rivals = [] } = variant;
    const [declared, required] = [declaredNames(parts), requiredNames(parts)];
    // What a judge applies in place may declare more names, or give the others a schema.
    const rest = judges.every((judge) => inPlace(judge).length === 0) ? this.#rest(variant) : undefined;
    const isMap = declared.length === 0 && !parts.some((part) => part.patternProperties ?? part.unevaluatedProperties);
    if (declared.length === 0 && !isMap && !rest) return undefined;
    // The value must lack a name that each rival requires. A plain record gives up on any that it does not declare.
    for (const names of rivals) {
      if (!rest && names.some((name) => !declared.includes(name))) continue;
      const optional = names.filter((name) => !required.includes(name));
      if (optional.length === 0) return undefined;
      const lacks = (value: Code): Code[] => optional.map((name) => js`${get(value, name)} === undefined`);
      conditions.push((value) => js`(${join(lacks(value), " || ")})`);
    }
    return isMap ? this.#map(variant) : this.#record(variant, judges.length + rivals.length > 0, rest);
  }

  #map({ parts, name }: Variant): JsonPlan {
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

  /** How the keys that are kept, though no property has their name, are read. One that two patterns match is rare. */
  #rest({ parts, name }: Variant): (() => RestPlan[]) | undefined {
    const sources = [...new Set(parts.flatMap((part) => [...(part.patternProperties?.keys() ?? [])]))];
    const keepsOthers = parts.some(describesRest);
    if (parts.some((part) => part.unevaluatedProperties) || (sources.length === 0 && !keepsOthers)) return undefined;
    const matches = (source: string, key: Code): Code =>
      js`${patternTest(this.module, source, patternFlags(source))}.test(${key})`;
    const under = (source?: string): JsonPlan =>
      this.plan(
        parts.flatMap(
          ({ patternProperties, additionalProperties }) =>
            (source === undefined ? undefined : patternProperties?.get(source)) ?? additionalProperties ?? [],
        ),
        name,
      );
    const overlaps = (key: Code): Code =>
      js`${join(
        sources.map((source) => matches(source, key)),
        " + ",
      )} > 1`;
    return () => [
      ...(sources.length > 1 ? [{ takes: overlaps, plan: NOTHING }] : []),
      ...sources.map((source) => ({ takes: (key: Code) => matches(source, key), plan: under(source) })),
      ...(keepsOthers ? [{ plan: under() }] : []),
    ];
  }

  #record({ parts, split, name }: Variant, isJudged: boolean, rest: RecordPlan["rest"]): JsonPlan {
    const required = new Set(requiredNames(parts));
    const chosen = (node: SchemaNode): SchemaNode[] =>
      [node.anyOf, node.oneOf].flatMap((union) =>
        union && split.includes(union) ? union.filter((branch) => parts.includes(branch)) : [],
      );
    const scopes = parts
      .filter((part) => constrains(part.unevaluatedProperties))
      .map((part) => reachable([part], (node) => [...(node.allOf ?? []), ...chosen(node)]));
    // A long `allOf` need not be searched for each name, unless some part speaks of names that it does not list.
    const listed = !parts.some((part) => part.patternProperties ?? part.additionalProperties) && schemasByName(parts);
    const schemasOf = (key: string): SchemaNode[] =>
      listed ? (listed.get(key) ?? []) : parts.flatMap((part) => schemasOfProperty(part, key));
    const member = (key: string): MemberPlan => {
      const isEvaluated = scopes.every((scope) => scope.some((part) => part.properties?.has(key)));
      const plan = isEvaluated ? this.plan(schemasOf(key), key) : NOTHING;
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
      rest,
    };
  }
}
