import type { ErrorObject } from "ajv";
import type { Json } from "../../../model/json.js";
import type { Payload } from "../../../model/row.js";
import { childPath } from "../../../model/shape.js";
import { type ReadOptions, type StructuralBreak, structureRules } from "../../../model/structure.js";
import { parseExactJson } from "../../../runtime/exact-json.js";
import { isWide } from "../formats.js";
import { fingerprintOf } from "../identity.js";
import { reachable, spelling } from "../keywords.js";
import type { SchemaNode } from "../node.js";
import { type Cause, CauseFinder } from "./causes.js";
import { cached } from "./goal.js";
import { referenceErrors } from "./reference.js";
import { Solver } from "./solver.js";
import { asDecoded, isOpen, withOpenEnums } from "./views.js";
import { wordingOf } from "./wording.js";

const traitsOf = cached((root: SchemaNode) => {
  const nodes = [...reachable(root)];
  return { hasOpenEnum: nodes.some(isOpen), hasWideInteger: nodes.some(({ format }) => isWide(format)) };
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

function holdsBigint(value: unknown): boolean {
  return (
    typeof value === "bigint" || (typeof value === "object" && value !== null && Object.values(value).some(holdsBigint))
  );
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

interface Shown {
  readonly cause: Cause;
  readonly payload: Json;
}

function compare(writer: SchemaNode, reader: SchemaNode, options: ReadOptions): StructuralBreak[] {
  const solver = new Solver([writer, reader]);
  const { validator } = solver;
  const causes = new CauseFinder(solver, {
    node: writer,
    role: options.objects === "declared" ? "writes" : "holds",
  }).find(reader);
  const made = causes.flatMap((cause) => (cause.answer.is === "found" ? [{ cause, payload: cause.answer.value }] : []));
  const holds = (node: SchemaNode, payload: Json): boolean =>
    solver.bounded(() => validator.accepts(node, payload)) === true;

  const confirmed = new Map<Cause, StructuralBreak>();
  const confirm = (shown: readonly Shown[]): void => {
    if (shown.length === 0) return;
    const payloads = shown.map(({ payload }) => payload);
    const [refused, rejected] = [referenceErrors(writer, payloads), referenceErrors(reader, payloads)];
    for (const [index, { cause, payload }] of shown.entries()) {
      solver.bounded(() => {
        const { value, pointer } = cause.site.find(payload, cause.demand);
        let outcome = refused[index]?.length === 0 ? outcomeOf(cause, pointer, rejected[index] ?? []) : undefined;
        // ajv rounds such an integer, so only exact arithmetic can confirm this one.
        if (
          !outcome &&
          holdsBigint(payload) &&
          validator.accepts(writer, payload) &&
          !validator.accepts(reader, payload)
        ) {
          outcome = `${pointer || "the payload"} is out of range`;
        }
        if (outcome)
          confirmed.set(cause, {
            ...wordingOf(cause, value, options.labels),
            path: pathOf(cause),
            witness: { payload, outcome },
          });
      });
    }
  };
  const failure = solver.bounded(() => {
    const rows = made.length > 0 ? valuesOf(options.stored?.() ?? []) : [];
    confirm(
      made.flatMap(({ cause }) => {
        const demand = cause.site.demand(cause.demand);
        const payload = rows.find((row) => holds(demand, row) && holds(writer, row));
        return payload === undefined ? [] : [{ cause, payload }];
      }),
    );
    confirm(made.filter(({ cause }) => !confirmed.has(cause)));
  });
  const unconfirmed =
    failure?.is === "unknown" ? failure.reason : "ajv does not confirm the payload that seems to break it";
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
  const broken = new Set(breaks.flatMap(({ path, witness }) => (witness ? [path] : [])));
  const distinct = new Map<string, StructuralBreak>();
  for (const found of breaks) {
    const key = JSON.stringify([found.rule.id, found.path, found.witness ? found.change : ""]);
    if (!distinct.has(key) && (found.witness || !broken.has(found.path))) distinct.set(key, found);
  }
  return [...distinct.values()];
}
