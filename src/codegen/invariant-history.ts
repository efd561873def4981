import { renamesIn } from "../history/upcasters.js";
import type { EventHistory, Version } from "../model/contract.js";
import { type Field, fieldAt, fieldsAlong, heldShapes, type Shape } from "../model/shape.js";
import { sameValue } from "../runtime/same.js";
import { type Era, erasOf } from "./eras.js";

/**
 * Which rows an invariant over `paths` says nothing about: those whose version lacked one of the fields, which their
 * reader then fills with a zero or a default. A row with no version is one of them if it holds that filler.
 */
export function exemptRows(
  history: EventHistory,
  paths: readonly string[],
): (value: unknown, version?: number) => boolean {
  const eras = erasOf(history);
  const { shape } = (eras[0] as Era).head.contract;
  const lacking = new Map<number, Lack[]>();
  for (const era of eras) {
    for (const member of era.members) {
      const lacks = paths.flatMap((path) => lackOf(fieldsAlong(shape, path), stagesOf(member, era, eras)) ?? []);
      lacking.set(member.version, lacks);
    }
  }
  const everLacking = [...lacking.values()].flat();
  return (value, version) =>
    version === undefined
      ? everLacking.some(({ chain }) => holdsFiller(value, chain))
      : (lacking.get(version) ?? []).some(({ chain, isConverted }) => !isConverted || holdsFiller(value, chain));
}

/** A value of the version `from` is read as its era's head, and then leaves that era. */
interface Stage {
  readonly from: Version;
  readonly era: Era;
}

/** The way of a version's rows to today's type, last stage first. */
function stagesOf(from: Version, era: Era, eras: readonly Era[]): Stage[] {
  const to = era.exit?.to;
  const next = to && eras.find((other) => other !== era && other.members.includes(to));
  return [...(next ? stagesOf(to, next, eras) : []), { from, era }];
}

interface Lack {
  /** Today's fields, down to the one that was missing. */
  readonly chain: readonly Field[];
  /** An upcaster ran after the filler was put in, and may have replaced it. */
  readonly isConverted: boolean;
}

/** Where a reader filled in one of today's fields. One that a break added has the value that its upcaster gave. */
function lackOf(chain: readonly Field[], stages: readonly Stage[]): Lack | undefined {
  let known = chain;
  for (const { from, era } of stages) {
    const renames = renamesIn(era.exit?.upcaster?.javascript ?? "");
    if (era.exit) known = counterparts(era.head.contract.shape, known, renames);
    const depth = known.length;
    known = counterparts(from.contract.shape, known);
    if (known.length < depth) return { chain: chain.slice(0, known.length + 1), isConverted: era.exit !== undefined };
  }
  return undefined;
}

/** The fields of `chain` as `shape` has them, down to the first that it does not have under any of its names. */
function counterparts(shape: Shape, chain: readonly Field[], renames: readonly [string, string][] = []): Field[] {
  const found: Field[] = [];
  for (const field of chain) {
    const holders = heldShapes(found.at(-1)?.shape ?? shape);
    const candidates = holders.flatMap((held) => (held.kind === "record" ? held.fields : []));
    const renamed = renames.flatMap(([path, name]) => (name === field.name ? (fieldAt(shape, path) ?? []) : []));
    const former =
      candidates.find((candidate) => renamed.includes(candidate)) ??
      candidates.find(({ name, number }) =>
        number !== undefined && number === field.number ? true : name === field.name || field.aliases?.includes(name),
      );
    if (!former) break;
    found.push(former);
  }
  return found;
}

function holdsFiller(value: unknown, chain: readonly Field[]): boolean {
  const [field, ...rest] = chain;
  if (!field || typeof value !== "object" || value === null) return true;
  // A list or a map of the records that have the field.
  if (Array.isArray(value) || !Object.hasOwn(value, field.name))
    return Object.values(value).every((item) => holdsFiller(item, chain));
  const held: unknown = (value as Record<string, unknown>)[field.name];
  return rest.length > 0 ? holdsFiller(held, rest) : isFiller(held, field);
}

function isFiller(value: unknown, { shape, default: stated }: Field): boolean {
  if (value === undefined) return true;
  if (stated !== undefined) return sameValue(value, stated);
  if (shape.kind === "enum" && value === shape.values[0]?.value) return true;
  return !value || (typeof value === "object" && Object.keys(value).length === 0);
}
