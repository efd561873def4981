import type { ErrorObject } from "ajv";
import type { Json } from "../../../model/json.js";
import type { Payload } from "../../../model/row.js";
import { childPath } from "../../../model/shape.js";
import { type ReadOptions, type StructuralBreak, structureRules } from "../../../model/structure.js";
import { parseExactJson } from "../../../runtime/exact-json.js";
import { formatLimits, unprovenLimits } from "../format-limits.js";
import { isWide, stringFormats } from "../formats.js";
import { fingerprintOf, type Identities } from "../identity.js";
import { reachable, spelling } from "../keywords.js";
import type { SchemaNode } from "../node.js";
import { type Cause, CauseFinder } from "./causes.js";
import { cached } from "./goal.js";
import { checkingOnly } from "./prune.js";
import { holdsBigint, referenceErrors } from "./reference.js";
import { demandIdentities, Solver } from "./solver.js";
import { asDecoded, isOpen, withOpenEnums, withoutStringFormats } from "./views.js";
import { wordingOf } from "./wording.js";

const traitsOf = cached((root: SchemaNode) => {
  const nodes = [...reachable(root)];
  return {
    hasFormatLimit: nodes.some(({ extras }) => formatLimits(extras).length > 0),
    hasOpenEnum: nodes.some(isOpen),
    hasWideInteger: nodes.some(({ format }) => isWide(format)),
    hasStringFormat: nodes.some(({ format = "" }) => stringFormats.has(format)),
    hasStringDemand: nodes.some(
      ({ minLength, maxLength, pattern }) => (minLength ?? maxLength ?? pattern) !== undefined,
    ),
  };
});

function valuesOf(payloads: readonly Payload[]): Json[] {
  return payloads.flatMap((payload) => {
    if (payload.kind === "value") return [payload.value];
    try {
      return [parseExactJson(payload.kind === "text" ? payload.text : new TextDecoder().decode(payload.bytes)) as Json];
    } catch {
      // Replay reports a row that is not JSON.
      return [];
    }
  });
}

/** Of all that the reader finds wrong with a payload, the error that this cause is about. */
function outcomeOf({ keyword, key }: Cause, pointer: string, errors: readonly ErrorObject[]): string | undefined {
  const nameIn = ({ params }: ErrorObject): string | undefined =>
    params.additionalProperty ?? params.unevaluatedProperty;
  const names: string[] =
    keyword === "overlap"
      ? ["oneOf"]
      : keyword === "anyOf"
        ? ["anyOf", "oneOf"]
        : [spelling[keyword as "types"] ?? keyword];
  const here = errors.filter(
    (error) => error.instancePath + (nameIn(error) === undefined ? "" : `/${nameIn(error)}`) === pointer,
  );
  const error =
    here.find((one) => names.includes(one.keyword) && one.params.missingProperty === key) ?? here[0] ?? errors[0];
  const name = error && nameIn(error);
  return (
    error &&
    `${error.instancePath || "the payload"} ${error.message}${name === undefined ? "" : `: ${JSON.stringify(name)}`}`
  );
}

function pathOf({ site, keyword, key }: Cause): string {
  return keyword === "required" && key !== undefined ? childPath(site.path, key) : site.path;
}

function undecided(cause: Cause, reason: string, { labels }: ReadOptions): StructuralBreak {
  const change = [...cause.site.possible, cause.reader].map(fingerprintOf).join();
  const message = `Whether ${labels.reader} reads all that ${labels.writer} writes is not known, because ${reason}.`;
  return { rule: structureRules.undecided, path: pathOf(cause), change, message };
}

interface Comparison {
  readonly writer: SchemaNode;
  readonly reader: SchemaNode;
  readonly solver: Solver;
  readonly options: ReadOptions;
}

const identitiesByPair = cached((_one: SchemaNode) => new WeakMap<SchemaNode, Identities>());

/** The second direction of a comparison takes over what the first worked out about the two graphs. */
function identitiesOf(writer: SchemaNode, reader: SchemaNode): Identities {
  const known = identitiesByPair(reader).get(writer);
  if (known && identitiesByPair(reader).delete(writer)) return known;
  const identities = demandIdentities();
  identities.add([writer, reader]);
  identitiesByPair(writer).set(reader, identities);
  return identities;
}

interface Shown {
  readonly cause: Cause;
  readonly payload: Json;
}

