/** The first and the last unpublished version of an aggregate whose predecessor is not in the table. */
export interface Gap {
  readonly first: bigint;
  readonly last: bigint;
}

interface Watch {
  /** Versions up to this one no longer wait. */
  cleared: bigint;
  /** The wait that is under way, for versions up to `through`. */
  wait?: { readonly through: bigint; readonly until: number; horizon?: bigint } | undefined;
}

/**
 * Decides when a version that is missing is no longer waited for: after a grace period, and once every transaction that
 * had written anything by then has ended. Until then it may be in one of them.
 */
export class Gaps {
  #watches = new Map<string, Watch>();

  constructor(private readonly graceMs: number) {}

  /** When the next grace period ends. */
  get nextDue(): number {
    let due = Number.POSITIVE_INFINITY;
    for (const { wait } of this.#watches.values())
      if (wait && wait.horizon === undefined) due = Math.min(due, wait.until);
    return due;
  }

  /** Call it before taking a snapshot. `newTransactionId` is above that of every transaction that has written. */
  async fixHorizons(newTransactionId: () => Promise<bigint>): Promise<void> {
    const now = performance.now();
    if (this.nextDue > now) return;
    const horizon = await newTransactionId();
    for (const { wait } of this.#watches.values()) if (wait && wait.until <= now) wait.horizon ??= horizon;
  }

  /**
   * Takes a snapshot's gaps, its oldest running transaction and the aggregates that it left out. It gives the version
   * from which each aggregate must wait, and the aggregates that go on past a gap for the first time.
   */
  judge(
    gaps: ReadonlyMap<string, Gap>,
    oldestRunning: bigint,
    leftOut: readonly string[],
  ): { waiting: Map<string, bigint>; passed: string[] } {
    const watches = new Map<string, Watch>();
    for (const aggregate of leftOut) watches.set(aggregate, this.#watches.get(aggregate) ?? { cleared: 0n });
    const waiting = new Map<string, bigint>();
    const passed: string[] = [];
    for (const [aggregate, { first, last }] of gaps) {
      const watch = this.#watches.get(aggregate) ?? { cleared: 0n };
      watches.set(aggregate, watch);
      if (watch.wait?.horizon !== undefined && watch.wait.horizon < oldestRunning) {
        watch.cleared = watch.wait.through;
        watch.wait = undefined;
        if (first <= watch.cleared) passed.push(aggregate);
      }
      if (last <= watch.cleared) continue;
      watch.wait ??= { through: last, until: performance.now() + this.graceMs };
      waiting.set(aggregate, first > watch.cleared ? first : watch.cleared + 1n);
    }
    this.#watches = watches;
    return { waiting, passed };
  }
}
