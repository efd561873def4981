import { createRequire } from "node:module";
import { type Context, createContext, Script } from "node:vm";
import { CodecError } from "../runtime/errors.js";
import { patternEngine, type TextTest } from "../runtime/pattern.js";
import { hasAmbiguousLoop } from "./ambiguous-loop.js";

const MAX_BACKTRACKING_STEPS = 1e6;
const TIME_LIMIT_MS = 1000;
// Matches that each stay within the limit must not add up to hours, so what they take beyond the usual is limited too.
const USUAL_MS = 1;
const SHARED_MS = 10 * TIME_LIMIT_MS;

const load = (name: string): unknown => createRequire(import.meta.url)(name);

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

/** RE2 and JavaScript agree about a pattern that has none of this, on text that has none of what follows. */
const READ_DIFFERENTLY = /[^ -~]|\\(?![dDwWsSbBtnr]|x[\dA-Fa-f{])[A-Za-z\d]|\(\?[^:]|\[\^?\]|\[:|[{,]0\d/;
const NOT_ASCII = /[^ -~\t\n]/;
const RARE_SPACE_OR_LONE_SURROGATE = /[^\S \t\n]|\p{Cs}/u;

/** Gives `undefined` for text that RE2 might read differently. */
type PartialTest = (text: string) => boolean | undefined;

function linearEngine(written: string, flags: string): PartialTest {
  const isUnicode = flags.includes("u");
  const source = isUnicode
    ? written.replace(/\\(?:u\{([\dA-Fa-f]{1,3})\}|.)/gs, (all, code) => (code ? `\\x{${code}}` : all))
    : written;
  if (READ_DIFFERENTLY.test(source) || (!isUnicode && source.includes("\\x{"))) return () => undefined;
  const unsure = isUnicode && !flags.includes("i") ? RARE_SPACE_OR_LONE_SURROGATE : NOT_ASCII;
  const { RE2JS, RE2JSSyntaxException } = load("re2js") as typeof import("re2js");
  try {
    const engine = RE2JS.compile(`(?${flags.replace("u", "")}:${source})`);
    return (text) => (unsure.test(text) ? undefined : engine.test(text));
  } catch (error) {
    if (error instanceof RE2JSSyntaxException) return () => undefined;
    throw error;
  }
}

let sandbox: { readonly context: Context; readonly script: Script } | undefined;

/** `undefined` if time ran out. */
function withinLimit(test: () => boolean): boolean | undefined {
  sandbox ??= { context: createContext(), script: new Script("test()") };
  try {
    return sandbox.script.runInContext(Object.assign(sandbox.context, { test }), {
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
  let linear: PartialTest | undefined;
  let allowance = SHARED_MS;
  const timed: PartialTest = (text) => {
    if (allowance < 0) return undefined;
    const start = performance.now();
    const matches = withinLimit(() => expression.test(text));
    allowance = matches === undefined ? -1 : allowance + USUAL_MS - (performance.now() - start);
    return matches;
  };
  return {
    test(text: string): boolean {
      if (text.length <= longest) return expression.test(text);
      linear ??= linearEngine(source, flags);
      const matches = linear(text) ?? timed(text);
      if (matches !== undefined) return matches;
      throw new CodecError("constraint", "", `the pattern ${source} takes too long to match`);
    },
  };
}

/**
 * Code that runs in this process holds patterns from whoever opened the pull request. Generated files have their own
 * copy of the runtime, which uses `RegExp`.
 */
export function boundPatterns(): void {
  patternEngine.compile = boundedPattern;
}

/** Whether `RegExp` is known to take exponential time on some text. */
export function backtracksExponentially(source: string, flags: string): boolean {
  if (safeLength(source) >= 0) return false;
  const { analyse } = load("scslre") as typeof import("scslre");
  const isFound = (): boolean =>
    analyse({ source, flags }, { reportTypes: { Move: false } }).reports.some(({ exponential }) => exponential) ||
    hasAmbiguousLoop(source, flags);
  // The analysis itself can take long on a pattern of thousands of characters.
  return withinLimit(isFound) ?? false;
}
