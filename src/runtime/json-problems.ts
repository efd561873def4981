// The words for what is wrong with a JSON value.
import type { JsonTypeName } from "./json-rule.js";
import { type JsonProblem, jsonProblem } from "./json-scalars.js";

export const JSON_TYPE_WORDS: Readonly<Record<JsonTypeName, string>> = {
  null: "null",
  boolean: "a boolean",
  integer: "an integer",
  number: "a number",
  string: "a string",
  array: "an array",
  object: "an object",
};

export function problemInside(step: string, { code, path, reason }: JsonProblem): JsonProblem {
  return { code, path: step + path, reason };
}

export function countProblem(
  count: number,
  least: number | undefined,
  most: number | undefined,
  what: string,
): JsonProblem | undefined {
  if (least !== undefined && count < least) return jsonProblem("constraint", `must have at least ${least} ${what}`);
  return most !== undefined && count > most
    ? jsonProblem("constraint", `must have at most ${most} ${what}`)
    : undefined;
}

export function enumProblem(values: readonly unknown[], value: unknown, isOpen: boolean): JsonProblem | undefined {
  const kind = (of: unknown): string => (typeof of === "bigint" ? "number" : typeof of);
  if (isOpen && typeof value !== "object" && values.some((known) => kind(known) === kind(value))) return undefined;
  const listable = values.length <= 8 && values.every((known) => typeof known === "string");
  return jsonProblem(
    "enum",
    listable ? `must be ${values.map((known) => `"${known}"`).join(" or ")}` : "must be one of the enum's values",
  );
}

/** The failure of the one branch that the value was meant for, if its type or a tag tells which. */
export function branchesProblem(problems: readonly JsonProblem[]): JsonProblem {
  const typed = problems.filter(({ code, path }) => code !== "type" || path !== "");
  const tagged = typed.filter(({ code, path }) => code !== "enum" || path.lastIndexOf(".") > 0);
  const candidates = tagged.length > 0 ? tagged : typed.length > 0 ? typed : problems;
  const [first] = candidates;
  if (!first || candidates.some(({ code, path }) => code !== first.code || path !== first.path))
    return jsonProblem("constraint", "must match one of the schema's alternatives");
  return jsonProblem(
    first.code,
    [...new Set(candidates.flatMap(({ reason }) => reason.split(", or ")))].slice(0, 8).join(", or "),
    first.path,
  );
}
