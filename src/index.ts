import type { CheckOptions } from "./check/check.js";
import { type DiffOptions, type DiffResult, diffSources, type SchemaSource } from "./check/diff.js";
import type { ReleaseOptions } from "./check/release/release.js";
import type { GenerateOptions, GenerateResult } from "./codegen/index.js";
import { requireOptions, requireSource } from "./library-options.js";
import type { Report } from "./model/finding.js";
import { list, required } from "./model/options.js";
import type { ReplayOptions } from "./replay/index.js";

export type { Finding } from "./model/finding.js";
export { InputError } from "./model/input-error.js";
export type {
  CheckOptions,
  DiffOptions,
  DiffResult,
  GenerateOptions,
  GenerateResult,
  ReleaseOptions,
  ReplayOptions,
  Report,
  SchemaSource,
};

/** Compares two versions of a schema, in structure and meaning. Throws `InputError` if either does not load. */
export async function diff(older: SchemaSource, newer: SchemaSource, options: DiffOptions = {}): Promise<DiffResult> {
  requireSource("older", older);
  requireSource("newer", newer);
  requireOptions(options);
  return diffSources(older, newer, options);
}

// Each other call loads its own code, so that a program pays only for what it uses.

/** Proves that every event ever written still reads and still means the same. Throws `InputError` if it cannot run. */
export async function check(options?: CheckOptions): Promise<Report> {
  requireOptions(options);
  return (await import("./check/check.js")).check(options);
}

/** Runs the gate and, only if it passes, appends each changed event's next version to the ledger. */
export async function release(options?: ReleaseOptions): Promise<Report> {
  requireOptions(options);
  return (await import("./check/release/release.js")).release(options);
}

/** Writes typed codecs for the project's events. */
export async function generate(options?: GenerateOptions): Promise<GenerateResult> {
  requireOptions(options);
  return (await import("./codegen/index.js")).generate(options);
}

/** Streams stored history through the generated decoders. Findings are grouped by cause. */
export async function replay(options: ReplayOptions): Promise<Report> {
  requireOptions(options, { sources: required(list) });
  const [history, { applyPolicy }, { openProject }] = await Promise.all([
    import("./replay/index.js"),
    import("./check/policy.js"),
    import("./history/project.js"),
  ]);
  return applyPolicy(openProject(options.cwd), await history.replay(options));
}
