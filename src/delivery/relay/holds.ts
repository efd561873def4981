import { backoffMs } from "../timing.js";

/** A row that was not sent. It keeps back the later rows of its aggregate, and no others. */
export interface HeldRow {
  /** The `id` column, as text. */
  readonly id: string;
  readonly eventId: string | undefined;
  readonly eventType: string | undefined;
  readonly aggregateId: string;
  readonly reason: string;
}

interface Hold {
  readonly row: HeldRow;
  readonly failures: number;
  readonly retryAt: number;
}

/** The aggregates that are held. Each is left out of the passes for a growing while, and then tried again. */
export class Holds {
  readonly #holds = new Map<string, Hold>();

  constructor(private readonly report: (row: HeldRow) => void) {}

  get aggregates(): string[] {
    return [...this.#holds.keys()];
  }

  /** Those that are not yet due for another try. */
  resting(now: number): string[] {
    return [...this.#holds].flatMap(([aggregate, { retryAt }]) => (retryAt > now ? aggregate : []));
  }

  add(row: HeldRow): void {
    const known = this.#holds.get(row.aggregateId);
    const failures = (known?.failures ?? 0) + 1;
    this.#holds.set(row.aggregateId, { row, failures, retryAt: performance.now() + backoffMs(failures, 1000, 30_000) });
    if (known?.row.id !== row.id || known.row.reason !== row.reason) this.report(row);
  }

  /** After a whole pass that began at `began`: what was due then, and was not held again, is free. */
  release(began: number): void {
    for (const [aggregate, { retryAt }] of this.#holds) if (retryAt <= began) this.#holds.delete(aggregate);
  }
}
