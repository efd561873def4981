import type { DescField, DescMessage } from "@bufbuild/protobuf";
import type { Rule } from "../../../model/finding.js";
import { childPath } from "../../../model/shape.js";
import type { ReadOptions } from "../../../model/structure.js";
import type { Wire } from "./leaf.js";

/** A field, and the fields that lead to it from the event. */
export interface Route {
  readonly field: DescField;
  readonly outer: Route | undefined;
}

/** A message of the writer, and the message that the reader takes it for. */
export interface Site {
  readonly writer: DescMessage;
  readonly reader: DescMessage;
  readonly writerRoute?: Route;
  readonly readerRoute?: Route;
  readonly path: string;
}

/** A field of the writer, and the field that the reader takes it for. */
export interface FieldPair {
  readonly written: Route;
  readonly read: Route;
  readonly path: string;
}

export interface Assignment {
  readonly field: DescField;
  /** One for a single field. */
  readonly values: readonly unknown[];
  readonly keys?: readonly unknown[];
}

export type MapPart = "keys" | "entries";

/** How to show a break: what to write, and where to look on each side. */
export interface Trial {
  readonly wire: Wire;
  /** Leads to the message in which the probes set fields. */
  readonly within: Route | undefined;
  /** Tried in turn until one shows the break. */
  probes(): readonly (readonly Assignment[])[];
  /** The fields that a stored row must have set, or with `unset` must not, to show it. */
  readonly fields: readonly DescField[];
  readonly unset?: "absent" | "default" | "required";
  /** Absent where the writer has no such field. */
  readonly written?: Route;
  readonly read: Route;
  /** The reader's field is another one, and should get nothing at all. */
  readonly strays?: boolean;
  /** What is compared of a map; by default, its values. */
  readonly part?: MapPart;
  /** ProtoJSON is written with the names of the schema in place of camelCase. */
  readonly protoNames?: boolean;
  /** Stands for an event from before both versions, so the reader's schema writes it. */
  readonly retired?: boolean;
}

/** A break that the schemas imply, which the reference library has yet to confirm. */
export interface Claim {
  readonly rule: Rule;
  readonly path: string;
  /** Claims with the same path and aspect have one cause, whichever encoding shows it. */
  readonly aspect: string;
  /** Names a type that changed, and then stands for the path: the fields that share the type share the cause. */
  readonly sharedType?: string;
  readonly change: string;
  readonly message: string;
  readonly fix?: string;
  /** Absent for a fault in the schema alone, which no payload shows. */
  readonly trial?: Trial;
}

/** One walk over two schemas, for one encoding. */
export interface Walk extends Pick<ReadOptions, "labels" | "newer"> {
  readonly wire: Wire;
  /** Whether the reader's field is annotated `open`. */
  expectsNewValues(field: DescField): boolean;
  claim(claim: Claim): void;
  descend(pair: FieldPair, writer: DescMessage, reader: DescMessage): void;
}

export function pairAt(walk: Walk, site: Site, writer: DescField, reader: DescField): FieldPair {
  return {
    written: { field: writer, outer: site.writerRoute },
    read: { field: reader, outer: site.readerRoute },
    path: childPath(site.path, (walk.newer === "writer" ? writer : reader).name),
  };
}

/** A trial that gives the writer's field each of the `candidates` in turn. */
export function trialOf(wire: Wire, { written, read }: FieldPair, candidates: () => readonly unknown[]): Trial {
  const { field, outer } = written;
  const probes = (): Assignment[][] => candidates().map((value) => [{ field, values: [value] }]);
  return { wire, within: outer, fields: [field], written, read, probes };
}

export const wireNames: Record<Wire, string> = { binary: "the binary encoding", json: "ProtoJSON" };

const LISTED = 5;

export function listed(words: readonly string[]): string {
  const more = words.length - LISTED;
  return more > 0 ? `${words.slice(0, LISTED).join(", ")} and ${more} more` : words.join(", ");
}
