// Generated Protobuf codecs beside protobufjs, pbf and @bufbuild/protobuf. Ours validate what they encode and the UTF-8
// that they decode; protobufjs and pbf do neither. In all but the last row no integer passes 2^53, because pbf would round it.
// It decodes to doubles, where ours makes a bigint of each; the last row has only the peers that are exact.
import { compareCodecs, generateCodecs } from "./codecs.mjs";
import { protobufPeers } from "./codecs-peers.mjs";
import { printTable } from "./measure.mjs";

const schema = `syntax = "proto3";
enum Status { PENDING = 0; SETTLED = 1; FAILED = 2; }
message Payment {
  string payment_id = 1; int64 amount = 2; string currency = 3; Status status = 4; int64 settled_at = 5;
  string merchant = 6; sint64 adjustment = 7; bool captured = 8; int32 attempt = 9; string reference = 10;
}
message Line {
  string sku = 1; string title = 2; int32 quantity = 3; int64 price = 4; sint64 discount = 5; double weight = 6;
  repeated string tags = 7;
}
message Address { string name = 1; string street = 2; string city = 3; string country = 4; }
message Order {
  string order_id = 1; string customer_id = 2; Status status = 3; int64 placed_at = 4; Address address = 5;
  repeated Line lines = 6; map<string, string> labels = 7; string note = 8; repeated int32 warehouses = 9;
}
message Readings { string device_id = 1; repeated int64 times = 2; repeated double values = 3; repeated sint32 deltas = 4; }`;

let seed = 1;
function below(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}
const oneOf = (choices) => choices[below(choices.length)];
const several = (length, make) => Array.from({ length }, make);
const PLAIN = "blue cotton shirt large kettle stainless garden lamp Acme Market Store desk chair wool".split(" ");
const OTHER = ["Müller", "café", "東京", "São", "Łódź", "🚀"];
const words = (count) => several(count, () => oneOf(below(10) === 0 ? OTHER : PLAIN)).join(" ");
const uuid = () => "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => below(16).toString(16));
const status = () => oneOf(["PENDING", "SETTLED", "FAILED"]);
const microseconds = () => 1_772_000_000_000_000n + BigInt(below(1e9)) * 1000n;

const payment = () => ({
  payment_id: uuid(),
  amount: BigInt(below(1e7)),
  currency: oneOf(["EUR", "USD", "JPY"]),
  status: status(),
  settled_at: microseconds(),
  merchant: words(3),
  adjustment: BigInt(-below(500)),
  captured: below(2) === 0,
  attempt: below(4),
  reference: `INV-${below(1e9)}`,
});

const order = (lines) => ({
  order_id: uuid(),
  customer_id: uuid(),
  status: status(),
  placed_at: microseconds(),
  address: { name: words(2), street: words(3), city: words(1), country: oneOf(["DE", "JP", "BR"]) },
  lines: several(lines, () => ({
    sku: `SKU-${below(1e6)}`,
    title: words(2 + below(5)),
    quantity: 1 + below(9),
    price: BigInt(below(1e6)),
    discount: BigInt(-below(1000)),
    weight: below(1e4) / 100,
    tags: several(below(4), () => words(1)),
  })),
  labels: { channel: oneOf(["web", "store"]), region: oneOf(["eu-west-1", "ap-northeast-1"]) },
  note: words(20),
  warehouses: several(3, () => below(1e5)),
});

const nanoseconds = () => microseconds() * 1000n + BigInt(below(1000));

const readings = (count, time) => ({
  device_id: uuid(),
  times: several(count, time),
  values: several(count, () => below(1e6) / 1000 - 500),
  deltas: several(count, () => below(2e4) - 1e4),
});

const generated = await generateCodecs({ "schemas/events.proto": schema });
const peersOf = protobufPeers(schema, generated);

const events = [
  ["payment", "Payment", several(2000, payment)],
  ["order, 10 lines", "Order", several(200, () => order(10))],
  ["order, 720 lines", "Order", several(8, () => order(720))],
  ["readings, numbers only", "Readings", several(8, () => readings(2700, microseconds))],
  ["readings, past 2^53", "Readings", several(8, () => readings(2600, nanoseconds)), "pbf"],
];
const rows = [];
for (const [label, name, values, inexact] of events) {
  const { [inexact]: _, ...peers } = peersOf(name).binary;
  rows.push(await compareCodecs(label, { values: structuredClone(values), codec: generated[name], peers }));
}
printTable(rows);
