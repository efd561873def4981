import { readFileSync } from "node:fs";
import * as v from "valibot";
import { commonKeys, parseStored } from "../io/stored-file.js";
import { decodeText } from "../io/text.js";
import type { Report } from "../model/finding.js";
import { InputError, messageOf } from "../model/input-error.js";
import type { Shard } from "./stream/plan.js";
import { Tally, tallySchema } from "./tally.js";

/** What a shard's JSON report holds beside its findings, so that the reports can be merged. */
export interface ShardState extends Shard {
  readonly formatVersion: number;
  /** A digest of the schemas and the files that it read. */
  readonly inputs: string;
  readonly since?: string | undefined;
  /** `TallyData` as JSON text, which keeps the report's own layout short. */
  readonly tally: string;
}

/** `--since 7d` is another time in each job, as they start one after the other. */
const MAX_SKEW_MS = 6 * 3_600_000;

const shardFile = v.object({
  summary: v.object({ events: v.number() }),
  shard: v.optional(v.looseObject({ formatVersion: v.number() })),
});
const shardState = v.object({
  ...commonKeys,
  index: v.number(),
  count: v.number(),
  inputs: v.string(),
  since: v.optional(v.string()),
  tally: v.string(),
});

function readShard(file: string): v.InferOutput<typeof shardState> & { file: string; events: number } {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (cause) {
    throw new InputError(`cannot read the report: ${messageOf(cause)}`, { file, cause });
  }
  const { summary, shard } = parseStored(shardFile, file, decodeText(bytes, file));
  if (shard) return { ...parseStored(shardState, file, JSON.stringify(shard)), file, events: summary.events };
  throw new InputError("this is not a shard's report.", {
    file,
    fix: "Write it with `replay --shard i/n --format json`.",
  });
}

/** The report that one run over the whole history gives. Throws `InputError` unless each shard is there once. */
export function mergeShards(files: readonly string[]): Report {
  const shards = files.map(readShard);
  const [first] = shards;
  if (!first) throw new InputError("there is no report to merge.");
  const tally = new Tally();
  const missing = new Set(Array.from({ length: first.count }, (_, index) => index + 1));
  for (const { file, index, count, inputs, since, tally: text } of shards) {
    const samePeriod =
      since === first.since || Math.abs(Date.parse(since ?? "") - Date.parse(first.since ?? "")) < MAX_SKEW_MS;
    if (count !== first.count || inputs !== first.inputs || !samePeriod)
      throw new InputError(
        `this shard and ${first.file} are not of one run: their schemas, sources or counts differ.`,
        { file },
      );
    if (!missing.delete(index)) throw new InputError(`shard ${index}/${count} is given twice.`, { file });
    tally.add(parseStored(tallySchema, file, text));
  }
  if (missing.size > 0)
    throw new InputError(
      `no report was given for shard ${[...missing].map((index) => `${index}/${first.count}`).join(", ")}.`,
    );
  return tally.report(first.events, true);
}
