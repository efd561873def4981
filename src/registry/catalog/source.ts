import type { Ledger } from "../../history/ledger.js";
import type { Consumer } from "../../model/consumer.js";
import type { EventHistory } from "../../model/contract.js";
import type { Mode } from "../../model/settings.js";
import type { ObjectModel } from "../../model/structure.js";

export interface CatalogEvent extends EventHistory {
  /** Why each withdrawn version was withdrawn. */
  readonly withdrawals?: ReadonlyMap<number, string>;
  /** Why the event was retired, if it was. */
  readonly retired?: string;
}

/** What a catalog shows. A page asks only for the events on it; the search index asks for all. */
export interface CatalogSource {
  /** Every event's type. */
  readonly events: readonly string[];
  /** Only asked for one of `events`. Upcasters are never run, and may be left out. */
  history(event: string): CatalogEvent | Promise<CatalogEvent>;
  readonly consumers: readonly Consumer[];
  readonly objects?: ObjectModel;
  readonly mode?: Mode;
}

/** What only a ledger's markers tell of an event. */
export function marksOf({ releases, retired }: Ledger): Pick<CatalogEvent, "withdrawals" | "retired"> {
  const withdrawals = releases.flatMap(({ version, withdrawn }) => (withdrawn ? [[version, withdrawn] as const] : []));
  return { withdrawals: new Map(withdrawals), retired };
}
