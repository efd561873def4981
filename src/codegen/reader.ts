import { join, js } from "../emit/code.js";
import { skimmerFor } from "../emit/json-skim.js";
import { ModuleWriter } from "../emit/module.js";
import { codecEmitter } from "../formats/index.js";
import { eventAnnotations } from "../model/annotations.js";
import { type Contract, currentVersion, type EventHistory } from "../model/contract.js";
import type { Payload } from "../model/row.js";
import type { Versions } from "../runtime/versions.js";
import type { Written } from "../runtime/written.js";
import { emitDecoding } from "./decoding.js";
import { erasOf } from "./eras.js";
import { evaluate } from "./evaluate.js";
import { exemptRows } from "./invariant-history.js";
import { LazyDecoders } from "./lazy-decoders.js";

export interface Invariant {
  readonly expression: string;
  /** The deepest fields that it reads. */
  readonly paths: readonly string[];
  /** Never throws. It is met where it needs a field that is absent. */
  isMet(value: unknown): boolean;
  /** Whether it is met, or needs a field that the row's `version` did not have. */
  holds(value: unknown, version?: number): boolean;
}

type Scan = (depth: number) => unknown;

/** Reads rows with the code that `generate` writes. Its methods throw `DecodeError`, and can be passed on unbound. */
export interface EventReader {
  readonly event: string;
  /** Today's value, validated and upcast. Invariants and currencies are not checked. */
  read(payload: Payload, written: Written): unknown;
  /** `read`, for JSON text. */
  readText(text: string, written: Written): unknown;
  /**
   * Compiles what `skimFrom` takes to read a version as `readText` does, if there is such a scan. It may leave out the
   * text of fields that are named in `unread`.
   */
  scanners(unread: ReadonlySet<string>): (version: number | undefined) => Scan | undefined;
  /** The version that the row names, or else that the settings assign to it. */
  versionOf(payload: Payload, written: Written): number | undefined;
  /** Today's, less any that does not compile. */
  readonly invariants: readonly Invariant[];
}

interface Compiled {
  readonly versions: Versions;
  /** Reads today's version. */
  readonly text: (text: string) => unknown;
  readonly unambiguous: boolean;
}

/** Each decoder is compiled when a row first needs it. */
async function compileVersions(history: EventHistory): Promise<Compiled> {
  const module = new ModuleWriter();
  const source = new LazyDecoders();
  const { versions: table, today, unambiguous } = await emitDecoding(module, history, source);
  const [versions, text] = evaluate<[Versions, Compiled["text"]]>(
    module,
    js`[${table}, ${today.text}]`,
    source.functions,
  );
  return { versions, text, unambiguous };
}

export async function compileReader(history: EventHistory): Promise<EventReader> {
  const { versions, text, unambiguous } = await compileVersions(history);
  const current = currentVersion(history);
  // A format with layouts has a decoder for each version that wrote.
  const emitter = await codecEmitter(current.contract.format);
  const alike = emitter.layouts ? [current] : (erasOf(history)[0]?.members ?? []);
  const direct = new Set(alike.map(({ version }) => version));
  const isDirect = (version: number | undefined): boolean =>
    !history.foreignNumbers && (version === undefined ? unambiguous : direct.has(version));
  return {
    event: history.event,
    read: (payload, written) => versions.read(payload, written),
    readText: (payload, written) =>
      isDirect(written.schemaVersion) ? text(payload) : versions.read({ kind: "text", text: payload }, written),
    scanners(unread): ReturnType<EventReader["scanners"]> {
      const own = new ModuleWriter();
      const skimmer = skimmerFor(own, emitter.jsonPlan(own, current.contract), unread);
      const scan = skimmer && evaluate<Scan>(own, skimmer);
      return (version) => (isDirect(version) ? scan : undefined);
    },
    versionOf: (payload, written) => versions.versionOf(payload, written),
    invariants: await compileInvariants(history),
  };
}

/** Reads payloads as exactly one version, with no upcasting. */
export async function compileDecoder(contract: Contract): Promise<(payload: Payload) => unknown> {
  const alone = {
    event: contract.event,
    versions: [{ version: 1, minReader: 1, contract }],
    released: true,
    assignVersions: [],
  };
  const { versions } = await compileVersions(alone);
  return (payload) => versions.read(payload, {});
}

async function compileInvariants(history: EventHistory): Promise<Invariant[]> {
  const { contract } = currentVersion(history);
  const { invariants = [] } = eventAnnotations(contract);
  if (invariants.length === 0) return [];
  const { celProblem, emitPredicate } = await import("../emit/cel.js");
  const module = new ModuleWriter();
  const compiled = invariants
    .filter((expression) => !celProblem(expression, contract.shape))
    .map((expression) => ({ expression, ...emitPredicate(module, expression, contract.shape) }));
  const tests = evaluate<((value: unknown) => boolean | undefined)[]>(
    module,
    js`[${join(
      compiled.map(({ test }) => test),
      ", ",
    )}]`,
  );
  return compiled.map(({ expression, paths }, index) => {
    const test = tests[index] as (value: unknown) => boolean | undefined;
    const exempt = exemptRows(history, paths);
    const isMet = (value: unknown): boolean => test(value) !== false;
    return { expression, paths, isMet, holds: (value, version) => isMet(value) || exempt(value, version) };
  });
}
