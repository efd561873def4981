import type { Part } from "../../rows/index.js";
import type { CoverageOptions } from "../capture/coverage-job.js";
import type { ReplaySetup } from "../replayer.js";

/** Reads one part at a time, and gives plain data that can be merged in any order. */
export type Job<Result> = (part: Part) => Promise<Result>;

export type JobSpec = { readonly kind: "replay" } | ({ readonly kind: "capture" } & CoverageOptions);

export async function openJob(spec: JobSpec, setup: ReplaySetup): Promise<Job<unknown>> {
  if (spec.kind === "replay") return (await import("../tally-job.js")).tallyJob(setup);
  return (await import("../capture/coverage-job.js")).coverageJob(setup, spec);
}
