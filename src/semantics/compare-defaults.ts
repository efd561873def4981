import { canonicalJson, isJsonObject, type Json, type JsonObject } from "../model/json.js";
import { type Field, isNull } from "../model/shape.js";
import type { Difference } from "./difference.js";
import { semanticsRules as rules } from "./rules.js";

export function defaults(older: Field | undefined, newer: Field | undefined): Difference[] {
  if (older?.default === undefined || !newer) return [];
  const was = `defaults to ${canonicalJson(older.default)}`;
  // Protobuf always has a default, and names an enum's by a label that may change; its structural rules compare them.
  if (newer.number !== undefined && (newer.default === undefined || newer.shape.kind === "enum")) return [];
  if (newer.default === undefined) return [{ rule: rules.defaultChanged, was }];
  const is = `defaults to ${canonicalJson(newer.default)}`;
  return sameDefault(older, newer) ? [] : [{ rule: rules.defaultChanged, was, is }];
}

// The defaults of a recursive record can fill each other in without end.
const MAX_DEFAULT_DEPTH = 8;

/** A record's default may spell out a field that the other version lacks, or leaves to its own default. */
function sameDefault(
  older: Pick<Field, "shape" | "default">,
  newer: Pick<Field, "shape" | "default">,
  depth = 0,
): boolean {
  const [was, is] = [older.default, newer.default];
  if (canonicalJson(was) === canonicalJson(is)) return true;
  if (depth > MAX_DEFAULT_DEPTH) return false;
  const [before, after] = [older, newer].map(({ shape }) =>
    (shape.kind === "union" ? shape.branches : [shape]).find((branch) => !isNull(branch)),
  );
  if (!isJsonObject(was) || !isJsonObject(is) || before?.kind !== "record" || after?.kind !== "record") return false;
  return Object.keys({ ...was, ...is }).every((name) => {
    const [first, second] = [before, after].map(({ fields }) => fields.find((field) => field.name === name));
    const spelt = (value: JsonObject, field?: Field): Json | undefined =>
      Object.hasOwn(value, name) ? value[name] : field?.default;
    if (first && second)
      return sameDefault(
        { ...first, default: spelt(was, first) },
        { ...second, default: spelt(is, second) },
        depth + 1,
      );
    const isOneSided = first ? !Object.hasOwn(is, name) : second && !Object.hasOwn(was, name);
    return isOneSided || canonicalJson(spelt(was, first)) === canonicalJson(spelt(is, second));
  });
}
