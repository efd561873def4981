import type { Row, RowOrigin } from "../model/row.js";
import type { EnvelopeOptions } from "../runtime/envelope.js";
import type { Skimmer } from "../runtime/json-skim.js";

export const DUMP_FORMATS = ["json", "copy", "csv", "console"] as const;

/** How to read a source. It is plain data, so it can go to a worker thread. */
export interface SourceOptions extends EnvelopeOptions {
  /** Relative paths start here, and so do the file names in a row's origin. The default is the current directory. */
  readonly cwd?: string;
  /** Each known event's top-level fields that hold text, so that a flat CSV row's `007` stays a string. */
  readonly textFields?: Readonly<Record<string, readonly string[]>>;
  /** Those that hold a number, in any version. */
  readonly numberFields?: Readonly<Record<string, readonly string[]>>;
  /** Those that can be null. In a flat row of a table or a CSV, any other's NULL says that it is absent. */
  readonly nullFields?: Readonly<Record<string, readonly string[]>>;
  /** A file's format, where its content does not tell. */
  readonly dump?: (typeof DUMP_FORMATS)[number];
  readonly table?: string;
  /** ISO 8601 in UTC. Earlier rows are left out; rows without a time are kept. */
  readonly since?: string;
  /** A table is one part, so that all its rows are from one moment. */
  readonly snapshot?: boolean;
}

/** A piece of a source that can be read by itself. It can go to a worker thread, and may hold a password: store only its `id`. */
export interface Part {
  /** The same on every machine and in every run, while the source stays the same. */
  readonly id: string;
  readonly kind: "file" | "postgres" | "kafka";
  /** For dealing out the parts of a table or a topic: it stays the same while the source grows or is trimmed. */
  readonly ordinal?: number;
  /** Its share of the source, for progress: bytes, or offsets of a topic. It is 0 where that is not known. */
  readonly size: number;
  /** It can only be read from its start, and `subdivide` cuts it into parts while it does so. */
  readonly streamed?: boolean;
  /** Standard input, which only the main thread can read. */
  readonly mainThread?: boolean;
  readonly options: SourceOptions;
}

export interface UnreadableRow {
  readonly origin: RowOrigin;
  /** It never quotes the row's values. */
  readonly reason: string;
}

export interface RowBatch {
  readonly rows: Row[];
  readonly unreadable: UnreadableRow[];
}

/** A row that still lies in the bytes that it was read from, and only while the call that is given it lasts. */
export interface RowInPlace extends Pick<Row, "eventId" | "schemaVersion" | "writerLayout" | "occurredAt" | "origin"> {
  /** That of `occurredAt`, which costs more. */
  readonly date: string | undefined;
  /** Runs a generated skimmer on the payload. `undefined` means that it gave up. */
  decode(skim: Skimmer): unknown;
  /** Builds the row. Call it only once `decode` has given a value. */
  row(): Row;
}

/** May take a row that it could decode, by giving `true`, and the row is then left out of its batch. */
export type Take = (row: RowInPlace) => boolean;

/** Gives what to offer the rows of a type to, where a source can show them without building them; or none for now. */
export type Skim = (eventType: string | undefined) => Take | undefined;

/** One kind of SOURCE. Each function throws `InputError` if the source cannot be read to its end. */
export interface Source<P extends Part = Part> {
  plan(source: string, options: SourceOptions): Promise<P[]>;
  read(part: P, skim?: Skim): AsyncIterable<RowBatch>;
  subdivide?(part: P): AsyncIterable<P>;
}
