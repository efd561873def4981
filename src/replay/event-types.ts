import type { RegistryIds } from "../history/registry-ids.js";
import { BoundedMap } from "../model/remembered.js";
import type { Row } from "../model/row.js";
import { ASSEMBLY } from "../runtime/envelope-columns.js";

/** The parts of a Java or .NET class name, or of a URN. */
function segments(name: string): string {
  const bare = name.trim().replace(ASSEMBLY, "");
  return `.${bare.replace(/[:$+/]/g, ".")}`;
}

/** Tells which of the project's events a row is. */
export class EventTypes {
  readonly #known: ReadonlySet<string>;
  readonly #byName = new BoundedMap<string, string | null>();
  /** `null` where two registries gave one id to different events. */
  readonly #byId = new Map<number, { event: string; version: number | undefined } | null>();

  constructor(events: Iterable<string>, registries: RegistryIds) {
    this.#known = new Set(events);
    for (const [event, versions] of Object.values(registries).flatMap(Object.entries<Record<string, number>>))
      for (const [number, id] of Object.entries(versions)) {
        const known = this.#byId.get(id);
        const version = known && known.version !== Number(number) ? undefined : Number(number);
        this.#byId.set(id, known === null || (known && known.event !== event) ? null : { event, version });
      }
  }

  get known(): Iterable<string> {
    return this.#known;
  }

  /** The row, with the type and version that its schema id stands for where it names none. */
  completed(row: Row): Row {
    const known = row.schemaId === undefined ? undefined : this.#byId.get(row.schemaId);
    if (!known || (row.eventType !== undefined && this.named(row.eventType) !== known.event)) return row;
    const identified = row.schemaVersion === undefined && known.version !== undefined;
    return { ...row, eventType: known.event, schemaVersion: row.schemaVersion ?? known.version, identified };
  }

  /** The event of that name, or else the only one whose name is its tail, or of which it is the tail. */
  named(type: string): string | undefined {
    let event = this.#byName.get(type);
    if (event === undefined) {
      event = this.#known.has(type) ? type : this.#byTail(type);
      this.#byName.set(structuredClone(type), event && structuredClone(event));
    }
    return event ?? undefined;
  }

  #byTail(type: string): string | null {
    // MassTransit lists the message's own type first, then its base types.
    for (const name of type.split(";").map(segments)) {
      const isTail = (whole: string, tail: string): boolean => whole.endsWith(tail) && /^\.\p{Lu}|.\./u.test(tail);
      const [match, another] = [...this.#known].filter(
        (event) => isTail(name, segments(event)) || isTail(segments(event), name),
      );
      if (match !== undefined) return another === undefined ? match : null;
    }
    return null;
  }
}
