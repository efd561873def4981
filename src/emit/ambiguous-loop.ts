import { createRequire } from "node:module";
import type { CharSet, ENFA, NoParent, Quantifier } from "refa";

/** A loop that may run this often is as bad as one with no bound. */
const MANY_TURNS = 30;
const MAX_STATES = 2000;

/** Whether two ways through the automaton part and meet again on the same text. */
function splitsAndJoins(automaton: ENFA): boolean {
  // Each character of the pattern leads to a state of its own.
  const steps = new Map<ENFA.Node, [CharSet, ENFA.Node][]>();
  const states = new Set([automaton.initial]);
  for (const state of states) {
    const out: [CharSet, ENFA.Node][] = [];
    state.resolveEpsilon("out", (characters, target) => {
      out.push([characters, target]);
      states.add(target);
    });
    steps.set(state, out);
  }
  const pairs = [...states].map((state) => [state, state] as const);
  const seen = new Map([...states].map((state) => [state, new Set([state])]));
  for (const [left, right] of pairs)
    for (const [taken, nextLeft] of steps.get(left) ?? [])
      for (const [alsoTaken, nextRight] of steps.get(right) ?? []) {
        if (taken.isDisjointWith(alsoTaken)) continue;
        if (left !== right && nextLeft === nextRight) return true;
        if (seen.get(nextLeft)?.has(nextRight)) continue;
        seen.get(nextLeft)?.add(nextRight);
        pairs.push([nextLeft, nextRight]);
      }
  return false;
}

/**
 * Whether a loop can match one text in two ways, as `(a|aa)+` can, so that each repeat of the text doubles the work.
 * Ways that need an assertion or a back-reference are left out, so a loop that they make safe is not blamed.
 */
export function hasAmbiguousLoop(source: string, flags: string): boolean {
  const { ENFA, JS, TooManyNodesError, visitAst } = createRequire(import.meta.url)("refa") as typeof import("refa");
  try {
    const { expression, maxCharacter } = JS.Parser.fromLiteral({ source, flags }).parse({
      backreferences: "unknown",
      simplify: false,
    });
    const loops: NoParent<Quantifier>[] = [];
    visitAst(expression, { onQuantifierEnter: (loop) => loop.max >= MANY_TURNS && loops.push(loop) });
    return loops.some((loop) => {
      const endless = { ...loop, min: 0, max: Number.POSITIVE_INFINITY };
      const automaton = ENFA.fromRegex(
        { type: "Concatenation", elements: [endless] },
        { maxCharacter },
        { assertions: "disable", unknowns: "disable" },
        new ENFA.LimitedNodeFactory(MAX_STATES),
      );
      automaton.removeUnreachable();
      return splitsAndJoins(automaton);
    });
  } catch (error) {
    if (error instanceof TooManyNodesError) return false;
    throw error;
  }
}
