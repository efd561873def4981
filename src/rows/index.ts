import { InputError } from "../model/input-error.js";
import type { Row } from "../model/row.js";
import type { Part, RowBatch, RowInPlace, Skim, Source, SourceOptions, Take, UnreadableRow } from "./part.js";

export { eventFields, FIELD_KINDS, type FieldOptions, fieldsOf } from "./event-fields.js";
export { fixtureFiles } from "./fixture-files.js";
export type { Part, RowBatch, RowInPlace, Skim, SourceOptions, Take, UnreadableRow };

const sources: Record<Part["kind"], () => Promise<{ source: Source }>> = {
  file: () => import("./files/source.js"),
  postgres: () => import("./postgres/source.js"),
  kafka: () => import("./kafka/source.js"),
};

/** JDBC's, libpq's or .NET's keywords, or a URL with a slip in its scheme. As a file's name, its password would be shown. */
const OTHER_ADDRESS = /^jdbc:|(?:^|[\s;?&])(?:password|pwd)\s*=|^(?:\w{2,}:?\/+)?[\w.-]{2,}:[^/\\]+@/i;

export function sourceKind(source: string): Part["kind"] {
  const scheme = /^([a-z][a-z\d+.-]+):\/\//i.exec(source)?.[1]?.toLowerCase();
  if (scheme === undefined && !OTHER_ADDRESS.test(source)) return "file";
  if (scheme === "postgres" || scheme === "postgresql") return "postgres";
  if (scheme === "kafka" || scheme === "kafkas") return "kafka";
  throw new InputError(`cannot read rows from ${scheme ? `${scheme}:// addresses` : "an address of this form"}.`, {
    fix: "Give a file, a folder, -, postgres://… or kafka://host:port/topic.",
  });
}

/** Cuts a file, a folder, `-`, `postgres://…` or `kafka://…` into parts, in the source's own order. */
export async function planParts(source: string, options: SourceOptions = {}): Promise<Part[]> {
  return (await sources[sourceKind(source)]()).source.plan(source, options);
}

/** Reads a streamed part into parts that hold their own bytes, for worker threads. Any other part is given as it is. */
export async function* subdivide(part: Part): AsyncGenerator<Part> {
  const subdivided = part.streamed && (await sources[part.kind]()).source.subdivide?.(part);
  yield* subdivided || [part];
}

/**
 * A row's text is a slice of its batch's, so copy what you keep of many batches. `origin.line` is a getter that may
 * have to count a file's lines: read it for the rows that you report, and before an origin goes to another thread.
 */
export async function* readPart(part: Part, skim?: Skim): AsyncGenerator<RowBatch> {
  yield* (await sources[part.kind]()).source.read(part, skim);
}

export async function* readRows(source: string, options: SourceOptions = {}): AsyncGenerator<RowBatch> {
  for (const part of await planParts(source, options)) yield* readPart(part);
}

/** Every row of a small source. The first unreadable one throws `InputError`. */
export async function readAllRows(source: string, options: SourceOptions = {}): Promise<Row[]> {
  const all: Row[][] = [];
  for await (const { rows, unreadable } of readRows(source, options)) {
    if (unreadable[0]) throw unreadableError(unreadable[0]);
    all.push(rows);
  }
  return all.flat();
}

export function unreadableError({ origin, reason }: UnreadableRow): InputError {
  const file = origin.position === undefined ? origin.source : `${origin.source} at ${origin.position}`;
  return new InputError(`${reason}.`, { file, line: origin.line });
}
