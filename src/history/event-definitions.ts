import type { Definition } from "../formats/format.js";
import type { FormatName } from "../model/contract.js";
import { addTo, groupBy } from "../model/groups.js";

interface Referrer {
  readonly format: FormatName;
  readonly id: string;
  readonly file: string;
  readonly annotated: boolean;
  readonly uses: readonly string[];
  /** A list of paths or, in a kept record, an object that has them as keys. */
  readonly files: object;
}

/** A definition that is no event only as long as something else refers to it. */
export interface HeldBack {
  readonly id: string;
  readonly file: string;
  /** The files of one such referrer. */
  readonly by: readonly string[];
}

export interface EventDefinitions<D> {
  /** The loaded definitions that are events, less the kept ones. */
  readonly events: D[];
  /** Kept events that the loaded definitions may change, so that they must be loaded too. */
  readonly disturbed: string[];
  readonly heldBack: HeldBack[];
}

/** An event has an event annotation or, lacking one, no other schema refers to it. */
export function eventDefinitions<D extends Definition & Referrer>(
  loaded: readonly D[],
  kept: ReadonlyMap<string, Referrer> = new Map(),
  established: ReadonlySet<string> = new Set(),
): EventDefinitions<D> {
  const keptIn = groupBy(kept.values(), ({ file }) => file);
  const fresh = loaded.filter(
    ({ format, id, file }) => !keptIn.get(file)?.some((one) => one.format === format && one.id === id),
  );
  const referrers = new Map<string, Referrer[]>();
  for (const referrer of [...kept.values(), ...fresh]) for (const id of referrer.uses) addTo(referrers, id, referrer);
  const referrersOf = ({ format, id }: Referrer): Referrer[] =>
    referrers.get(id)?.filter((other) => other.format === format && other.id !== id) ?? [];

  // Of types that only refer to each other, the first stands for them all.
  const events = new Set<Referrer>([...kept.values(), ...fresh.filter(({ annotated }) => annotated)]);
  const holdersOf = (definition: Referrer): Referrer[] =>
    referrersOf(definition).filter((other) => events.has(other) || !definition.uses.includes(other.id));
  const isTop = (definition: Referrer): boolean => holdersOf(definition).length === 0;
  for (const definition of fresh) if (!definition.auxiliary && isTop(definition)) events.add(definition);

  const taken = new Set([
    ...kept.keys(),
    ...fresh.filter((definition) => events.has(definition)).map(({ event }) => event),
  ]);
  for (const definition of fresh) {
    if (!established.has(definition.event) || taken.has(definition.event)) continue;
    events.add(definition);
    taken.add(definition.event);
  }

  const freshById = groupBy(fresh, ({ id }) => id);
  const isDefinedElsewhere = (record: Referrer, id: string): boolean => {
    const definition = freshById.get(id)?.findLast(({ format }) => format === record.format);
    return definition !== undefined && !Object.hasOwn(record.files, definition.file);
  };
  // A file that was not loaded may have a service, or a type that is no event, that refers to what looks like a new event.
  const doubtful = new Set(
    fresh.flatMap((one) => (events.has(one) && !one.annotated && !established.has(one.event) ? one.file : [])),
  );
  const isDisturbed = (event: string, record: Referrer): boolean =>
    (doubtful.size > 0 && Object.keys(record.files).some((file) => doubtful.has(file))) ||
    (!record.annotated && !established.has(event) && !isTop(record)) ||
    isDefinedElsewhere(record, record.id) ||
    record.uses.some((id) => isDefinedElsewhere(record, id));
  const heldBack = fresh.flatMap((definition) => {
    const { id, file, auxiliary, supports } = definition;
    if (events.has(definition) || (auxiliary && supports === undefined)) return [];
    if (supports !== undefined) return { id, file, by: [supports] };
    const holders = holdersOf(definition);
    const { files } =
      holders.find((holder) => holder.file === file) ?? holders.reduce((a, b) => (a.file <= b.file ? a : b));
    return { id, file, by: Array.isArray(files) ? files : Object.keys(files) };
  });
  return {
    heldBack,
    events: fresh.filter((definition) => events.has(definition)),
    disturbed: [...kept].filter(([event, record]) => isDisturbed(event, record)).map(([event]) => event),
  };
}
