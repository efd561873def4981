import { boundedPattern } from "../../emit/bounded-pattern.js";
import { remembered } from "../../model/remembered.js";
import { patternFlags } from "./node.js";

const compiled = remembered((pattern: string) => boundedPattern(pattern, patternFlags(pattern)), 1000);

/** Throws `CodecError` for a match that takes too long. */
export function matches(pattern: string, text: string): boolean {
  return compiled(pattern).test(text);
}
