// Events of other shapes than orders and payments, in each format, and Protobuf and Avro as the JSON that a `jsonb`
// column holds. `node bench/codecs-shapes.bench.mjs tree` runs the rows whose names match.
import { compareCodecs, finishText, generateCodecs } from "./codecs.mjs";
import { avroPeers, jsonPeers, protobufPeers } from "./codecs-peers.mjs";
import { printTable } from "./measure.mjs";

let seed = 1;
function below(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}
const pick = (...choices) => choices[below(choices.length)];
const several = (length, make) => Array.from({ length }, make);
const PLAIN = "the parcel left our depot and should reach you by Friday unless roads are closed again".split(" ");
const word = () => (below(40) === 0 ? pick("Müller", "café", "“so”") : pick(...PLAIN));
const words = (count) => several(count, word).join(" ");
const id = () => several(20, () => below(16).toString(16)).join("");
const KEYS = several(60, (_, index) => `${PLAIN[index % 16]}_${PLAIN[(index * 7) % 13]}${index}`);
const mapOf = (size, make) => Object.fromEntries(several(size, () => [pick(...KEYS), make()]));
const FIELDS = several(30, (_, index) => `field${index}`);

const tree = (depth) => ({
  name: word(),
  size: 1 + below(1e4),
  children: several(depth && pick(1, 1, 2), () => tree(depth - 1)),
});
const sparse = (absent) =>
  Object.fromEntries(
    FIELDS.flatMap((name, index) => (below(4) > 0 ? absent(name) : [[name, index % 2 ? 1 + below(1e5) : words(2)]])),
  );
const paragraphs = () => several(6, () => `${words(40)}, "${word()}" ${words(30)}.`).join("\n");
const time = () => ({ seconds: 1_772_000_000n + BigInt(below(1e7)), nanos: (1 + below(999)) * 1e6 });

/** What every format has. */
const common = {
  Maps: () => ({ labels: mapOf(12, () => words(2)), counts: mapOf(12, () => 1 + below(1e5)) }),
  Tree: () => ({ root: tree(8) }),
  Text: () => ({ id: id(), subject: words(12), body: paragraphs() }),
};
const blob = () => ({
  id: id(),
  digest: new Uint8Array(32).map(() => below(256)),
  content: new Uint8Array(2000).map(() => below(256)),
});

const proto = `syntax = "proto3";
import "google/protobuf/timestamp.proto";
message Maps { map<string, string> labels = 1; map<string, int32> counts = 2; }
message Node { string name = 1; int32 size = 2; repeated Node children = 3; }
message Tree { Node root = 1; }
message Text { string id = 1; string subject = 2; string body = 3; }
message Blob { string id = 1; bytes digest = 2; bytes content = 3; }
message Sparse { ${FIELDS.map((name, index) => `optional ${index % 2 ? "int32" : "string"} ${name} = ${index + 1};`).join(" ")} }
message Card { string holder = 1; int32 expiry = 2; }
message Step { oneof kind { string note = 1; int64 amount = 2; Card card = 3; } }
message Unions { repeated Step steps = 1; }
message Span { google.protobuf.Timestamp start = 1; google.protobuf.Timestamp end = 2; }
message Times { string id = 1; repeated Span spans = 2; }`;
const card = () => ({ holder: words(2), expiry: 2600 + below(999) });
const protobufValues = {
  ...common,
  Blob: blob,
  // With every key, as pbf's values have: each side encodes the form that it decodes to.
  Sparse: () => sparse((name) => [[name, undefined]]),
  Unions: () => ({
    steps: several(30, () => pick({ note: words(3) }, { amount: BigInt(1 + below(1e6)) }, { card: card() })),
  }),
  Times: () => ({ id: id(), spans: several(10, () => ({ start: time(), end: time() })) }),
};

const record = (name, fields) => ({
  type: "record",
  name,
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
});
const array = (items) => ({ type: "array", items });
const avro = {
  Maps: { labels: { type: "map", values: "string" }, counts: { type: "map", values: "int" } },
  Tree: { root: record("Node", { name: "string", size: "int", children: array("Node") }) },
  Text: { id: "string", subject: "string", body: "string" },
  Blob: { id: "string", digest: "bytes", content: "bytes" },
  Sparse: Object.fromEntries(FIELDS.map((name, index) => [name, ["null", index % 2 ? "int" : "string"]])),
  Unions: { steps: array(["string", "long", record("Card", { holder: "string", expiry: "int" })]) },
};
const avroValues = {
  ...common,
  Blob: blob,
  Sparse: () => sparse((name) => [[name, null]]),
  Unions: () => ({ steps: several(30, () => pick(words(3), BigInt(below(1e6)), card())) }),
};

