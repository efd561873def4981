import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import * as v from "valibot";
import { commonKeys, FORMAT_VERSION, parseStored } from "../../io/stored-file.js";
import { writeAtomically } from "../../io/write.js";
import { InputError } from "../../model/input-error.js";
import { type Tally, tallySchema } from "../tally.js";

const checkpointFile = v.object({
  ...commonKeys,
  inputs: v.string(),
  finished: v.array(v.string()),
  tally: tallySchema,
});

const MIN_INTERVAL_MS = 3000;
/** Saving takes at most about this share of a run. */
const TIME_SHARE = 0.02;

/** The finished parts of a run and what they came to, kept in the user's cache until the run ends. */
export class Checkpoint {
  readonly finished = new Set<string>();
  readonly #file: string;
  #due = performance.now() + MIN_INTERVAL_MS;

  /** `run` names the command line, and `inputs` all that must stay the same for its results to be kept. */
  constructor(
    run: string,
    private readonly inputs: string,
    private readonly tally: Tally,
  ) {
    const cache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
    this.#file = resolve(cache, "outbox-schema", `replay-${run}.json`);
  }

  /** With no interrupted run to continue, the run starts from the beginning. */
  restore(): void {
    if (!existsSync(this.#file)) return;
    const { inputs, finished, tally } = parseStored(checkpointFile, this.#file, readFileSync(this.#file, "utf8"));
    if (inputs !== this.inputs)
      throw new InputError("the schemas or the files have changed since the run was interrupted.", {
        fix: "Run it again without --resume.",
      });
    this.tally.add(tally);
    for (const id of finished) this.finished.add(id);
  }

  finish(id: string): void {
    this.finished.add(id);
    if (performance.now() >= this.#due) this.save();
  }

  save(): void {
    if (this.finished.size === 0) return;
    const started = performance.now();
    const { inputs, finished, tally } = this;
    const saved = { formatVersion: FORMAT_VERSION, inputs, finished: [...finished], tally: tally.data };
    try {
      mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
      writeAtomically(this.#file, JSON.stringify(saved));
    } catch {
      // A home folder that cannot be written costs the chance to resume, and must not cost the run.
    }
    const now = performance.now();
    this.#due = now + Math.max(MIN_INTERVAL_MS, (now - started) / TIME_SHARE);
  }

  remove(): void {
    if (existsSync(this.#file)) rmSync(this.#file, { force: true });
  }
}
