import { EXAMPLES } from "./hints.js";
import { plainProse } from "./unit-in-prose.js";

/** What a name or description says on one topic. */
export interface Statement {
  readonly topic: string;
  readonly answer: string;
  /** The words that said it. */
  readonly words: string;
  /** It holds only while nothing else is said on the topic, as "days" are calendar days. */
  readonly presumed?: boolean;
}

export function isSame(a: Statement, b: Statement): boolean {
  return a.topic === b.topic && a.answer === b.answer;
}

export type Reader = (text: string) => Statement[];
type Reading = readonly [topic: string, answer: string | number | boolean | undefined, presumed?: boolean];

/** What each match of whole words says. */
export function matching(source: string, read: (...groups: string[]) => Reading, flags = "gi"): Reader {
  let pattern: RegExp | undefined;
  return (text) => {
    pattern ??= new RegExp(String.raw`(?<!\w)(?:${source})(?!\w)`, flags);
    return [...text.matchAll(pattern)].flatMap(([words, ...groups]) => {
      const [topic, answer, presumed] = read(...groups.map((group = "") => group));
      return answer === undefined
        ? []
        : { topic: topic.toLowerCase(), answer: `${answer}`.toLowerCase(), words, presumed };
    });
  };
}

/** Patterns are slow to compile, so readers run only on text with a `cue`. Each of their matches must hold one. */
export function cued(cue: RegExp, ...readers: Reader[]): Reader {
  return (text) => (cue.test(text) ? readers.flatMap((read) => read(text)) : []);
}

/** A topic with a few answers, each given as its wordings. They stand in `frame` in place of "…". */
export function oneOf(answers: readonly string[], frame = "…"): Reader {
  const choice = `(?:${answers.map((wordings) => `(${wordings})`).join("|")})`;
  return matching(frame.replace("…", choice), (...groups) => [choice, groups.findIndex(Boolean)]);
}

/** A description without its examples, and with one spelling for a product and for "does not include". */
export function statedProse(description: string): string {
  const spelt = description
    .replace(/(?<=[a-z)] ?)\*(?= ?\d)/gi, "×")
    .replace(/(?:\bnot|n't|\bno longer|\bnever)\s+inclu/gi, " exclu");
  return plainProse(spelt).replace(EXAMPLES, " ");
}
