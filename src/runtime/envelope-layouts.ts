import { asText, isObject, objectIn, plainName } from "./envelope-values.js";

/** The column names that each part of a row goes by, as `plainName` spells them, the likeliest first. */
export const COLUMN_NAMES = {
  eventType: ["eventtype", "messagetype", "eventname", "type"],
  eventId: ["eventid", "messageid", "id"],
  eventSource: ["cesource"],
  aggregateId: ["aggregateid"],
  aggregateType: ["aggregatetype"],
  aggregateVersion: ["aggregateversion", "aggregatesequence"],
  schemaVersion: ["schemaversion"],
  minReader: ["minreader"],
  writerLayout: ["writerlayout"],
  occurredAt: ["occurredat", "occurredon", "createdat", "timestamp", "insertedat"],
  payload: ["payload", "eventpayload", "eventdata", "data", "body"],
  published: ["published", "publishedat", "processedat", "dispatchedat", "deliveredat", "sentat"],
} as const;

export type Role = keyof typeof COLUMN_NAMES;
export type RoleValues = { [role in Role]?: unknown };
export const ROLES = Object.keys(COLUMN_NAMES) as Role[];

/** A table or document that names its columns in a way of its own. */
export interface Layout {
  readonly name: string;
  /** A record with all of these columns has this layout. */
  readonly marks: readonly string[];
  /** Tried before `COLUMN_NAMES`. */
  readonly columns: { readonly [role in Role]?: readonly string[] };
  /** Its types are class names or URNs, which end in the event's name. */
  readonly qualifiedTypes?: boolean;
  /** It keeps a row only until the row is delivered. */
  readonly deletesDelivered?: boolean;
  /** What takes more than picking a column. */
  derive?(column: (name: string) => unknown): RoleValues;
  /** `derive` changes nothing in a record whose payload column is set. */
  readonly derivesOnlyAbsentPayload?: boolean;
}

/** Debezium's table and pg-transactional-outbox's need no entry: `COLUMN_NAMES` covers them. */
export const LAYOUTS: readonly Layout[] = [
  {
    name: "CloudEvents",
    marks: ["specversion", "id", "source", "type"],
    columns: {
      eventType: ["type"],
      eventId: ["id"],
      eventSource: ["source"],
      aggregateId: ["aggregateid", "subject", "partitionkey"],
      occurredAt: ["time"],
      payload: ["data", "database64"],
    },
    derive: (column) => ({ payload: column("data") ?? column("database64") }),
    derivesOnlyAbsentPayload: true,
  },
  {
    name: "Spring Modulith",
    marks: ["serializedevent", "eventtype"],
    columns: { payload: ["serializedevent"], occurredAt: ["publicationdate"], published: ["completiondate"] },
    qualifiedTypes: true,
  },
  {
    name: "MassTransit",
    marks: ["messageid", "messagetype", "body"],
    // `SentTime` is when the row was written.
    columns: { occurredAt: ["senttime"] },
    deletesDelivered: true,
    qualifiedTypes: true,
    derive(column): RoleValues {
      if (!/masstransit/i.test(asText(column("contenttype")) ?? "masstransit")) return {};
      const body = objectIn(column("body"), "Body");
      return isObject(body.message) && "messageType" in body ? { payload: body.message } : {};
    },
  },
  {
    name: "MassTransit envelope",
    marks: ["messageid", "messagetype", "message"],
    columns: { payload: ["message"], occurredAt: ["senttime"] },
    qualifiedTypes: true,
    derive: (column) => ({ eventType: [column("messagetype")].flat().join(";") }),
  },
  {
    name: ".NET outbox messages",
    marks: ["type", "content", "occurredonutc"],
    columns: { payload: ["content"], occurredAt: ["occurredonutc"], published: ["processedonutc"] },
    qualifiedTypes: true,
  },
  {
    name: "Eventuate",
    marks: ["destination", "headers", "payload", "creationtime"],
    columns: { occurredAt: ["creationtime"] },
    qualifiedTypes: true,
    derive(column): RoleValues {
      const entries = Object.entries(objectIn(column("headers"), "headers"));
      const headers = new Map(entries.map(([name, value]) => [plainName(name), value]));
      return {
        eventId: asText(column("id")) ?? column("dbid"),
        eventType: headers.get("eventtype"),
        aggregateId: headers.get("eventaggregateid"),
        aggregateType: headers.get("eventaggregatetype"),
      };
    },
  },
];