/** The breaks that ajv confirms with these payloads. */
function confirm(shown: readonly Shown[], { writer, reader, solver, options }: Comparison): [Cause, StructuralBreak][] {
  if (shown.length === 0) return [];
  const payloads = shown.map(({ payload }) => payload);
  const places = shown.map(({ cause, payload }) => solver.afresh(() => cause.site.find(payload, cause.demand)));
  const names = new Set(
    places.flatMap(({ pointer }) => pointer.split("/")).map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~")),
  );
  const refused = referenceErrors(writer, payloads);
  const rejected = referenceErrors(shown.every(isAboutOneValue) ? checkingOnly(reader, names) : reader, payloads);
  const accepts = (node: SchemaNode, payload: Json): boolean =>
    solver.afresh(() => solver.validator.accepts(node, payload));
  return shown.flatMap(({ cause, payload }, index): [Cause, StructuralBreak][] => {
    const { value = null, pointer = "" } = places[index] ?? {};
    let outcome = refused[index]?.length === 0 ? outcomeOf(cause, pointer, rejected[index] ?? []) : undefined;
    // ajv rounds such an integer, so only exact arithmetic can confirm this one.
    if (!outcome && holdsBigint(payload) && accepts(writer, payload) && !accepts(reader, payload))
      outcome = `${pointer || "the payload"} is out of range`;
    return outcome
      ? [[cause, { ...wordingOf(cause, value, options.labels), path: pathOf(cause), witness: { payload, outcome } }]]
      : [];
  });
}

/** The reader fails on the way to the cause, whatever the payload's other properties hold. */
function isAboutOneValue({ cause: { keyword, site } }: Shown): boolean {
  return keyword !== "schema" && keyword !== "anyOf" && !site.inUnion;
}

function storedWitnesses(causes: readonly Cause[], { writer, solver, options }: Comparison): Shown[] {
  const rows = causes.length > 0 ? valuesOf(options.stored?.() ?? []) : [];
  const holds = (node: SchemaNode, payload: Json): boolean =>
    solver.bounded(() => solver.validator.accepts(node, payload)) === true;
  return causes.flatMap((cause) => {
    const demand = cause.site.demand(cause.demand);
    const payload = rows.find((row) => holds(demand, row) && holds(writer, row));
    return payload === undefined ? [] : [{ cause, payload }];
  });
}

function compare(writer: SchemaNode, reader: SchemaNode, options: ReadOptions): StructuralBreak[] {
  const solver = new Solver(identitiesOf(writer, reader));
  const comparison = { writer, reader, solver, options };
  const causes = new CauseFinder(solver, {
    node: writer,
    role: options.objects === "declared" ? "writes" : "holds",
  }).find(reader);
  const made = causes.flatMap((cause) => (cause.answer.is === "found" ? [{ cause, payload: cause.answer.value }] : []));
  const confirmed = new Map<Cause, StructuralBreak>();
  let unconfirmed = "ajv does not confirm the payload that seems to break it";
  for (const shown of [
    storedWitnesses(
      made.map(({ cause }) => cause),
      comparison,
    ),
    made,
  ]) {
    const result = solver.bounded(() =>
      confirm(
        shown.filter(({ cause }) => !confirmed.has(cause)),
        comparison,
      ),
    );
    if (Array.isArray(result)) for (const [cause, found] of result) confirmed.set(cause, found);
    else if (result.is === "unknown") unconfirmed = result.reason;
  }
  return causes.map(
    (cause) =>
      confirmed.get(cause) ??
      undecided(cause, cause.answer.is === "unknown" ? cause.answer.reason : unconfirmed, options),
  );
}

/** Everything that `writer` can write and `reader` rejects, one break a cause. */
export function breaksBetween(writer: SchemaNode, declared: SchemaNode, options: ReadOptions): StructuralBreak[] {
  // `open` lets an old reader take new values. It does not let a new schema forget values that old data holds.
  const reader = options.newer === "writer" && traitsOf(declared).hasOpenEnum ? withOpenEnums(declared) : declared;
  const breaks = compare(writer, reader, options);
  if (traitsOf(writer).hasWideInteger) {
    const known = new Set(breaks.map(({ path }) => path));
    const decoded = compare(asDecoded(writer), asDecoded(reader), options);
    breaks.push(
      ...decoded.filter(({ path, witness }) => !known.has(path) && (!witness || holdsBigint(witness.payload))),
    );
  }
  // Many producers never assert `format`, so a new length or pattern cannot lean on it.
  if (!breaks.some(({ witness }) => witness) && traitsOf(writer).hasStringFormat && traitsOf(reader).hasStringDemand) {
    const lax = compare(withoutStringFormats(writer), withoutStringFormats(reader), options);
    const aside = "That takes a producer that does not assert `format`, which validators need not.";
    breaks.push(...lax.map((found) => ({ ...found, message: `${found.message} ${aside}` })));
  }
  const broken = new Set(breaks.flatMap(({ path, witness }) => (witness ? [path] : [])));
  const distinct = new Map<string, StructuralBreak>();
  for (const found of breaks) {
    const key = JSON.stringify([found.rule.id, found.path, found.witness ? found.change : ""]);
    if (!distinct.has(key) && (found.witness || !broken.has(found.path))) distinct.set(key, found);
  }
  return [
    ...distinct.values(),
    ...(traitsOf(declared).hasFormatLimit ? unprovenLimits(writer, declared, options) : []),
  ];
}
