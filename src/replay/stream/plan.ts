import { InputError } from "../../model/input-error.js";
import { type Part, planParts, type SourceOptions, sourceKind, subdivide } from "../../rows/index.js";

/** The `index`th of `count` jobs, from 1. */
export interface Shard {
  readonly index: number;
  readonly count: number;
}

export function parseShard(text: string): Shard {
  const [, index = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(text)?.map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InputError(`--shard takes i/n with i from 1 to n, such as 2/4, and not "${text}".`);
}

/** The parts of some sources, and which of them this run has to read. */
export class Plan {
  /** The ids of parts that an earlier run has read. */
  finished: ReadonlySet<string> = new Set();

  private constructor(
    readonly parts: readonly Part[],
    private readonly shard: Shard,
    /** A table or a topic, whose parts may differ from one plan to the next. An empty topic has none. */
    readonly isLive: boolean,
  ) {}

  static async of(
    sources: readonly string[],
    options: SourceOptions,
    shard: Shard = { index: 1, count: 1 },
  ): Promise<Plan> {
    const planned = await Promise.all([...new Set(sources)].map((source) => planParts(source, options)));
    // Two databases may each have a table of one name. A file that also lies in a named folder is read once.
    const parts = planned.flatMap((ofSource, index) =>
      ofSource.map((part) => (part.kind === "file" ? part : { ...part, id: `${index} ${part.id}` })),
    );
    const isLive = sources.some((source) => sourceKind(source) !== "file");
    return new Plan([...new Map(parts.map((part) => [part.id, part])).values()], shard, isLive);
  }

  /** A table can be drained and a period quiet, but files with no row at all are an export that failed. */
  get expectsRows(): boolean {
    if (this.isLive || this.finished.size > 0 || this.parts.some(({ options }) => options.since)) return false;
    return this.shard.count === 1 || this.parts.every(({ size, mainThread }) => size === 0 && !mainThread);
  }

  /** What is left to read of the files. */
  get bytes(): number {
    return sum(this.#left().filter(({ kind }) => kind === "file"));
  }

  /** In the parts' own measure. That of a pipe or an archive is not known before it is read. */
  get size(): number | undefined {
    const left = this.#left();
    return left.some(({ id, streamed, size }) => streamed && (size === 0 || id.endsWith(".gz")))
      ? undefined
      : sum(left);
  }

  async *remaining(): AsyncGenerator<Part> {
    for (const part of this.#left()) {
      let index = 0;
      for await (const piece of subdivide(part))
        if (!this.finished.has(piece.id) && (!this.#isShared(part) || this.#isMine(index++))) yield piece;
    }
  }

  /** With too few parts to go round, every shard unpacks a stream and replays its own pieces of it. */
  #isShared({ streamed }: Part): boolean {
    return streamed === true && this.parts.length < this.shard.count;
  }

  #isMine(ordinal: number): boolean {
    return ordinal % this.shard.count === this.shard.index - 1;
  }

  #left(): Part[] {
    // Files are counted apart from live parts, whose number can change between two jobs' plans.
    let files = 0;
    const mine = this.parts.filter((part) => this.#isMine(part.ordinal ?? files++) || this.#isShared(part));
    return mine.filter(({ id }) => !this.finished.has(id));
  }
}

function sum(parts: readonly Part[]): number {
  return parts.reduce((total, { size }) => total + size, 0);
}
