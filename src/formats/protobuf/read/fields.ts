import { type DescField, ScalarType } from "@bufbuild/protobuf";
import { isWrapperDesc } from "@bufbuild/protobuf/wkt";
import { structureRules } from "../../../model/structure.js";
import { protobufRules } from "../rules.js";
import { type Assignment, type FieldPair, type Route, type Trial, trialOf, type Walk, wireNames } from "./claim.js";
import { compareEnums } from "./enums.js";
import { type Fit, fitOf, type Leaf, leafName } from "./leaf.js";
import { sameValue, shown } from "./observe.js";
import { defaultOf, isRequired, isSingle, lacksPresence, samplesOf } from "./samples.js";
import { INVALID_UTF8 } from "./witness.js";

type MapField = DescField & { fieldKind: "map" };

export function compareFields(walk: Walk, pair: FieldPair): void {
  const [writer, reader] = [pair.written.field, pair.read.field];
  if (writer.fieldKind === "map") {
    const entry = reader.fieldKind === "map" ? [pair.read, pair.read] : entryRoutes(walk, pair.read);
    const [key, value] = entry ?? [];
    if (key && value) {
      compareKeys(walk, { ...pair, read: key }, writer);
      compareValues(walk, { ...pair, read: value });
    } else claimCardinality(walk, pair);
    return;
  }
  const becomesList = walk.wire === "binary" && reader.fieldKind === "list";
  if (isSingle(writer) ? !isSingle(reader) && !becomesList : reader.fieldKind !== "list") claimCardinality(walk, pair);
  else if (compareValues(walk, pair) && isSingle(writer)) compareUnset(walk, pair);
}

/** On the binary wire a map is a list of messages, with the key as field 1 and the value as field 2. */
function entryRoutes(walk: Walk, read: Route): Route[] | undefined {
  const { fieldKind, message, delimitedEncoding } = read.field as DescField & Leaf;
  if (walk.wire !== "binary" || fieldKind !== "list" || !message || delimitedEncoding) return undefined;
  const parts = message.fields.filter((field) => field.number <= 2 || isRequired(field));
  if (parts.length !== 2 || !parts.every((field) => field.number <= 2 && isSingle(field) && !field.oneof))
    return undefined;
  return parts.sort((a, b) => a.number - b.number).map((field) => ({ field, outer: read }));
}

function declaration(field: DescField): string {
  if (field.fieldKind === "map") return `map<${leafName({ scalar: field.mapKey })}, ${leafName(field)}>`;
  return `${field.fieldKind === "list" ? "repeated" : "a single"} ${leafName(field)}`;
}

function claimCardinality(walk: Walk, pair: FieldPair): void {
  const { field } = pair.written;
  const [written, read] = [declaration(field), declaration(pair.read.field)];
  const probes = (): Assignment[][] => {
    const [one, other = one] = samplesOf(field);
    return isSingle(field)
      ? [[{ field, values: [one] }]]
      : [other, one].map((last) => [{ field, values: [one, last] }]);
  };
  walk.claim({
    rule: protobufRules.cardinalityChanged,
    path: pair.path,
    aspect: "type",
    change: `${written} > ${read}`,
    message: `${walk.labels.writer} writes ${written}; ${walk.labels.reader} expects ${read}, and loses values in ${wireNames[walk.wire]}.`,
    trial: { ...trialOf(walk.wire, pair, () => []), probes, part: "entries" },
  });
}

function compareKeys(walk: Walk, pair: FieldPair, field: MapField): void {
  const keyOf = (of: DescField): Leaf =>
    of.fieldKind === "map" ? { scalar: of.mapKey, utf8Validation: of.utf8Validation } : of;
  const [writer, reader] = [keyOf(field), keyOf(pair.read.field)];
  // Every key is a string in ProtoJSON, as it is in a decoded value.
  const fit = walk.wire === "json" && reader.scalar === ScalarType.STRING ? "fits" : fitOf(writer, reader, walk.wire);
  if (fit === "fits") return;
  const probes = (): Assignment[][] =>
    misfits(fit, writer, reader).map((key) => [{ field, keys: [key], values: samplesOf(field).slice(0, 1) }]);
  claimMisfit(walk, pair.path, fit, writer, reader, {
    ...trialOf(walk.wire, pair, () => []),
    probes,
    part: "keys",
  });
}

