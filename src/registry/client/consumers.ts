import { type ConsumedEvent, type Consumer, consumedEvent } from "../../model/consumer.js";

/** Both lists, with one consumer for each name. */
export function joinConsumers(declared: readonly Consumer[], known: readonly Consumer[]): Consumer[] {
  const byName = new Map(known.map((consumer) => [consumer.name, consumer]));
  for (const consumer of declared) byName.set(consumer.name, joined(consumer, byName.get(consumer.name)));
  return [...byName.values()];
}

/** Either may be a stale copy of the other, so all that either reads is kept. */
export function joined(declared: Consumer, known: Consumer | undefined): Consumer {
  if (!known) return declared;
  const events = new Map(Object.entries(known.events));
  for (const [event, use] of Object.entries(declared.events))
    events.set(event, joinedUse(use, consumedEvent(known, event)));
  const rejectsUnknownFields = declared.rejectsUnknownFields || known.rejectsUnknownFields;
  return { ...declared, rejectsUnknownFields, events: Object.fromEntries(events) };
}

function joinedUse(ours: ConsumedEvent, theirs: ConsumedEvent | undefined): ConsumedEvent {
  if (!theirs) return ours;
  // Paths belong to a version, and the later one was written later.
  if (ours.version !== theirs.version) return ours.version > theirs.version ? ours : theirs;
  return {
    version: ours.version,
    fields: ours.fields && theirs.fields && [...new Set([...ours.fields, ...theirs.fields])],
    replaysFrom: ours.replaysFrom && theirs.replaysFrom && Math.min(ours.replaysFrom, theirs.replaysFrom),
  };
}
