import { LRUCache } from "lru-cache";
import type { Records } from "../store/records.js";
import type { Store } from "../store/store.js";
import type { Transaction } from "../store/transaction.js";
import { Candidates } from "./candidates.js";
import { RegistryError } from "./errors.js";
import type { GatePool } from "./gate/pool.js";

const MAX_ATTEMPTS = 50;

/** A change that needs a slow check first. */
export interface GatedChange<State, Result> {
  /** All that the check depends on, as plain data. */
  observe(records: Records): Promise<State>;
  /** Gives the result if nothing is to be written, or else what writes it. Throws to refuse. */
  decide(state: State): Promise<{ result: Result } | { commit(transaction: Transaction): Promise<Result> }>;
}

/** What every operation works with. */
export class Registry {
  readonly candidates: Candidates;
  /** They expire, since an instance of an older release on the same database changes no stamp. */
  readonly #consumers = new LRUCache<string, string>({
    max: 1,
    ttl: 1000,
    ignoreFetchAbort: true,
    fetchMethod: async () => JSON.stringify(await this.store.read.consumers()),
  });
  readonly #turns = new Map<string, Promise<unknown>>();

  constructor(
    readonly store: Store,
    readonly pool: GatePool,
  ) {
    this.candidates = new Candidates(pool);
  }

  /** `Consumer[]` as JSON, no older than the stamp. Reading them for each check would cost events times consumers. */
  consumersAt(stamp = "none"): Promise<string> {
    return this.#consumers.forceFetch(stamp);
  }

  /**
   * Checks with no lock held, and commits only if what was observed still holds; otherwise it checks again. So two
   * racing changes cannot both pass against the same past. Within an instance, changes to one `target` take turns.
   */
  change<State, Result>(target: string, change: GatedChange<State, Result>): Promise<Result> {
    const result = (this.#turns.get(target) ?? Promise.resolve()).then(() => this.#attempt(change));
    const turn = result
      .catch(() => {})
      .then(() => {
        if (this.#turns.get(target) === turn) this.#turns.delete(target);
      });
    this.#turns.set(target, turn);
    return result;
  }

  async #attempt<State, Result>({ observe, decide }: GatedChange<State, Result>): Promise<Result> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const state = await observe(this.store.read);
      const decision = await decide(state);
      if ("result" in decision) return decision.result;
      const committed = await this.store.write(async (transaction) => {
        const unchanged = JSON.stringify(await observe(transaction)) === JSON.stringify(state);
        return unchanged && { result: await decision.commit(transaction) };
      });
      if (committed) return committed.result;
    }
    throw new RegistryError(503, "Other writers kept changing what this was checked against. Try again.");
  }
}
