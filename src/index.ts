import type { CheckOptions } from "./check/check.js";
import type { ReleaseOptions } from "./check/release/release.js";
import type { GenerateOptions, GenerateResult } from "./codegen/index.js";
import type { Report } from "./model/finding.js";
import type { ReplayOptions } from "./replay/index.js";

export { type DiffOptions, type DiffResult, diff, type SchemaSource } from "./check/diff.js";
export type { Finding } from "./model/finding.js";
export { InputError } from "./model/input-error.js";
export type { CheckOptions, GenerateOptions, GenerateResult, ReleaseOptions, ReplayOptions, Report };

// Each call loads its own code, so that a program pays only for what it uses.

/** Proves that every event ever written still reads and still means the same. Throws `InputError` if it cannot run. */
export async function check(options?: CheckOptions): Promise<Report> {
  return (await import("./check/check.js")).check(options);
}

/** Runs the gate and, only if it passes, appends each changed event's next version to the ledger. */
export async function release(options?: ReleaseOptions): Promise<Report> {
  return (await import("./check/release/release.js")).release(options);
}

/** Writes typed codecs for the project's events. */
export async function generate(options?: GenerateOptions): Promise<GenerateResult> {
  return (await import("./codegen/index.js")).generate(options);
}

/** Streams stored history through the generated decoders. Findings are grouped by cause. */
export async function replay(options: ReplayOptions): Promise<Report> {
  const [history, { applyPolicy }, { openProject }] = await Promise.all([
    import("./replay/index.js"),
    import("./check/policy.js"),
    import("./history/project.js"),
  ]);
  return applyPolicy(openProject(options.cwd), await history.replay(options));
}
