import { createRequire } from "node:module";
import { type Context, createContext, Script } from "node:vm";
import { CodecError } from "../../../runtime/errors.js";
import type { TextTest } from "../../../runtime/json-rule.js";

const MAX_BACKTRACKING_STEPS = 1e6;
const TIME_LIMIT_MS = 1000;

const ESCAPE_OR_CLASS = /\\.|\[(?:\\.|[^\]\\])*\]/gs;

/** The longest text on which even the worst backtracking stays within the limit; -1 if that cannot be told. */
function safeLength(source: string): number {
  const skeleton = source.replace(ESCAPE_OR_CLASS, "x").replaceAll("(?", "(");
  if (/\)[*+{]/.test(skeleton)) return -1;
  const count = (operator: RegExp): number => skeleton.match(operator)?.length ?? 0;
  const isAnchored = skeleton.startsWith("^") && !skeleton.includes("|");
  // Each loop, each start and each reference can multiply the work by the length, and each either-or by two.
  const degree = count(/[*+]|\{\d+,/g) + (isAnchored ? 0 : 1) + (/\\[1-9k]/.test(source) ? 1 : 0);
  const room = MAX_BACKTRACKING_STEPS / 2 ** count(/[|?]/g);
  return room < 1 ? -1 : degree === 0 ? Number.POSITIVE_INFINITY : room ** (1 / degree);
}

/** On printable ASCII, RE2 and JavaScript agree about every pattern that has none of this. */
const READ_DIFFERENTLY = /[^ -~]|\\(?![dDwWsSbBtnr])[A-Za-z\d]|\(\?[^:]|\[\^?\]|\[:|[{,]0\d/;
const PRINTABLE_ASCII = /^[ -~]*$/;

function linearEngine(source: string, flags: string): TextTest | undefined {
  if (flags.includes("i") || READ_DIFFERENTLY.test(source)) return undefined;
  const { RE2JS, RE2JSSyntaxException } = createRequire(import.meta.url)("re2js") as typeof import("re2js");
  try {
    return RE2JS.compile(source);
  } catch (error) {
    if (error instanceof RE2JSSyntaxException) return undefined;
    throw error;
  }
}

let sandbox: { readonly context: Context; readonly script: Script } | undefined;

/** `undefined` if time ran out. */
function testWithinLimit(expression: RegExp, text: string): boolean | undefined {
  sandbox ??= { context: createContext(), script: new Script("expression.test(text)") };
  try {
    return sandbox.script.runInContext(Object.assign(sandbox.context, { expression, text }), {
      timeout: TIME_LIMIT_MS,
    });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return undefined;
    throw error;
  }
}

/**
 * Matches as `RegExp` does, but cannot hang: it throws a `CodecError` when time runs out, and from then on at once for
 * any text that would need the time limit, so that a million such rows cost no more than one.
 */
export function boundedPattern(source: string, flags: string): TextTest {
  const expression = new RegExp(source, flags);
  const longest = safeLength(source);
  let engine: { readonly linear: TextTest | undefined } | undefined;
  let gaveUp = false;
  return {
    test(text: string): boolean {
      if (text.length <= longest) return expression.test(text);
      engine ??= { linear: linearEngine(source, flags) };
      if (engine.linear && PRINTABLE_ASCII.test(text)) return engine.linear.test(text);
      const matches = gaveUp ? undefined : testWithinLimit(expression, text);
      if (matches !== undefined) return matches;
      gaveUp = true;
      throw new CodecError("constraint", "", `the pattern ${source} takes too long to match`);
    },
  };
}
