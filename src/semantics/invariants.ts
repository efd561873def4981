import { parse } from "@marcbachmann/cel-js";
import type { Alignment } from "./align.js";

interface Node {
  readonly op: string;
  readonly args: unknown;
}

const MIRRORED: Readonly<Record<string, string>> = { ">": "<", ">=": "<=" };
const COMMUTATIVE = ["==", "!=", "&&", "||", "*"];

function isNode(value: unknown): value is Node {
  return typeof value === "object" && value !== null && "op" in value;
}

/** Text that is equal for expressions that differ only in spacing, brackets, the order of operands, or by `rename`. */
function normalise(part: unknown, rename: (name: string) => string): string {
  if (Array.isArray(part)) return `[${part.map((item) => normalise(item, rename))}]`;
  if (!isNode(part)) return rename(String(part));
  if (part.op === "value") return `${typeof part.args}:${JSON.stringify(String(part.args))}`;
  const operands = [part.args].flat().map((operand) => normalise(operand, rename));
  if (COMMUTATIVE.includes(part.op)) operands.sort();
  const mirror = MIRRORED[part.op];
  return `${mirror ?? part.op}(${mirror ? operands.reverse() : operands})`;
}

function conditionsOf(node: Node): Node[] {
  return node.op === "&&" ? (node.args as Node[]).flatMap(conditionsOf) : [node];
}

function conditions(invariant: string): Node[] {
  try {
    return conditionsOf(parse(invariant).ast);
  } catch {
    // One that does not parse promises nothing, and a `schema/` rule reports it.
    return [];
  }
}

/** The older invariants that the newer ones no longer state. One that names a removed field goes with that field. */
export function droppedInvariants(
  older: readonly string[],
  newer: readonly string[],
  { pairs, removed }: Alignment,
): string[] {
  const stated = new Set(newer.flatMap(conditions).map((condition) => normalise(condition, (name) => name)));
  const renames = new Map(
    pairs
      .filter((pair) => pair.older.field?.name !== pair.newer.field?.name)
      .map((pair) => [pair.older.field?.name, pair.newer.field?.name]),
  );
  const gone = new Set(removed.map(({ field }) => field.name));
  const isDropped = (condition: Node): boolean => {
    let orphaned = false;
    const text = normalise(condition, (name) => {
      orphaned ||= gone.has(name);
      return renames.get(name) ?? name;
    });
    return !orphaned && !stated.has(text);
  };
  return older.filter((invariant) => conditions(invariant).some(isDropped));
}