/** A wrapper such as `Int64Value` is its bare value in ProtoJSON. */
function unwrapped(walk: Walk, pair: FieldPair): FieldPair {
  const [written, read] = [pair.written, pair.read].map((route): Route => {
    const { message } = route.field;
    return message && isWrapperDesc(message) ? { field: message.fields[0], outer: route } : route;
  }) as [Route, Route];
  if (walk.wire === "json") return { ...pair, written, read };
  const both = written !== pair.written && read !== pair.read;
  return both && fitOf(pair.written.field, pair.read.field, "binary") === "fits" ? { ...pair, written, read } : pair;
}

/** Whether each single value is read as it was written, as far as this field itself decides that. */
function compareValues(walk: Walk, outerPair: FieldPair): boolean {
  const pair = unwrapped(walk, outerPair);
  const [writer, reader] = [pair.written.field, pair.read.field];
  const fit = fitOf(writer, reader, walk.wire);
  if (fit !== "fits") {
    claimMisfit(
      walk,
      pair.path,
      fit,
      writer,
      reader,
      trialOf(walk.wire, pair, () => misfits(fit, writer, reader)),
    );
    return false;
  }
  if (writer.message && reader.message) walk.descend(pair, writer.message, reader.message);
  return writer.enum && reader.enum ? compareEnums(walk, pair, writer.enum, reader.enum) : true;
}

function misfits(fit: Fit, writer: Leaf, reader: Leaf): unknown[] {
  return fit === "utf8" ? [INVALID_UTF8] : samplesOf(writer, reader);
}

function claimMisfit(walk: Walk, path: string, fit: Fit, writer: Leaf, reader: Leaf, trial: Trial): void {
  const keys = trial.part === "keys" ? " keys" : "";
  const [written, read] =
    fit === "utf8"
      ? [`string${keys} with no check for UTF-8`, "valid UTF-8"]
      : [leafName(writer) + keys, leafName(reader) + keys];
  const harm = fit === "type" ? `which differs in ${wireNames[walk.wire]}` : "which cannot hold every such value";
  walk.claim({
    rule: fit === "range" ? structureRules.rangeNarrowed : structureRules.typeChanged,
    path,
    aspect: `type${keys}`,
    change: `${written} > ${read}`,
    message: `${walk.labels.writer} writes ${written}; ${walk.labels.reader} expects ${read}, ${harm}.`,
    fix: fit === "utf8" ? "Keep the check off: in an edition, set `features.utf8_validation = NONE`." : undefined,
    trial,
  });
}

/** What the reader makes of a single field that is not in the payload. */
function compareUnset(walk: Walk, pair: FieldPair): void {
  const [writer, reader] = [pair.written.field, pair.read.field];
  if (isRequired(writer) || isRequired(reader) || writer.message) return;
  const trial = { ...trialOf(walk.wire, pair, () => []), probes: () => [[]] };
  const meant = { type: writer, value: defaultOf(writer) };
  const { labels } = walk;
  if (lacksPresence(writer) && !lacksPresence(reader)) {
    const zero = shown([meant]);
    walk.claim({
      rule: protobufRules.presenceChanged,
      path: pair.path,
      aspect: "presence",
      change: `implicit > ${isSingle(reader) ? "explicit" : "repeated"}`,
      message: `${labels.writer} leaves the field out when it is ${zero}; to ${labels.reader} it then has no value.`,
      trial: { ...trial, unset: "absent" },
    });
    return;
  }
  if (!isSingle(reader) || reader.message) return;
  const taken = { type: reader, value: defaultOf(reader) };
  if (sameValue(meant, taken, walk.wire)) return;
  walk.claim({
    rule: protobufRules.fallbackChanged,
    path: pair.path,
    aspect: "presence",
    change: `${shown([meant])} > ${shown([taken])}`,
    message: `Left out, the field stands for ${shown([meant])} in ${labels.writer} and for ${shown([taken])} in ${labels.reader}.`,
    trial: { ...trial, unset: "default" },
  });
}
