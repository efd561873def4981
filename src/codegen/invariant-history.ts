import type { EventHistory } from "../model/contract.js";
import { type Field, fieldsAlong, heldShapes, type Shape } from "../model/shape.js";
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
  const [today] = eras as [Era];
  const chains = paths.map((path) => fieldsAlong(today.head.contract.shape, path));
  const added = new Map<number, Field[][]>();
  for (const era of eras) {
    // What an upcaster gives has the fields of the version that broke.
    const converted = era === today ? undefined : today.first;
    for (const member of era.members) {
      const lacking = chains.map((chain) => upToMissing((converted ?? member).contract.shape, chain));
      added.set(
        member.version,
        lacking.filter((chain) => chain !== undefined),
      );
    }
  }
  const everLacking = [...added.values()].flat();
  return (value, version) =>
    version === undefined
      ? everLacking.some((chain) => holdsFiller(value, chain))
      : Boolean(added.get(version)?.length);
}

/** The fields of `chain` down to the first that `shape` does not have under any of its names. */
function upToMissing(shape: Shape, chain: readonly Field[]): Field[] | undefined {
  let holder = shape;
  for (const [depth, field] of chain.entries()) {
    const candidates = heldShapes(holder).flatMap((held) => (held.kind === "record" ? held.fields : []));
    const found = candidates.find(({ name, number }) =>
      number !== undefined && number === field.number ? true : name === field.name || field.aliases?.includes(name),
    );
    if (!found) return chain.slice(0, depth + 1);
    holder = found.shape;
  }
  return undefined;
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
