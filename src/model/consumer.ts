import { eventAnnotations } from "./annotations.js";
import type { Contract, Version } from "./contract.js";

/** What one consumer needs from one event. */
export interface ConsumedEvent {
  /** The version that its code was built against. */
  readonly version: number;
  /** Paths such as `lines[].price`; a path covers all below it. Absent: it reads every field. */
  readonly fields?: readonly string[];
  /** The oldest version that it may have to read again. Absent: the whole history. */
  readonly replaysFrom?: number;
}

/** `contracts/consumers/<name>.json`. */
export interface Consumer {
  readonly name: string;
  readonly owner: string;
  /** It fails on a JSON property that it does not know, as Jackson and Go's protojson do by default. */
  readonly rejectsUnknownFields: boolean;
  readonly events: Readonly<Record<string, ConsumedEvent>>;
  /** Where it was declared. */
  readonly file: string;
}

export function consumedEvent({ events }: Consumer, event: string): ConsumedEvent | undefined {
  return Object.hasOwn(events, event) ? events[event] : undefined;
}

export function readersOf(event: string, consumers: readonly Consumer[]): Consumer[] {
  return consumers.filter((consumer) => consumedEvent(consumer, event));
}

/** Whether a field that it does not know makes it fail on what `writer` writes. */
export function rejectsNewFields({ rejectsUnknownFields }: Consumer, writer: Contract): boolean {
  const onlyBinary =
    writer.format === "avro" || (writer.format === "protobuf" && eventAnnotations(writer).encoding === "binary");
  return rejectsUnknownFields && !onlyBinary;
}

export function withoutBrackets(path: string): string {
  return `${path.replace(/\[\]|\{\}/g, "")}.`;
}

/** Whether it reads the field at `path`, something inside it, or something that holds it. */
export function readsPath({ fields }: ConsumedEvent, path: string): boolean {
  if (!fields || path === "") return true;
  const wanted = withoutBrackets(path);
  return fields.map(withoutBrackets).some((read) => read.startsWith(wanted) || wanted.startsWith(read));
}

type Correcting = Pick<Version, "version" | "minReader" | "withdrawn" | "corrects">;

interface Missed {
  readonly path: string;
  /** The version to declare. */
  readonly version: number;
  /** What became of the field's meaning, as in "v2 corrects". */
  readonly since: string;
}

/** A field that it reads and whose meaning a later version has corrected, or whose correction was withdrawn. */
export function missedCorrection(use: ConsumedEvent, versions: readonly Correcting[]): Missed | undefined {
  const standing = versions.filter(({ withdrawn, minReader }) => !withdrawn && minReader <= use.version);
  const restored = standing.findLast(({ version }) => version <= use.version)?.version ?? use.version;
  const undone = versions
    .filter(({ version }) => version > restored && version <= use.version)
    .flatMap(({ corrects = [] }) => corrects.map((path) => ({ path, version: restored, since: "a revert withdrew" })));
  const later = standing
    .filter(({ version }) => version > use.version)
    .flatMap(({ version, corrects = [] }) =>
      corrects.map((path) => ({ path, version, since: `v${version} corrects` })),
    );
  return [...undone, ...later].findLast(({ path }) => readsPath(use, path));
}