const [string, integer, number] = ["string", "integer", "number"].map((type) => ({ type }));
const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const tagged = (kind, properties) => object({ kind: { ...string, const: kind }, ...properties });
const node = { $ref: "#/definitions/Node" };
const json = {
  Maps: object({
    labels: { type: "object", additionalProperties: string },
    counts: { type: "object", additionalProperties: integer },
  }),
  Tree: {
    ...object({ root: node }),
    definitions: { Node: object({ name: string, size: integer, children: array(node) }) },
  },
  Text: object({ id: string, subject: string, body: string }),
  Sparse: object(Object.fromEntries(FIELDS.map((name, index) => [name, index % 2 ? integer : string])), []),
  Unions: object({
    steps: array({
      oneOf: [
        tagged("note", { note: string }),
        tagged("amount", { amount: integer }),
        tagged("card", { holder: string, expiry: integer }),
      ],
    }),
  }),
  Untagged: object({
    steps: array({
      oneOf: [object({ note: string }), object({ amount: integer }), object({ holder: string, expiry: integer })],
    }),
  }),
  Tuples: object({
    id: string,
    route: array({ type: "array", items: [number, number, string], minItems: 3, additionalItems: false }),
  }),
  Patterns: object({
    labels: { type: "object", patternProperties: { "^[a-zA-Z]+_": string }, additionalProperties: false },
    counts: { type: "object", patternProperties: { "\\d$": integer } },
  }),
  Extensible: { ...object({ id: string, size: integer }), additionalProperties: string },
  Free: object({ id: string, details: { type: "object", additionalProperties: true } }),
};
const step = () => pick(["note", { note: words(3) }], ["amount", { amount: below(1e6) }], ["card", card()]);
const jsonValues = {
  ...common,
  Sparse: () => sparse(() => []),
  Unions: () => ({ steps: several(30, step).map(([kind, rest]) => ({ kind, ...rest })) }),
  Untagged: () => ({ steps: several(30, step).map(([, rest]) => rest) }),
  Tuples: () => ({ id: id(), route: several(30, () => [below(18e5) / 1e4, -below(9e5) / 1e4, word()]) }),
  Patterns: common.Maps,
  Extensible: () => ({ id: id(), size: below(1e4), ...mapOf(6, () => words(2)) }),
  Free: () => ({ id: id(), details: tree(5) }),
};

const filesOf = (schemas, ending, complete = (_, schema) => schema) =>
  Object.fromEntries(
    Object.entries(schemas).map(([name, schema]) => [
      `schemas/${name}.${ending}`,
      JSON.stringify(complete(name, schema)),
    ]),
  );
const codecs = {
  protobuf: await generateCodecs({ "schemas/events.proto": proto }),
  avro: await generateCodecs(filesOf(avro, "avsc", record)),
  json: await generateCodecs(filesOf(json, "json")),
};

const columns = { aggregateId: "1", eventId: "1", encoding: "json" };
const asJson = {
  via: (codec) => ({ encode: (value) => codec.toRow(value, columns).payload, decode: codec.decode }),
  finish: finishText,
};

const rows = [];
async function measure(label, codec, make, peers, options) {
  // Cloned, so that every string is flat, as it is in a request or a row.
  const values = structuredClone(several(100, make));
  if (!new RegExp(process.argv[2] ?? "", "i").test(label)) return;
  rows.push(await compareCodecs(label, { values, codec, peers, milliseconds: 15, rounds: 7, ...options }));
}

const protobufPeersOf = protobufPeers(proto, codecs.protobuf);
for (const [name, make] of Object.entries(protobufValues)) {
  const { binary, json } = protobufPeersOf(name);
  // pbf writes the wrong member of a oneof that it has read.
  if (name === "Unions") delete binary.pbf;
  if (name === "Times") delete json.protobufjs;
  await measure(`Protobuf, ${name}`, codecs.protobuf[name], make, binary);
  await measure(`ProtoJSON, ${name}`, codecs.protobuf[name], make, json, asJson);
}
for (const [name, make] of Object.entries(avroValues)) {
  const { binary, json } = avroPeers(record(name, avro[name]));
  await measure(`Avro, ${name}`, codecs.avro[name], make, binary);
  if (name !== "Blob") await measure(`Avro as JSON, ${name}`, codecs.avro[name], make, json, asJson);
}
for (const [name, make] of Object.entries(jsonValues))
  await measure(`JSON Schema, ${name}`, codecs.json[name], make, jsonPeers(json[name]), { finish: finishText });
printTable(rows);
