import pMap from "p-map";
import type { Finding } from "../../model/finding.js";
import { addTo } from "../../model/groups.js";
import { InputError } from "../../model/input-error.js";
import { eventSettings, type Settings } from "../../model/settings.js";
import { didYouMean } from "../../model/suggest.js";
import { contextOf } from "../protocol.js";
import type { PublishedEvent } from "../protocol-outbox.js";
import type { Registry } from "./connect.js";
import { basesNamed, discover, type Expected, eventBases, type FoundEvent } from "./discover.js";
import { splitSubject } from "./subjects.js";

/** Where an event comes from: its exact ledger on an outbox-schema server, or else its subjects. */
export type Source = FoundEvent | { readonly event: string; readonly served: PublishedEvent };

/** With neither events nor subjects, it is all that the registry has. */
export interface Selection {
  readonly events?: readonly string[];
  readonly subjects?: readonly string[];
  /** By event, the base of the subjects that it was taken from before. */
  readonly remembered?: ReadonlyMap<string, string>;
}

export async function sourcesOf(
  { reader, outbox, url, parallel }: Registry,
  settings: Settings,
  { events = [], subjects = [], remembered }: Selection,
): Promise<{ sources: Source[]; findings: Finding[] }> {
  const everything = events.length + subjects.length === 0;
  const wanted = new Set(events);
  const named = basesNamed(reader, subjects);
  const summaries = (await outbox?.events()) ?? [];
  const basesOf = new Map(
    summaries.map(({ event, registrations }) => [
      event,
      registrations.map(({ subject }) => splitSubject(subject).base),
    ]),
  );
  const exact = [...basesOf].filter(
    ([event, bases]) => everything || wanted.has(event) || bases.some((base) => named.includes(base)),
  );
  const served = await pMap(exact, async ([event]) => ({ event, served: await outbox?.event(event) }), parallel);

  const covered = new Set([...basesOf.values()].flat());
  const families = [...reader.families.keys()];
  const sought = events.filter((event) => !basesOf.has(event));
  const likely = (event: string): string[] => {
    const before = remembered?.get(event);
    if (before !== undefined) return [before];
    const names = [event, `${event}-value`, `${eventSettings(settings, event).topic ?? event}-value`];
    const endings = [`.${event}`, `-${event}`];
    return families.filter(
      (base) => names.includes(base) || (endings.some((end) => base.endsWith(end)) && !contextOf(base)),
    );
  };
  const seekers = new Map<string, string[]>();
  for (const event of sought) for (const base of named.length > 0 ? named : likely(event)) addTo(seekers, base, event);
  const bases = everything ? await eventBases(reader, covered) : named.length > 0 ? named : [...seekers.keys()];
  const expected = (base: string): Expected | undefined => {
    const [name, rival] = seekers.get(base) ?? [];
    if (name === undefined || rival !== undefined) return undefined;
    return { name, isChosen: named.length === 1 || remembered?.get(name) === base };
  };
  const { events: found, findings } = await discover(
    reader,
    bases.filter((base) => !covered.has(base) || sought.length > 0),
    expected,
  );
  const built = found.filter(({ event }) => !basesOf.has(event) && (wanted.size === 0 || wanted.has(event)));

  const builtEvents = new Set(built.map(({ event }) => event));
  const missing = sought.find((event) => !builtEvents.has(event));
  if (missing !== undefined) {
    const hint = didYouMean(missing, [...basesOf.keys(), ...found.map(({ event }) => event)]);
    const why = findings.map(({ message }) => ` ${message}`).join("");
    throw new InputError(`no subject for the event "${missing}" was found in ${url}.${hint}${why}`, {
      fix: "Name its subject with --subject, or set the event's `topic` in outbox-schema.json.",
    });
  }
  const sources = [
    ...served.flatMap(({ event, served: ledger }) => (ledger ? { event, served: ledger } : [])),
    ...built,
  ];
  if (sources.length > 0) return { sources, findings };
  throw new InputError(`no event was found in ${url}.${findings.map(({ message }) => ` ${message}`).join("")}`);
}
