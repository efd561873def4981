import { posix } from "node:path";
import * as v from "valibot";
import { fileNameOf } from "../history/project.js";
import { WorkingTree } from "../history/tree.js";
import { commonKeys, FORMAT_VERSION, parseStored } from "../io/stored-file.js";
import { formatJson } from "../model/json.js";
import type { Project } from "../model/settings.js";
import { compareText } from "../model/words.js";
import type { RowSample } from "./drift/sample.js";

const profileFile = v.strictObject({
  ...commonKeys,
  event: v.string(),
  sketches: v.record(
    v.string(),
    v.strictObject({
      unit: v.optional(v.string()),
      version: v.number(),
      sample: v.pipe(v.string(), v.regex(/^(?:[\da-z]+:-?\d+(?: |$))*$/, "Expected pairs such as 1k3f:37")),
    }),
  ),
  forgotten: v.optional(v.array(v.string()), []),
});

export interface Sketch {
  /** The unit that it was captured in, with any scale, and the version that was today's then. */
  readonly unit?: string | undefined;
  readonly version: number;
  readonly sample: RowSample;
}

/** What `capture` knows of an event beside its rows. */
export interface Profile {
  /** By series: a path, or `amount in EUR`. */
  readonly sketches: Map<string, Sketch>;
  /** Keyed tags of the aggregates that must not be captured again, and the mark of their key. */
  readonly forgotten: Set<string>;
}

export const PROFILE_SUFFIX = ".profile.json";

export function profilePath({ settings }: Project, event: string): string {
  return posix.join(settings.fixtures, fileNameOf(event) + PROFILE_SUFFIX);
}

export function readProfile(project: Project, event: string): Profile {
  const file = profilePath(project, event);
  const text = new WorkingTree(project.root).read(file);
  const { sketches = {}, forgotten = [] } = text === undefined ? {} : parseStored(profileFile, file, text);
  const pairsIn = (sample: string): RowSample =>
    [...sample.matchAll(/(\w+):(\S+)/g)].map(([, hash = "", bin]) => [Number.parseInt(hash, 36), Number(bin)]);
  return {
    sketches: new Map(
      Object.entries<v.InferOutput<typeof profileFile>["sketches"][string]>(sketches).map(([key, sketch]) => [
        key,
        { ...sketch, sample: pairsIn(sketch.sample) },
      ]),
    ),
    forgotten: new Set(forgotten),
  };
}

export function formatProfile(event: string, { sketches, forgotten }: Profile): string {
  const written = [...sketches]
    .sort(([a], [b]) => compareText(a, b))
    .map(([key, { unit, version, sample }]) => {
      return [key, { unit, version, sample: sample.map(([hash, bin]) => `${hash.toString(36)}:${bin}`).join(" ") }];
    });
  const tags = forgotten.size > 0 ? [...forgotten].sort() : undefined;
  return `${formatJson({ formatVersion: FORMAT_VERSION, event, sketches: Object.fromEntries(written), forgotten: tags })}\n`;
}
