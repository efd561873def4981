import { isJsonObject, type Json, type JsonObject } from "../model/json.js";

// Debezium changes its time types with a column's precision, and only their names tell.
const UNITS = new Map(
  Object.entries({
    "io.debezium.time.Date": "epoch.d",
    "io.debezium.time.Time": "ms",
    "io.debezium.time.MicroTime": "us",
    "io.debezium.time.NanoTime": "ns",
    "io.debezium.time.Timestamp": "epoch.ms",
    "io.debezium.time.MicroTimestamp": "epoch.us",
    "io.debezium.time.NanoTimestamp": "epoch.ns",
    "org.apache.kafka.connect.data.Date": "epoch.d",
    "org.apache.kafka.connect.data.Time": "ms",
    "org.apache.kafka.connect.data.Timestamp": "epoch.ms",
  }),
);

/** The unit of a Kafka Connect type, whose name is Avro's `connect.name` and JSON Schema's `title`. */
export function connectUnit(name: Json | undefined): { unit: string } | undefined {
  const unit = typeof name === "string" ? UNITS.get(name) : undefined;
  return unit ? { unit } : undefined;
}

/** The scale of Kafka Connect's decimal, among a type's attributes. */
export function connectScale({ "connect.parameters": parameters }: JsonObject): Json | undefined {
  return isJsonObject(parameters) ? parameters.scale : undefined;
}
