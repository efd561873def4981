import { createRequire } from "node:module";
import type { Ajv, ErrorObject, Options, Schema, ValidateFunction } from "ajv";
import { messageOf } from "../../../model/input-error.js";
import { isJsonObject, type Json } from "../../../model/json.js";
import { documentOf } from "../document.js";
import { stringFormats } from "../formats.js";
import { DRAFT_2020, reachable } from "../keywords.js";
import type { SchemaNode } from "../node.js";
import { matches } from "../patterns.js";
import { hasFormat } from "./accepts.js";
import { isLocal } from "./facets.js";
import { cached, Undecidable } from "./goal.js";
import { reachedBy } from "./prune.js";

/** Schemas can share parts exponentially often, so this keyword counts the combinations that ajv tries. */
const COUNT = "x-outbox-count";
const MAX_COMBINATIONS = 1_000_000;

const options: Options = {
  passContext: true,
  keywords: [
    {
      keyword: COUNT,
      errors: false,
      validate(this: { tried: number }): boolean {
        if (++this.tried > MAX_COMBINATIONS) throw new RangeError("it tries too many combinations");
        return true;
      },
    },
  ],
  strict: false,
  meta: false,
  validateSchema: false,

  inlineRefs: false,
  allErrors: true,
  ownProperties: true,
  loopRequired: 2,
  loopEnum: 2,
  logger: false,
  code: {
    optimize: false,
    regExp: Object.assign(
      (source: string) => ({ test: (text: string) => matches(source, text), toString: () => source }),
      { code: "RegExp" },
    ),
  },
  formats: {
    ...Object.fromEntries(
      [...stringFormats.keys()].map((format) => [format, (text: string) => hasFormat(format, text)]),
    ),
    int32: { type: "number", validate: (value: number) => value === (value | 0) },
    int64: { type: "number", validate: Number.isInteger },
    uint64: { type: "number", validate: (value: number) => Number.isInteger(value) && value >= 0 },
  },
};

/** An instance keeps all that it has compiled, so it is replaced now and then. */
const COMPILATIONS_PER_INSTANCE = 500;
const instances = new Map<string, Ajv>();
let compilations = 0;

function ajvFor(module: "ajv" | "ajv/dist/2020.js"): Ajv {
  if (++compilations % COMPILATIONS_PER_INSTANCE === 0) instances.clear();
  if (!instances.has(module))
    instances.set(module, new (createRequire(import.meta.url)(module) as typeof Ajv)(options));
  return instances.get(module) as Ajv;
}

export function holdsBigint(value: unknown): boolean {
  return typeof value === "bigint" || (typeof value === "object" && value !== null && containsBigint(value));
}

const containsBigint = cached((container: object): boolean => Object.values(container).some(holdsBigint));

/** ajv knows no `bigint`. */
function withDoubles(value: unknown): unknown {
  if (typeof value === "bigint") return Number(value);
  if (!holdsBigint(value)) return value;
  if (Array.isArray(value)) return value.map(withDoubles);
  return isJsonObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withDoubles(inner)]))
    : value;
}

/** ajv nests the code of each branch inside the one before it, which takes quadratic time to compile. */
const WIDEST_UNION = 100;

function groupsOf(branches: readonly SchemaNode[]): SchemaNode[][] {
  return Array.from({ length: Math.ceil(branches.length / WIDEST_UNION) }, (_, index) =>
    branches.slice(index * WIDEST_UNION, (index + 1) * WIDEST_UNION),
  );
}

/** The keywords that say with narrow unions what a node says with wide ones. */
function inGroups({ anyOf = [], oneOf = [], allOf = [] }: SchemaNode): SchemaNode {
  const some = (branches: readonly SchemaNode[]): SchemaNode[] => groupsOf(branches).map((group) => ({ anyOf: group }));
  return {
    ...(anyOf.length > WIDEST_UNION && { anyOf: some(anyOf) }),
    // One group has a match, and some group has just one. A branch that is used twice would be compiled on its own.
    ...(oneOf.length > WIDEST_UNION && {
      oneOf: some(oneOf),
      allOf: [...allOf, { anyOf: groupsOf(oneOf.map((branch) => ({ ...branch }))).map((group) => ({ oneOf: group })) }],
    }),
  };
}

/** What ajv, with formats asserted, finds wrong with each payload. */
export function referenceErrors(root: SchemaNode, payloads: readonly Json[]): ErrorObject[][] {
  const pruned = reachedBy(root, payloads);
  const nodes = [...reachable(pruned)];
  for (const node of nodes) if (!isLocal(node)) Object.assign(node, inGroups(node), { extras: { [COUNT]: true } });
  const document = documentOf(pruned);
  const late = document !== false && document.$schema === DRAFT_2020;
  const ajv = ajvFor(late ? "ajv/dist/2020.js" : "ajv");
  // Its code for tracking evaluated properties throws on some valid schemas, so it is left out where nothing asks.
  ajv.opts.unevaluated = late && nodes.some((node) => node.unevaluatedItems ?? node.unevaluatedProperties);
  const count = { tried: 0 };
  try {
    const validate: ValidateFunction = ajv.compile(withDoubles(document) as Schema);
    return payloads.map((payload) => (validate.call(count, withDoubles(payload)) ? [] : (validate.errors ?? [])));
  } catch (cause) {
    throw new Undecidable(`ajv fails on the payload that seems to break it: ${messageOf(cause)}`, { cause });
  }
}
