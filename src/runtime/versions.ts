import { CodecError, DecodeError } from "./errors.js";
import { parseJsonPayload } from "./json-read.js";
import { sameValue } from "./same.js";
import type { Written } from "./written.js";

/** How a payload is held: bare bytes, JSON text, or parsed JSON. */
export type Form = "binary" | "text" | "value";

type Convert = (input: never) => unknown;

/** The decoders for some versions of an event. */
export interface Reading {
  readonly versions: readonly number[];
  /** The first version of the run without a break that they belong to. */
  readonly era: number;
  readonly binary?: Convert;
  readonly text: Convert;
  readonly value: Convert;
  readonly layout?: string;
  /** Takes what the decoders give to today's type. */
  readonly upcast?: Convert;
}

export interface VersionTable {
  readonly event: string;
  readonly current: number;
  /** Today's first, then the newest first. */
  readonly readings: readonly [Reading, ...Reading[]];
  /** Reads Avro bytes of any compatible version by their layout. */
  readonly byLayout?: (bytes: Uint8Array, layout: string) => unknown;
  readonly assignments?: readonly {
    readonly when: (row: object) => boolean | undefined;
    readonly version: number;
    readonly readsPayload: boolean;
  }[];
}

/** Chooses the decoder for each payload of one event, and refuses where the choice would be a guess. */
export class Versions {
  readonly #table: VersionTable;
  readonly #byNumber = new Map<number | undefined, Reading>();

  constructor(table: VersionTable) {
    this.#table = table;
    for (const reading of table.readings) for (const version of reading.versions) this.#byNumber.set(version, reading);
    if (table.readings.length === 1) this.#byNumber.set(undefined, table.readings[0]);
  }

  /** Today's value. Throws `DecodeError`. */
  read(form: Form, payload: unknown, written: Written): unknown {
    const { writerLayout } = written;
    const version = this.versionOf(form, payload, written);
    const reading = this.#byNumber.get(version) ?? (version === undefined ? undefined : this.#newer(version, written));
    const { byLayout, readings } = this.#table;
    if (form === "binary" && byLayout && reading?.era === readings[0].era) {
      if (writerLayout !== undefined && writerLayout !== reading.layout)
        return byLayout(payload as Uint8Array, writerLayout);
      if (writerLayout === undefined && !this.#byNumber.has(version))
        throw this.#unknown(version, "its Avro bytes came without their writerLayout");
    }
    return reading ? upcastWith(reading, decodeAs(reading, form, payload)) : this.#unnamed(form, payload, writerLayout);
  }

  /** The version that the row names, or else that the settings assign to it. */
  versionOf(form: Form, payload: unknown, written: Written): number | undefined {
    const named = written.schemaVersion ?? undefined;
    if (named !== undefined) return named;
    return this.#table.assignments?.find(({ when, version, readsPayload }) =>
      when({ ...written, payload: readsPayload ? this.#peek(version, form, payload) : undefined }),
    )?.version;
  }

  /** What a predicate sees: the fields as that version reads them, over whatever else the JSON holds. */
  #peek(version: number, form: Form, payload: unknown): unknown {
    const reading = this.#byNumber.get(version);
    const json = attempt(() =>
      form === "value" ? payload : parseJsonPayload(form === "text" ? (payload as string) : textOf(payload)),
    );
    const decoded = attempt(() => reading && decodeAs(reading, form, payload));
    const views = [json, decoded].filter((view) => !(view instanceof DecodeError));
    return views.length === 2 && views.every(isRecord) ? { ...(json as object), ...(decoded as object) } : views.at(-1);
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
  #unnamed(form: Form, payload: unknown, layout: string | undefined): unknown {
    const { event, readings } = this.#table;
    const byLayout = form === "binary" && layout !== undefined ? readings.filter((one) => one.layout === layout) : [];
    const results: [Reading, unknown][] = [];
    let failure: unknown;
    for (const reading of byLayout.length > 0 ? byLayout : readings) {
      // JSON names its fields, so the newest version of an era that can read it speaks for the others.
      if (form !== "binary" && results.some(([{ era }]) => era === reading.era)) continue;
      const decoded = attempt(() => decodeAs(reading, form, payload));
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

function isRecord(value: unknown): boolean {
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

const utf8 = new TextDecoder("utf-8", { fatal: true });

function textOf(bytes: unknown): string {
  try {
    return utf8.decode(bytes as Uint8Array);
  } catch {
    throw new DecodeError("malformed", "", "the payload is not UTF-8 text");
  }
}

function decodeAs({ binary, text, value }: Reading, form: Form, payload: unknown): unknown {
  if (form === "binary") return binary ? binary(payload as never) : text(textOf(payload) as never);
  return form === "text" ? text(payload as never) : value(payload as never);
}

function upcastWith({ upcast }: Reading, decoded: unknown): unknown {
  return upcast ? upcast(decoded as never) : decoded;
}

/** Says which step of a chain of upcasters failed. Only a codec's own words are repeated, since others may quote a value. */
export function upcastError(cause: unknown, from: number, to: number): DecodeError {
  const known = cause instanceof CodecError;
  const why = known ? cause.reason : `the upcaster threw ${cause instanceof Error ? cause.name : "a value"}`;
  const error = new DecodeError("upcast", known ? cause.path : "", `cannot convert v${from} to v${to}: ${why}`);
  return Object.assign(error, { cause });
}
