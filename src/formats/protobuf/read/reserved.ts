import type { DescEnum } from "@bufbuild/protobuf";
import { childPath } from "../../../model/shape.js";
import { mergeRanges, type NumberRange } from "../document.js";
import { protobufRules } from "../rules.js";
import { type FieldPair, listed, type Route, type Site, type Walk } from "./claim.js";
import { samplesOf } from "./samples.js";

interface Member {
  readonly name: string;
  readonly number: number;
}

interface Reservations<M extends Member> {
  readonly ranges: readonly NumberRange[];
  readonly names: readonly string[];
  readonly members: readonly M[];
}

/** Where a member of the reader is, and the values that stand for it. */
interface Use {
  readonly path: string;
  readonly read: Route;
  readonly values: () => readonly unknown[];
}

export function compareReservedFields(walk: Walk, site: Site): void {
  const [older, newer] = [site.writer, site.reader].map(({ proto, fields }) => ({
    ranges: proto.reservedRange.map(({ start, end }): NumberRange => [start, end - 1]),
    names: proto.reservedName,
    members: fields,
  }));
  if (!older || !newer) return;
  compareReservations(walk, site.path, older, newer, (field) => ({
    path: childPath(site.path, field.name),
    read: { field, outer: site.readerRoute },
    values: () => samplesOf(field),
  }));
}

export function compareReservedValues(walk: Walk, { path, read }: FieldPair, writer: DescEnum, reader: DescEnum): void {
  const [older, newer] = [writer, reader].map(({ proto, values }) => ({
    ranges: proto.reservedRange.map(({ start, end }): NumberRange => [start, end]),
    names: proto.reservedName,
    members: values,
  }));
  if (older && newer)
    compareReservations(walk, path, older, newer, ({ number }) => ({ path, read, values: () => [number] }));
}

function compareReservations<M extends Member>(
  walk: Walk,
  path: string,
  older: Reservations<M>,
  newer: Reservations<M>,
  useOf: (member: M) => Use,
): void {
  // Only what the older version reserved binds the newer.
  if (walk.newer !== "reader" || older.ranges.length + older.names.length === 0) return;
  const { labels } = walk;
  const names = new Set(older.names);
  for (const member of newer.members) {
    const byNumber = older.ranges.some(([from, to]) => from <= member.number && member.number <= to);
    if (!byNumber && !names.has(member.name)) continue;
    const { path, read, values } = useOf(member);
    const what = byNumber ? `the number ${member.number}` : `the name "${member.name}"`;
    walk.claim({
      rule: protobufRules.reservedReused,
      path,
      aspect: `reserved ${member.name}`,
      change: `${what} > ${member.name}`,
      message: `${labels.writer} reserves ${what}; ${labels.reader} uses it for ${member.name}.`,
      trial: {
        wire: byNumber ? "binary" : "json",
        within: read.outer,
        probes: () => values().map((value) => [{ field: read.field, values: [value] }]),
        fields: [],
        read,
        strays: true,
        retired: true,
      },
    });
  }
  const taken = newer.members.map(({ number }): NumberRange => [number, number]);
  const keptNames = new Set([...newer.names, ...newer.members.map(({ name }) => name)]);
  const dropped = [
    ...without(older.ranges, mergeRanges([...newer.ranges, ...taken])).map(([from, to]) =>
      from === to ? `${from}` : `${from} to ${to}`,
    ),
    ...older.names.filter((name) => !keptNames.has(name)).map((name) => `"${name}"`),
  ];
  if (dropped.length === 0) return;
  walk.claim({
    rule: protobufRules.reservationDropped,
    path,
    aspect: "reservations",
    change: dropped.join(", "),
    message: `${labels.writer} reserves ${listed(dropped)}; ${labels.reader} does not.`,
  });
}

/** The parts of `ranges` that `holes`, which are sorted, leave. */
function without(ranges: readonly NumberRange[], holes: readonly NumberRange[]): NumberRange[] {
  return ranges.flatMap(([start, end]) => {
    const left: NumberRange[] = [];
    let from = start;
    for (const [first, last] of holes) {
      if (last < from || first > end) continue;
      if (first > from) left.push([from, first - 1]);
      from = last + 1;
    }
    return from <= end ? [...left, [from, end] as const] : left;
  });
}
