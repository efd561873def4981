import { posix } from "node:path";
import * as v from "valibot";
import { FORMAT_VERSION, parseStored } from "../io/stored-file.js";
import { formatJson } from "../model/json.js";
import type { Settings } from "../model/settings.js";
import { waiverFile } from "./file-schemas.js";
import { contractsPath, fileNameOf } from "./project.js";
import type { Tree } from "./tree.js";

export type WaiverTerms = Omit<v.InferOutput<typeof waiverFile>, "$schema" | "formatVersion">;

export interface Waiver extends WaiverTerms {
  /** The id of the finding that it accepts. */
  readonly id: string;
  readonly file: string;
}

// A time that does not parse would never pass, and so the waiver would never lapse.
const exists = (date: string | undefined): boolean => date === undefined || !Number.isNaN(endOf(date));
const NO_SUCH_TIME = "Expected a date such as 2027-03-31";
const soundWaiver = v.pipe(
  waiverFile,
  v.forward(
    v.check(({ expires }) => exists(expires), NO_SUCH_TIME),
    ["expires"],
  ),
  v.forward(
    v.check(({ rows }) => exists(rows?.until), NO_SUCH_TIME),
    ["rows", "until"],
  ),
);

export function waiverPath(settings: Settings, id: string): string {
  return contractsPath(settings, "waivers", `${fileNameOf(id)}.json`);
}

export function readWaivers(tree: Tree, settings: Settings): Waiver[] {
  return tree
    .list(contractsPath(settings, "waivers"))
    .filter((file) => /\.json$/i.test(file))
    .map((file) => ({
      ...parseStored(soundWaiver, file, tree.read(file) ?? ""),
      id: posix.basename(file).slice(0, -5).toLowerCase(),
      file,
    }));
}

/** Throws `InputError` for terms that could not be read back. */
export function formatWaiver(file: string, terms: WaiverTerms): string {
  const text = `${formatJson({ formatVersion: FORMAT_VERSION, ...terms })}\n`;
  parseStored(waiverFile, file, text);
  return text;
}

/** A date alone stands for the end of that day, in UTC. */
export function endOf(date: string): number {
  return Date.parse(date.includes("T") ? date : `${date}T23:59:59.999Z`);
}
