import type { DecodedEvent, DecodeOptions, EventInfo } from "./codec.js";
import { type Envelope, EnvelopeReader } from "./envelope.js";
import { isObject, plainName } from "./envelope-values.js";
import { DecodeError } from "./errors.js";
import type { StoredPayload } from "./payload.js";
import type { Versions } from "./versions.js";

interface Codec extends EventInfo {
  /** Absent from a codec's public type. `fields` are the payload's own, at the top. */
  readonly reader: { readonly versions: Versions; readonly fields: readonly string[] };
}

/** Makes `decodeEvent` for a project's codecs, which are keyed by event type. */
export function eventDecoder(
  codecs: Readonly<Record<string, Codec>>,
): (record: object, options?: DecodeOptions) => DecodedEvent<string, unknown> {
  const byType = new Map(Object.entries(codecs));
  const fields = Object.fromEntries([...byType].map(([type, { reader }]) => [type, reader.fields]));
  const bySchemaId = new Map<number | undefined, Codec | undefined>();
  for (const codec of byType.values()) {
    // Events with one and the same schema share an id, which then tells no type.
    for (const id of new Set(Object.values(codec.schemaIds)))
      bySchemaId.set(id, bySchemaId.has(id) ? undefined : codec);
  }
  const readers = new Map<string | undefined, EnvelopeReader>();

  return (record, options) => {
    if (typeof record !== "object" || record === null)
      throw new DecodeError("malformed", "", "expected a row or a message");
    const event = options?.eventType;
    if (event !== undefined && !byType.has(event)) throw unknownEvent(event);
    const columns = options?.columns;
    const key = columns ? JSON.stringify([event, columns]) : event;
    if (!readers.has(key)) readers.set(key, new EnvelopeReader({ fields, event, columns }));
    const envelope = readers.get(key)?.read(record);
    if (!envelope)
      throw new DecodeError("unknown-event", "", "the record is a change to the outbox, and not a new event");
    const codec = envelope.eventType === undefined ? bySchemaId.get(envelope.schemaId) : byType.get(envelope.eventType);
    if (!codec) throw unknownEvent(envelope.eventType, envelope.schemaId);
    if (envelope.flat && holdsNoField(envelope.payload, codec.reader.fields))
      throw new DecodeError(
        "malformed",
        "",
        `the row has no payload column and no field of ${codec.eventType}; name the column in \`columns\``,
      );
    const payload = readPayload(codec, envelope);
    const { eventId, aggregateId, aggregateType, aggregateVersion, schemaVersion, minReader, occurredAt } = envelope;
    return {
      eventType: codec.eventType,
      eventId,
      aggregateId,
      aggregateType,
      aggregateVersion,
      schemaVersion,
      minReader,
      occurredAt,
      payload,
    };
  };
}

/** Such a row would read as an event with every field at its default. */
function holdsNoField(payload: StoredPayload | undefined, fields: readonly string[]): boolean {
  const columns = payload?.kind === "value" && isObject(payload.value) ? Object.keys(payload.value).map(plainName) : [];
  return fields.length > 0 && !fields.some((field) => columns.includes(plainName(field)));
}

function unknownEvent(type: string | undefined, schemaId?: number): DecodeError {
  const id = schemaId === undefined ? "" : `, and schema id ${schemaId} tells none`;
  const reason =
    type === undefined
      ? `the record names no event type${id}; pass one as \`eventType\``
      : `there is no codec for the event ${JSON.stringify(type.slice(0, 100))}`;
  return new DecodeError("unknown-event", "", reason);
}

/** Fills in the envelope's version where its schema id tells it. */
function readPayload({ eventType, schemaIds, reader: { versions } }: Codec, envelope: Envelope): unknown {
  const { payload, schemaId, schemaGuid } = envelope;
  if (payload === undefined) throw new DecodeError("malformed", "", "the record has no payload");
  if (versions.isNamed(envelope) || (schemaId ?? schemaGuid) === undefined) return versions.read(payload, envelope);
  const published = Object.keys(schemaIds).map(Number);
  const framed = (is: boolean): StoredPayload =>
    payload.kind === "bytes" ? { ...payload, framed: payload.framed ?? is } : payload;
  const identified = published.filter((version) => schemaIds[version] === schemaId);
  if (identified.length > 0) {
    envelope.schemaVersion = versions.oneOf(identified);
    return versions.read(framed(true), Object.assign(envelope, { identified: true }));
  }
  if (published.length === 0) return versions.read(payload, envelope);
  // An id that was not recorded may be of a later version that breaks. In Avro it may also be the first bytes of data.
  const unknown = new DecodeError(
    "unknown-version",
    "",
    schemaId === undefined
      ? `schema GUID ${schemaGuid} tells no version of ${eventType}; send a schema id, or a schemaVersion header`
      : `schema id ${schemaId} is no version of ${eventType} that this code knows`,
  );
  if (!versions.mayLookFramed || payload.kind !== "bytes" || payload.framed !== undefined) throw unknown;
  try {
    return versions.read(framed(false), envelope);
  } catch {
    throw unknown;
  }
}
