import type { Place } from "./place.js";
import { isUsual } from "./rarity.js";

const MAX_VALUES = 32;
const ROWS_PER_VALUE = 4;

function letterCase(symbol: string): string {
  return symbol === symbol.toUpperCase() ? "UPPER" : /^[A-Z]/.test(symbol) ? "Pascal" : "lower";
}

/**
 * The values of an open enum. They are the only stored values that reach a schema, so each must be an identifier that
 * recurs, written as the others are.
 */
export function enumValues({ symbols, traits }: Place): string[] | undefined {
  if (!symbols) return undefined;
  const byCount = [...symbols].sort(([, a], [, b]) => b - a);
  const style = letterCase(byCount[0]?.[0] ?? "");
  const listed = byCount.filter(([symbol, count]) => count > 1 && letterCase(symbol) === style);
  const covered = listed.reduce((sum, [, count]) => sum + count, 0);
  const fits = listed.length <= MAX_VALUES && covered >= listed.length * ROWS_PER_VALUE;
  return fits && isUsual(covered, traits.string) ? listed.map(([symbol]) => symbol).sort() : undefined;
}
