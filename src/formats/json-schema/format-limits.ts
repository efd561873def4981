import { groupBy } from "../../model/groups.js";
import { canonicalJson, type JsonObject } from "../../model/json.js";
import { type ReadOptions, type StructuralBreak, structureRules } from "../../model/structure.js";
import type { SchemaNode } from "./node.js";
import { pathsOf } from "./paths.js";

/** Bounds on dates and times that ajv-formats asserts, though no draft has them. */
export const FORMAT_LIMIT = /^format(Exclusive)?(Minimum|Maximum)$/;

export function formatLimits(extras: JsonObject | undefined): string[] {
  if (!extras) return [];
  const keywords = Object.keys(extras).filter((keyword) => FORMAT_LIMIT.test(keyword));
  return keywords.sort().map((keyword) => `${keyword} ${canonicalJson(extras[keyword])}`);
}

/** We do not order dates, so a limit that only the reader has is not proven. */
export function unprovenLimits(writer: SchemaNode, reader: SchemaNode, { labels }: ReadOptions): StructuralBreak[] {
  const limited = [...pathsOf(reader)].filter(([{ extras }]) => formatLimits(extras).length > 0);
  const written = groupBy(pathsOf(writer), ([, path]) => path);
  return limited.flatMap(([{ extras }, path]) => {
    const there = written.get(path) ?? [];
    const kept = there.flatMap(([node]) => formatLimits(node.extras));
    return formatLimits(extras)
      .filter((limit) => there.length > 0 && !kept.includes(limit))
      .map((change) => ({
        rule: structureRules.undecided,
        path,
        change,
        message: `${labels.reader} has ${change}, which ajv asserts, and ${labels.writer} does not.`,
      }));
  });
}
