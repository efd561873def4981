import type { JsonObject } from "../../model/json.js";
import type { ScalarShape } from "../../model/shape.js";
import type { AvroLogical } from "../../runtime/avro-types.js";

interface LogicalType {
  /** The types that it may annotate; `fixed(12)` is a fixed of that size alone. */
  readonly on: readonly string[];
  readonly implied?: ScalarShape["implied"];
  /** A time of day is below this. */
  readonly dayLength?: number;
}

// A local timestamp is a reading of some wall clock, so only an annotation can tell its zone.
export const logicalTypes = new Map<string, LogicalType>([
  ["decimal", { on: ["bytes", "fixed"] }],
  ["big-decimal", { on: ["bytes"] }],
  ["uuid", { on: ["string", "fixed(16)"] }],
  ["duration", { on: ["fixed(12)"] }],
  ["date", { on: ["int"], implied: { unit: "epoch.d" } }],
  ["time-millis", { on: ["int"], implied: { unit: "ms" }, dayLength: 86_400e3 }],
  ["time-micros", { on: ["long"], implied: { unit: "us" }, dayLength: 86_400e6 }],
  ["timestamp-millis", { on: ["long"], implied: { unit: "epoch.ms", zone: "UTC" } }],
  ["timestamp-micros", { on: ["long"], implied: { unit: "epoch.us", zone: "UTC" } }],
  ["timestamp-nanos", { on: ["long"], implied: { unit: "epoch.ns", zone: "UTC" } }],
  ["local-timestamp-millis", { on: ["long"], implied: { unit: "epoch.ms" } }],
  ["local-timestamp-micros", { on: ["long"], implied: { unit: "epoch.us" } }],
  ["local-timestamp-nanos", { on: ["long"], implied: { unit: "epoch.ns" } }],
]);

/** PostgreSQL's limit for a declared `numeric`. It bounds the work that one value can cause. */
export const MAX_PRECISION = 1000;

/** Why readers ignore a known logical type here, as the specification tells them to; nothing if it is valid. */
export function logicalProblem({ type, logicalType, size, precision, scale = 0 }: JsonObject): string | undefined {
  const on = logicalTypes.get(String(logicalType))?.on;
  if (!on) return undefined;
  if (!on.includes(String(type)) && !on.includes(`${type}(${size})`)) return `it annotates only ${on.join(" or ")}`;
  if (logicalType !== "decimal") return undefined;
  if (!isWithin(precision, 1, Number.MAX_SAFE_INTEGER)) return "its precision must be a whole number above 0";
  if (!isWithin(scale, 0, precision)) return "its scale must be a whole number from 0 to its precision";
  const most = Math.floor((8 * Number(size) - 1) * Math.log10(2));
  return type === "fixed" && precision > most ? `${size} bytes hold at most ${most} digits` : undefined;
}

export function isWithin(value: unknown, least: number, most: number): value is number {
  return typeof value === "number" && Number.isInteger(value) && value >= least && value <= most;
}

export function logicalOf(json: JsonObject): AvroLogical | undefined {
  const name = json.logicalType;
  if (typeof name !== "string" || !logicalTypes.has(name) || logicalProblem(json)) return undefined;
  if (name !== "decimal") return { name };
  return { name, digits: { precision: Number(json.precision), scale: Number(json.scale ?? 0) } };
}
