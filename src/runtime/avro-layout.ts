// A layout is JSON: `[1, type]`, where 1 is the version of this notation. A type is a primitive's letter,
// `["a" | "m", type]`, `["u", ...types]`, `["e", name, ...symbols]`, `["x", name, size]`,
// `["r", name, field, type, field, type, ...]`, or the number of a named type that came before it.
import { type AvroReading, avroInterpreter } from "./avro-interpret.js";
import type { AvroPrimitiveKind, AvroRecord, AvroType } from "./avro-types.js";
import { DecodeError } from "./errors.js";

export const AVRO_LAYOUT_VERSION = 1;

export const avroLayoutLetters: Readonly<Record<AvroPrimitiveKind, string>> = {
  null: "n",
  boolean: "b",
  int: "i",
  long: "l",
  float: "f",
  double: "d",
  bytes: "y",
  string: "s",
};

const MAX_LAYOUT_LENGTH = 1 << 20;
const MAX_LAYOUT_DEPTH = 500;
const CACHED_LAYOUTS = 32;

/** Gives `(bytes, layout) => value`. `reader` is called when the first layout is met. */
export function avroLayoutDecoder(reader: () => AvroType<AvroReading>): (bytes: Uint8Array, layout: string) => unknown {
  const cache = new Map<string, (bytes: Uint8Array) => unknown>();
  let type: AvroType<AvroReading> | undefined;
  return (bytes, layout) => {
    let decode = cache.get(layout);
    if (!decode) {
      type ??= reader();
      decode = avroInterpreter(parseLayout(layout), type);
      if (cache.size >= CACHED_LAYOUTS) cache.delete(cache.keys().next().value as string);
      cache.set(layout, decode);
    }
    return decode(bytes);
  };
}

function invalidLayout(): never {
  throw new DecodeError("malformed", "", "the writer's layout is not valid");
}

function parseLayout(layout: string): AvroType {
  if (typeof layout !== "string" || layout.length > MAX_LAYOUT_LENGTH) invalidLayout();
  let parsed: unknown;
  try {
    parsed = JSON.parse(layout);
  } catch {
    invalidLayout();
  }
  const [version, root] = Array.isArray(parsed) ? parsed : [];
  if (version > AVRO_LAYOUT_VERSION)
    throw new DecodeError(
      "unknown-version",
      "",
      "the writer's layout is in a newer notation; generate this code again",
    );
  return version === AVRO_LAYOUT_VERSION ? parseType(root, [], 0) : invalidLayout();
}

function parseType(written: unknown, named: AvroType[], depth: number): AvroType {
  if (typeof written === "number") return named[written] ?? invalidLayout();
  if (!Array.isArray(written)) {
    const kind = Object.entries(avroLayoutLetters).find(([, letter]) => letter === written)?.[0];
    return kind ? { kind: kind as AvroPrimitiveKind } : invalidLayout();
  }
  if (depth > MAX_LAYOUT_DEPTH) invalidLayout();
  const inner = (type: unknown): AvroType => parseType(type, named, depth + 1);
  const text = (name: unknown): string => (typeof name === "string" ? name : invalidLayout());
  const [letter, first, ...rest] = written as unknown[];
  if (letter === "a" || letter === "m") return { kind: letter === "a" ? "array" : "map", item: inner(first) };
  if (letter === "u") {
    const branches = written.slice(1).map(inner);
    return branches.some(({ kind }) => kind === "union") ? invalidLayout() : { kind: "union", branches };
  }
  const common = { name: text(first), aliases: [] };
  const declare = <Type extends AvroType>(type: Type): Type => {
    named.push(type);
    return type;
  };
  const size = rest[0] as number;
  if (letter === "e") return declare({ kind: "enum", symbols: rest.map(text), ...common });
  if (letter === "x" && Number.isInteger(size) && size >= 0) return declare({ kind: "fixed", size, ...common });
  if (letter !== "r") invalidLayout();
  const record = declare<AvroRecord<unknown>>({ kind: "record", fields: [], ...common });
  for (let index = 0; index < rest.length; index += 2)
    record.fields.push({ name: text(rest[index]), aliases: [], type: inner(rest[index + 1]) });
  return record;
}
