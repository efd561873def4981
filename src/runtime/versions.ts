import { isByteArray } from "./binary-values.js";
import { HEADER_NAMES, headerEntries, headerText } from "./envelope-headers.js";
import { COLUMN_NAMES } from "./envelope-layouts.js";
import { asInteger, asText, asTime, isObject, plainName } from "./envelope-values.js";
import { CodecError, ConversionError, DecodeError } from "./errors.js";
import { parseJsonPayload } from "./json-read.js";
import { decodePayload, jsonWithin, mayLookFramed, type PayloadDecoders, type StoredPayload } from "./payload.js";
import { sameValue } from "./same.js";
import type { Written } from "./written.js";

/** The decoders for some versions of an event. */
export interface Reading extends PayloadDecoders<unknown> {
  readonly versions: readonly number[];
  /** The first version of the run without a break that they belong to. */
  readonly era: number;
  readonly layout?: string;
  /** Takes what the decoders give to today's type. */
  readonly upcast?: (decoded: unknown) => unknown;
}

export interface VersionTable {
  readonly event: string;
  readonly current: number;
  /** Today's first, then the newest first. */
  readonly readings: readonly [Reading, ...Reading[]];
  /** Reads Avro bytes of any compatible version by their layout. */
  readonly byLayout?: (bytes: Uint8Array, layout: string) => unknown;
  /** Set if rows do not count versions as this code does. By version, the `minReader` of the rows that it wrote. */
  readonly foreignNumbers?: Readonly<Record<string, number>>;
  readonly assignments?: readonly {
    readonly when: (row: object) => boolean | undefined;
    readonly version: number;
    readonly readsPayload: boolean;
    /** What else it reads of the row. */
    readonly columns: readonly (keyof Written)[];
  }[];
}

const ANY_JSON: PayloadDecoders<unknown> = { format: "json-schema", text: parseJsonPayload, value: (json) => json };

/** Chooses the decoder for each payload of one event, and refuses where the choice would be a guess. */
export class Versions {
  readonly mayLookFramed: boolean;
  readonly #table: VersionTable;
  readonly #byNumber = new Map<number | undefined, Reading>();

  constructor(table: VersionTable) {
    this.#table = table;
    this.mayLookFramed = mayLookFramed(table.readings[0]);
    for (const reading of table.readings) for (const version of reading.versions) this.#byNumber.set(version, reading);
    if (table.readings.length === 1) this.#byNumber.set(undefined, table.readings[0]);
  }

