import type { RegistryIds } from "../history/registry-ids.js";
import type { Row } from "../model/row.js";
import { EventNames } from "../runtime/event-names.js";

/** Tells which of the project's events a row is, by its type or its schema id. */
export class EventTypes extends EventNames {
  /** `null` where two registries gave one id to different events. */
  readonly #byId = new Map<number, { event: string; version: number | undefined } | null>();

  constructor(events: Iterable<string>, registries: RegistryIds) {
    super(events);
    for (const [event, versions] of Object.values(registries).flatMap(Object.entries<Record<string, number>>))
      for (const [number, id] of Object.entries(versions)) {
        const known = this.#byId.get(id);
        const version = known && known.version !== Number(number) ? undefined : Number(number);
        this.#byId.set(id, known === null || (known && known.event !== event) ? null : { event, version });
      }
  }

  /** The row, with the type and version that its schema id stands for where it names none. */
  completed(row: Row): Row {
    const known = row.schemaId === undefined ? undefined : this.#byId.get(row.schemaId);
    if (!known || (row.eventType !== undefined && this.named(row.eventType) !== known.event)) return row;
    const identified = row.schemaVersion === undefined && known.version !== undefined;
    return { ...row, eventType: known.event, schemaVersion: row.schemaVersion ?? known.version, identified };
  }
}
