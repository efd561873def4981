import { isVerifiedFile, latestRelease, VERIFIED_FILE } from "../../history/ledger.js";
import { hashOf } from "../../history/tree.js";
import { formatVerified, type Verified } from "../../history/verified.js";
import type { Finding } from "../../model/finding.js";
import { formatJson } from "../../model/json.js";
import { compareText } from "../../model/words.js";
import { semanticsRules } from "../../semantics/rules.js";
import type { Examined } from "../examine.js";
import { inputsHash } from "../workspace.js";
import type { Plan } from "./plan.js";

/** What is kept of a finished plan until the whole gate has passed. It holds no contract. */
export interface Outcome extends Pick<Plan, "writes" | "findings"> {
  readonly folder: string;
  readonly appends: boolean;
  /** The ids of the findings that its new versions go out in spite of. */
  readonly accepted: readonly string[];
  /** Absent if no schema defines the event. */
  readonly madeOf?: Pick<Verified, "schema" | "inputs" | "identicalTo">;
}

export function outcomeOf(plan: Plan): Outcome {
  const { writes, findings, pending, ledger } = plan;
  const accepted = pending.flatMap((version) => version.accepted ?? []).map(({ id }) => id);
  return { writes, findings, folder: ledger.folder, appends: pending.length > 0, accepted, madeOf: madeOf(plan) };
}

function madeOf(plan: Plan): Outcome["madeOf"] {
  const { workspace, surveyed, ledger } = plan;
  if (!surveyed.record) return undefined;
  const files = plan.files().filter((path) => !isVerifiedFile(path));
  const hashAll = (paths: readonly string[]): string =>
    hashOf(Buffer.from(paths.map((path) => plan.read(path)).join("")));
  const latest = latestRelease(ledger);
  const document = surveyed.contract?.document;
  const isIdentical = latest && (latest.schema === document || formatJson(latest.schema) === formatJson(document));
  return {
    schema: surveyed.record,
    inputs: inputsHash(workspace, ledger.event, files, hashAll(files)),
    identicalTo: isIdentical ? [latest.file, hashAll([latest.file])] : undefined,
  };
}

/** Adds `verified.json` to the writes, or its deletion if the event has an error. */
export function addVerified({ writes, folder, accepted, madeOf }: Outcome, examined: Examined | undefined): void {
  const file = `${folder}/${VERIFIED_FILE}`;
  const settled = new Set(accepted);
  // An unfilled replacement is told to the change that makes it, and not to later ones.
  const remains = ({ id, rule }: Finding): boolean =>
    !settled.has(id) && rule !== semanticsRules.replacementUnfilled.id;
  const findings = examined?.findings.filter(remains) ?? [];
  if (!madeOf || !examined || findings.some(({ severity }) => severity === "error")) {
    writes.set(file, undefined);
    return;
  }
  const { schema, inputs, identicalTo } = madeOf;
  const fixtures = Object.fromEntries(Object.entries(examined.fixtures).sort(([a], [b]) => compareText(a, b)));
  writes.set(file, formatVerified({ schema, inputs, fixtures, identicalTo, findings }));
}