  /** `read`, for what a codec's `decode` is given. */
  decode(payload: unknown, written?: WrittenNumber | Written | null): unknown {
    const named = numbered(isObject(written) ? withOwnNames(written, this.#table) : { schemaVersion: written });
    if (typeof payload === "string") return this.read({ kind: "text", text: payload }, named);
    if (!isByteArray(payload)) return this.read({ kind: "value", value: parsedJson(payload) }, named);
    return this.read({ kind: "bytes", bytes: payload, framed: this.mayLookFramed ? false : undefined }, named);
  }

  /** Today's value. Throws `DecodeError`. */
  read(payload: StoredPayload, written: Written): unknown {
    const value = this.#read(payload, written);
    if (payload.kind === "value") refuseWrapper(payload.value, value);
    else if (payload.kind === "text" && payload.text.startsWith('{"schema":'))
      refuseWrapper(JSON.parse(payload.text), value);
    return value;
  }

  #read(payload: StoredPayload, written: Written): unknown {
    const { foreignNumbers } = this.#table;
    if (
      foreignNumbers &&
      !written.identified &&
      (written.schemaVersion ?? written.minReader ?? undefined) !== undefined
    )
      return this.#foreign(payload, written, foreignNumbers);
    const layout = written.writerLayout ?? undefined;
    const version = this.versionOf(payload, written);
    const { minReader } = written;
    if (written.schemaVersion == null && !foreignNumbers && (minReader ?? 0) > this.#table.current)
      throw this.#unknown(minReader, `it needs a reader of v${minReader} or later`);
    const known = this.#byNumber.get(version);
    const reading = known ?? (version === undefined ? undefined : this.#newer(version, written));
    if (!reading) return this.#unnamed(payload, layout);
    const { byLayout, readings } = this.#table;
    const described = known && (layout === undefined || layout === known.layout);
    if (described || !byLayout || reading.era !== readings[0].era)
      return upcastWith(reading, decodePayload(payload, reading));
    const binary = (bytes: Uint8Array): unknown => {
      if (layout === undefined) throw this.#unknown(version, "its Avro bytes came without their writerLayout");
      return byLayout(bytes, layout);
    };
    return decodePayload(payload, { ...reading, binary });
  }

  /** Whether `read` can go by the row's numbers. If not, a schema id tells more. */
  isNamed({ schemaVersion, minReader }: Written): boolean {
    return (this.#table.foreignNumbers ? minReader : schemaVersion) !== undefined;
  }

  /** The newest of the versions that share a schema id, unless a break lies between them. */
  oneOf(versions: readonly number[]): number | undefined {
    return new Set(versions.map((version) => this.#byNumber.get(version)?.era)).size > 1 ? undefined : versions.at(-1);
  }

  /** The version that the row names, or else that the settings assign to it. */
  versionOf(payload: StoredPayload, written: Written): number | undefined {
    return written.schemaVersion ?? (this.#table.assignments && this.#assigned(payload, written));
  }

  /** A payload's lack of a field says something of it. A row's lack of a time does not make it an early one. */
  #assigned(payload: StoredPayload, written: Written): number | undefined {
    const possible: number[] = [];
    for (const { when, version, readsPayload, columns } of this.#table.assignments ?? []) {
      const holds = when({ ...written, payload: readsPayload ? this.#peek(version, payload) : undefined });
      if (holds) return possible.every((other) => other === version) ? version : undefined;
      if (holds === undefined && columns.some((name) => written[name] == null)) possible.push(version);
    }
    return undefined;
  }

  /** What a predicate sees: the fields as that version reads them, over whatever else the JSON holds. */
  #peek(version: number, payload: StoredPayload): unknown {
    const views = [ANY_JSON, this.#byNumber.get(version) ?? ANY_JSON]
      .map((decoders) => attempt(() => decodePayload(payload, decoders)))
      .filter((view) => !(view instanceof DecodeError));
    const [json, decoded] = views;
    return isRecord(json) && isRecord(decoded) ? { ...json, ...decoded } : views.at(-1);
  }

  /** Only `minReader` means the same to both sides, since it is in the subject's name. */
  #foreign(payload: StoredPayload, written: Written, minReaders: Readonly<Record<string, number>>): unknown {
    const { schemaVersion, writerLayout } = written;
    const { event, readings, byLayout } = this.#table;
    const refusal = (why: string): DecodeError =>
      new DecodeError(
        "unknown-version",
        "",
        `this code for ${event} was pulled from a registry's subjects, and cannot read the producer's v${schemaVersion}: ${why}`,
      );
    const minReader = written.minReader ?? (schemaVersion === 1 ? 1 : undefined);
    if (minReader === undefined) throw refusal("it came with neither a known schema id nor its minReader");
    const candidates = readings.filter(({ versions }) => versions.some((version) => minReaders[version] === minReader));
    const [newest] = candidates;
    if (!newest) throw refusal(`no subject for the minReader ${minReader} was pulled`);
    const isAvroBytes = newest.layout !== undefined && payload.kind === "bytes" && !jsonWithin(payload.bytes);
    if (!isAvroBytes || candidates.some(({ layout }) => layout === writerLayout))
      return this.#unnamed(payload, writerLayout ?? undefined, candidates);
    if (!writerLayout || !byLayout || candidates.some(({ era }) => era !== readings[0].era))
      throw refusal("its Avro bytes came without a writerLayout that this code can use");
    return decodePayload(payload, { ...newest, binary: (bytes) => byLayout(bytes, writerLayout) });
  }

  #newer(version: number, { minReader }: Written): Reading {
    const { current, readings } = this.#table;
    if (!(Number.isInteger(version) && version > current))
      throw this.#unknown(version, "this code has no such version");
    if (typeof minReader !== "number") throw this.#unknown(version, "no minReader says that this code can read it");
    if (minReader > current) throw this.#unknown(version, `it needs a reader of v${minReader} or later`);
    // Only a later version that skips this code's break, because it was withdrawn, reaches back past it.
    if (minReader < readings[0].era) throw this.#unknown(version, `v${readings[0].era} was withdrawn before it`);
    return readings[0];
  }

  #unknown(version: number | undefined, why: string): DecodeError {
    const { event, current } = this.#table;
    return new DecodeError("unknown-version", "", `v${current} of ${event} cannot read v${version}: ${why}`);
  }

  /** With no version to go by, every version that can read the payload has to agree. */
  #unnamed(
    payload: StoredPayload,
    layout: string | undefined,
    readings: readonly Reading[] = this.#table.readings,
  ): unknown {
    const { event } = this.#table;
    const byLayout = layout === undefined ? [] : readings.filter((one) => one.layout === layout);
    const isJson = payload.kind !== "bytes" || jsonWithin(payload.bytes)?.kind === "text";
    const results: [Reading, unknown][] = [];
    let failure: unknown;
    for (const reading of byLayout.length > 0 ? byLayout : readings) {
      // JSON names its fields and a layout places them, so the newest version of an era that can read it speaks for the others.
      if ((isJson || byLayout.length > 0) && results.some(([{ era }]) => era === reading.era)) continue;
      const decoded = attempt(() => decodePayload(payload, reading));
      if (decoded instanceof DecodeError) failure ??= decoded;
      else results.push([reading, attempt(() => upcastWith(reading, decoded))]);
    }
    const [first, ...others] = results;
    if (!first) throw failure;
    const [reading, value] = first;
    const differing = others.find(
      ([, other]) => value instanceof DecodeError || other instanceof DecodeError || !sameValue(value, other),
    );
    if (differing) {
      const pair = [reading, differing[0]].map(({ versions }) => versions.at(-1) ?? 0).sort((a, b) => a - b);
      const reason = `the payload names no version, and v${pair.join(" and v")} of ${event} read it differently`;
      throw new DecodeError("ambiguous-version", "", reason);
    }
    if (value instanceof DecodeError) throw value;
    return value;
  }
}

const WRITTEN_ROLES = {
  schemaVersion: asText,
  minReader: asText,
  writerLayout: asText,
  occurredAt: asTime,
  eventId: asText,
  aggregateId: asText,
  aggregateType: asText,
  aggregateVersion: asInteger,
} as const;

/** A row as a database gives it has `schema_version` or `created_at`, and would pass for one that names no version. */
function withOwnNames(row: Written, { assignments = [] }: VersionTable): Written {
  if (row.schemaVersion != null) return row;
  const { message = row } = row as { message?: unknown };
  const headers = headerEntries(isObject(message) && "value" in message ? message.headers : undefined);
  const cells = new Map([...headerEntries(row), ...headers].map(([name, value]) => [plainName(name), value]));
  // A column that nothing needs may hold anything.
  const needed = ["schemaVersion", "minReader", "writerLayout", ...assignments.flatMap(({ columns }) => columns)];
  const named = Object.entries(WRITTEN_ROLES).map(([role, read]) => {
    const inHeaders = HEADER_NAMES.find(([own]) => own === role)?.[1] ?? [];
    const column = [...inHeaders, ...COLUMN_NAMES[role as keyof typeof WRITTEN_ROLES]].find((name) => cells.has(name));
    return [role, column && needed.includes(role) ? read(unboxed(cells.get(column)), role) : undefined];
  });
  return Object.fromEntries(named);
}

/** Kafka headers and `pg`'s `bigint` columns give numbers as text. */
type WrittenNumber = number | bigint | string | Uint8Array;

function unboxed(cell: unknown): unknown {
  return isByteArray(cell) ? headerText(cell) : cell;
}

function numbered(written: Omit<Written, Numbers> & { [Name in Numbers]?: unknown }): Written {
  const { schemaVersion, minReader } = written;
  if (isNumberOrAbsent(schemaVersion) && isNumberOrAbsent(minReader)) return written as Written;
  const number = (name: Numbers): number | undefined => {
    const given = written[name];
    if (isNumberOrAbsent(given)) return given ?? undefined;
    const text = String(unboxed(given));
    if (/^\d{1,9}$/.test(text)) return Number(text);
    throw new DecodeError("malformed", "", `the ${name} is not a whole number`);
  };
  return { ...written, schemaVersion: number("schemaVersion"), minReader: number("minReader") };
}

type Numbers = "schemaVersion" | "minReader";

function isNumberOrAbsent(given: unknown): given is number | null | undefined {
  return typeof given === "number" || given === undefined || given === null;
}

/** An `ArrayBuffer` or a `Promise` has no keys, and would read as an event with no field set. */
function parsedJson(payload: unknown): unknown {
  if (!isRecord(payload)) return payload;
  const kind = Object.prototype.toString.call(payload).slice(8, -1);
  if (kind === "Object") return payload;
  throw new DecodeError("type", "", `expected the payload as a Uint8Array, JSON text or parsed JSON, and got ${kind}`);
}

/** The key under which each kind of record has its payload, and others that tell it. */
const WRAPPERS = [
  ["payload", "eventType", "event_type", "aggregateid", "aggregate_id", "aggregateId", "schema"],
  ["message", "partition"],
  ["after", "op"],
  ["data", "specversion"],
] as const;

/** What holds a payload is not one. Where no field is required, it would read as an event with none set. */
function refuseWrapper(json: unknown, decoded: unknown): void {
  if (!isRecord(json) || !isRecord(decoded)) return;
  // Rows have an id and a type too.
  for (const key in json) if (key in decoded && key !== "id" && key !== "type") return;
  const { type, data, 0: firstByte, value } = json as Record<string, unknown>;
  const isBytes = (type === "Buffer" && Array.isArray(data)) || typeof firstByte === "number";
  const isRow =
    isByteArray(value) || WRAPPERS.some(([holder, ...marks]) => holder in json && marks.some((mark) => mark in json));
  if (!isBytes && !isRow) return;
  const got = isBytes ? "bytes that went through JSON.stringify" : "a whole row or message, which decodeEvent takes";
  throw new DecodeError("type", "", `expected a payload, and got ${got}`);
}

function isRecord(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The result, or the `DecodeError` that stopped it. */
function attempt(work: () => unknown): unknown {
  try {
    return work();
  } catch (error) {
    if (error instanceof DecodeError) return error;
    throw error;
  }
}

function upcastWith({ upcast }: Reading, decoded: unknown): unknown {
  return upcast ? upcast(decoded) : decoded;
}

/** Says which step of a chain of upcasters failed. Only a codec's own words are repeated, since others may quote a value. */
export function upcastError(cause: unknown, from: number, to: number): DecodeError {
  const known = cause instanceof CodecError;
  // This message of the engine's holds a name from the code, and nothing of the row.
  const missing = cause instanceof ReferenceError && /^[\w$]+ is not defined$/.test(cause.message);
  const thrown = `the upcaster threw ${missing ? cause : cause instanceof Error ? cause.name : "a value"}`;
  const why = known ? cause.reason : cause instanceof ConversionError ? cause.message : thrown;
  const error = new DecodeError("upcast", known ? cause.path : "", `cannot convert v${from} to v${to}: ${why}`);
  return Object.assign(error, { cause });
}
