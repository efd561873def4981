// Histories that are unlike the payments outbox: other events, other schema formats and other kinds of dump.
import { outboxRows, schemaFiles, schemas } from "./replay-outbox.mjs";

const text = { type: "string" };
const object = (properties) => ({ type: "object", required: Object.keys(properties), properties });
const list = (items) => ({ type: "array", items });

const Ticket = object({
  id: text,
  subject: text,
  body: text,
  minutes: { type: "integer" },
  threads: list(object({ author: text, replies: list(object({ note: text, scores: list({ type: "integer" }) })) })),
});

const record = (name, fields) => ({
  type: "record",
  name,
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
});
const reply = record("Reply", { note: "string", scores: list("int") });
const thread = record("Thread", { author: "string", replies: list(reply) });
const avro = record("Ticket", {
  id: "string",
  subject: "string",
  body: "string",
  minutes: "int",
  threads: list(thread),
});

const proto = `syntax = "proto3";
message Ticket {
  message Reply { string note = 1; repeated int32 scores = 2; }
  message Thread { string author = 1; repeated Reply replies = 2; }
  string id = 1; string subject = 2; string body = 3; int32 minutes = 4; repeated Thread threads = 5;
}`;

const ENGLISH = "the parcel arrived late and one of the cups was broken so please send another or refund it".split(" ");
const WORLD = "посылка пришла поздно 荷物が 遅れて 届きました Größe café δέμα 😀 order الطرد".split(" ");

/** A ticket has up to `words` words in its body, and up to `width` items in each list. */
function tickets(
  { vocabulary = ENGLISH, words = 20, width = 1 },
  files = { "schemas/Ticket.json": JSON.stringify(Ticket) },
) {
  let state = 7;
  const below = (limit) => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
  const some = (most, make) => Array.from({ length: 1 + below(most) }, make);
  const word = () => vocabulary[below(vocabulary.length)];
  const prose = (most) => some(most, () => word() + (below(40) === 0 ? ".\n" : " ")).join("");
  const replies = () => some(width, () => ({ note: prose(4), scores: some(width, () => below(100)) }));
  const ticket = (id) => ({
    id,
    subject: prose(6),
    body: prose(words),
    minutes: below(5000),
    threads: some(width, () => ({ author: word(), replies: replies() })),
  });
  const print = (row) => JSON.stringify({ ...row, eventType: "Ticket", payload: ticket(row.aggregateId) });
  return { files, schemas: { Ticket }, print };
}

const payments = (print, more) => ({ files: schemaFiles, schemas, print, ...more });
const quoted = (value) => `"${JSON.stringify(value).replaceAll('"', '""')}"`;

/** Each has the project's `files`, the JSON `schemas` that the peer validates with, and a way to `print` a row. */
export const kinds = {
  "long strings": tickets({ words: 400 }),
  "non-ASCII text": tickets({ vocabulary: WORLD, words: 60 }),
  "nested lists": tickets({ width: 4 }),
  "Protobuf as JSON": tickets({ width: 2 }, { "schemas/Ticket.proto": proto }),
  "Avro as JSON": tickets({ width: 2 }, { "schemas/Ticket.avsc": JSON.stringify(avro) }),
  "payloads as JSON strings": payments((row) => JSON.stringify({ ...row, payload: JSON.stringify(row.payload) })),
  CloudEvents: payments(({ eventId: id, eventType: type, aggregateId: subject, occurredAt: time, payload: data }) =>
    JSON.stringify({ specversion: "1.0", id, source: "/payments", type, subject, time, data }),
  ),
  "a warning on every row": payments((row) => JSON.stringify({ ...row, payload: { ...row.payload, trace: "a1" } })),
  CSV: payments(({ payload, ...columns }) => [...Object.values(columns), quoted(payload)].join(), {
    name: "outbox.csv",
    header: ["eventId,eventType,aggregateId,aggregateVersion,occurredAt,payload"],
  }),
};

export function* linesOf({ header = [], print }, count) {
  yield* header;
  for (const row of outboxRows(count)) yield print(row);
}
