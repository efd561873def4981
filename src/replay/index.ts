import { statSync } from "node:fs";
import { readRegistryIds } from "../history/registry-ids.js";
import { FORMAT_VERSION } from "../io/stored-file.js";
import type { Report } from "../model/finding.js";
import { digest } from "../model/hash.js";
import { InputError } from "../model/input-error.js";
import { canonicalJson } from "../model/json.js";
import { deferredHash, eventNames } from "./deferred.js";
import { type HistoryOptions, openHistory } from "./setup.js";
import type { ShardState } from "./shards.js";
import { Checkpoint } from "./stream/checkpoint.js";
import { Plan, parseShard } from "./stream/plan.js";
import { scan } from "./stream/scan.js";
import { packHistory } from "./stream/transfer.js";
import { Tally, type TallyData } from "./tally.js";

export interface ReplayOptions extends HistoryOptions {
  /** `i/n`: reads only the ith of n shares, and adds what `merge` needs to the report. */
  readonly shard?: string | undefined;
  /** Continues an interrupted run of the same sources, if there is one. */
  readonly resume?: boolean | undefined;
}

export interface ReplayReport extends Report {
  readonly shard?: ShardState;
}

/** Streams a history through the generated decoders. Waivers and severity settings are left to the caller. */
export async function replay(options: ReplayOptions): Promise<ReplayReport> {
  const shard = options.shard === undefined ? undefined : parseShard(options.shard);
  const { reading, ...setup } = await openHistory(options);
  const { project, histories } = setup;
  const plan = await Plan.of(options.sources, reading, shard);
  if (options.resume && plan.parts.some(({ mainThread }) => mainThread))
    throw new InputError("a pipe cannot be resumed, since nothing shows that it carries the same rows again.");

  // `since` is left out: an age such as 7d is another time in each job.
  const { table, event, columns, dump } = reading;
  const files = plan.parts.filter(({ kind }) => kind === "file");
  const { objects, events } = project.settings;
  const schemas = [histories.map(packHistory), deferredHash(setup), objects, events, readRegistryIds(project)];
  const inputs = digest(canonicalJson([schemas, table, event, columns, dump, files.map(({ id, size }) => [id, size])]));

  const tally = new Tally();
  const run = digest(canonicalJson([project.root, options.sources, shard, table, reading.since?.slice(0, 10)]));
  const modified = files.map((part) => ("path" in part ? statSync(String(part.path)).mtimeMs : 0));
  const checkpoint = new Checkpoint(run, digest(canonicalJson([inputs, modified])), tally);
  if (options.resume) checkpoint.restore();
  plan.finished = new Set(checkpoint.finished);
  try {
    await scan<TallyData>({ kind: "replay" }, setup, plan, options, (result, { id }) => {
      tally.add(result);
      checkpoint.finish(id);
    });
  } catch (error) {
    checkpoint.save();
    throw error;
  }
  checkpoint.remove();

  const report = tally.report(eventNames(setup).length, shard === undefined);
  if (!shard) return report;
  return {
    ...report,
    shard: { formatVersion: FORMAT_VERSION, ...shard, inputs, since: reading.since, tally: JSON.stringify(tally.data) },
  };
}
