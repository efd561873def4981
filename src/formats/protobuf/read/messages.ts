import type { DescField, DescMessage } from "@bufbuild/protobuf";
import { childPath } from "../../../model/shape.js";
import { structureRules } from "../../../model/structure.js";
import { protobufRules } from "../rules.js";
import { type FieldPair, pairAt, type Site, trialOf, type Walk } from "./claim.js";
import { compareFields } from "./fields.js";
import { compareReservedFields } from "./reserved.js";
import { isRequired, samplesOf } from "./samples.js";

class FieldIndex {
  readonly byNumber: ReadonlyMap<number, DescField>;
  readonly byName: ReadonlyMap<string, DescField>;
  /** A ProtoJSON reader takes either of a field's two names. */
  readonly byKey: ReadonlyMap<string, DescField>;

  constructor({ fields }: DescMessage) {
    this.byNumber = new Map(fields.map((field) => [field.number, field]));
    this.byName = new Map(fields.map((field) => [field.name, field]));
    this.byKey = new Map(fields.flatMap((field) => jsonKeys(field).map((key) => [key, field])));
  }
}

function jsonKeys({ name, jsonName }: DescField): string[] {
  return name === jsonName || jsonName.startsWith("[") ? [jsonName] : [jsonName, name];
}

export function compareMessages(walk: Walk, site: Site): void {
  const [writers, readers] = [new FieldIndex(site.writer), new FieldIndex(site.reader)];
  /** Each field of the reader that gets a value, with the writer's field that it comes from. */
  const sources = new Map<DescField, DescField>();
  const lost = new Set<DescField>();
  for (const field of site.writer.fields) {
    const namesake = readers.byName.get(field.name);
    if (namesake && namesake.number !== field.number) {
      // Numbers are not in ProtoJSON, but they are what says which field is which, so none may change hands.
      const reused = readers.byNumber.has(field.number) || writers.byNumber.has(namesake.number);
      if (walk.wire === "binary" || reused) {
        claimRenumbered(walk, pairAt(walk, site, field, namesake), readers.byNumber.get(field.number));
        lost.add(namesake).add(readers.byNumber.get(field.number) ?? namesake);
        continue;
      }
    }
    const numbered = readers.byNumber.get(field.number);
    const keyed = walk.wire === "json" ? jsonKeys(field).map((key) => readers.byKey.get(key)) : [];
    const counterpart = namesake ?? numbered;
    if (!counterpart) {
      const taken = keyed.findIndex(Boolean);
      const usurper = keyed[taken];
      if (usurper) claimKeyReused(walk, pairAt(walk, site, field, usurper), jsonKeys(field)[taken] as string);
      continue;
    }
    // A field that moved here is the cause, and is reported under its own name.
    if (!namesake && writers.byName.has(counterpart.name)) continue;

    const pair = pairAt(walk, site, field, counterpart);
    const missed = keyed.findIndex((taker) => taker !== counterpart);
    if (missed >= 0) {
      claimRenamed(walk, pair, jsonKeys(field)[missed] as string, keyed[missed]);
      lost.add(counterpart);
    } else {
      sources.set(counterpart, field);
      compareFields(walk, pair);
    }
  }
  for (const field of site.reader.fields) {
    if (isRequired(field) && !lost.has(field)) compareRequired(walk, site, field, sources.get(field));
  }
  for (const oneof of site.reader.oneofs) compareOneof(walk, site, oneof.fields, sources);
  compareReservedFields(walk, site);
}

function claimRenumbered(walk: Walk, pair: FieldPair, usurper: DescField | undefined): void {
  const [{ field }, { number }] = [pair.written, pair.read.field];
  const taken = usurper ? `, and takes ${field.number} for ${usurper.name}` : "";
  walk.claim({
    rule: protobufRules.fieldRenumbered,
    path: pair.path,
    aspect: "name",
    change: `${field.number} > ${number}`,
    message: `${walk.labels.writer} writes ${field.name} as field ${field.number}; ${walk.labels.reader} looks for it in field ${number}${taken}.`,
    trial: trialOf("binary", pair, () => samplesOf(field)),
  });
}

function claimRenamed(walk: Walk, pair: FieldPair, key: string, usurper: DescField | undefined): void {
  const { field } = pair.written;
  const expected = pair.read.field[key === field.jsonName ? "jsonName" : "name"];
  const fate = usurper ? `takes that for ${usurper.name}` : "skips it";
  walk.claim({
    rule: protobufRules.jsonNameChanged,
    path: pair.path,
    aspect: "name",
    change: `${key} > ${expected}`,
    message: `In ProtoJSON, ${walk.labels.writer} can write this field as "${key}"; ${walk.labels.reader} looks for "${expected}" and ${fate}.`,
    trial: { ...trialOf("json", pair, () => samplesOf(field)), protoNames: key !== field.jsonName },
  });
}

function claimKeyReused(walk: Walk, pair: FieldPair, key: string): void {
  const { field } = pair.written;
  const { name } = pair.read.field;
  walk.claim({
    rule: protobufRules.jsonNameChanged,
    path: pair.path,
    aspect: "name",
    change: `${key}: ${field.name} > ${name}`,
    message: `In ProtoJSON, "${key}" is ${field.name} in ${walk.labels.writer}, and another field, ${name}, in ${walk.labels.reader}.`,
    fix: "Give the field a JSON name that was never used.",
    trial: { ...trialOf("json", pair, () => samplesOf(field)), strays: true, protoNames: key !== field.jsonName },
  });
}

function compareRequired(walk: Walk, site: Site, field: DescField, source: DescField | undefined): void {
  if (source && isRequired(source)) return;
  walk.claim({
    rule: structureRules.requiredMissing,
    path: source ? pairAt(walk, site, source, field).path : childPath(site.path, field.name),
    aspect: "presence",
    change: `${source ? "optional" : "absent"} > required`,
    message: `${walk.labels.reader} requires ${field.name}, which ${walk.labels.writer} ${source ? "may leave out" : "never writes"}.`,
    fix: "Make a new field optional, and keep a field required while old readers require it.",
    trial: {
      wire: walk.wire,
      within: site.writerRoute,
      probes: () => [[]],
      fields: source ? [source] : [],
      unset: "required",
      read: { field, outer: site.readerRoute },
    },
  });
}

function compareOneof(
  walk: Walk,
  site: Site,
  members: readonly DescField[],
  sources: ReadonlyMap<DescField, DescField>,
): void {
  const [first, ...others] = members
    .flatMap((member) => {
      const source = sources.get(member);
      return source ? pairAt(walk, site, source, member) : [];
    })
    .sort((a, b) => a.written.field.number - b.written.field.number);
  if (!first) return;
  const shared = first.written.field.oneof;
  const second = others.find(({ written }) => !shared || written.field.oneof !== shared);
  if (!second) return;
  const fields = [first.written.field, second.written.field];
  const names = fields.map(({ name }) => name).join(" and ");
  walk.claim({
    rule: protobufRules.oneofConflict,
    path: (shared ? second : first).path,
    aspect: "oneof",
    change: `${names} > one of them`,
    message: `${walk.labels.writer} can set both ${names}; ${walk.labels.reader} has them in the oneof ${first.read.field.oneof?.name}, which holds only one.`,
    trial: {
      // The lower number is written first, and so is the one that gets lost.
      ...trialOf(walk.wire, first, () => []),
      fields,
      probes: () => [fields.map((field) => ({ field, values: samplesOf(field).slice(0, 1) }))],
    },
  });
}
