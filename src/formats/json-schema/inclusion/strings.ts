import { stringFormats } from "../formats.js";
import { patternFlags } from "../node.js";
import type { Expression } from "./automata.js";
import { formatExpression, impliedFormats } from "./format-languages.js";
import { type Answer, type Demand, EMPTY, found, limits, type Search, unknown } from "./goal.js";
import { wordsOf } from "./words.js";

/** Iglu's largest usual `maxLength` is 2^24. */
const MAX_WITNESS_LENGTH = 2 ** 25;
/** Up to here the automata count characters themselves; a longer string is first sought by stretching a short one. */
const SHORT = 40;
/** With its final dot. An automaton that counts this far is too large. */
const LONGEST_HOSTNAME = 254;
const WORDS_TRIED = 60;
const PLAIN_SAMPLES = ["a", "b", "0", "A", "", " ", "-", "%"];

/** `text` with one or two of its characters repeated until it is long enough, in each possible place. */
function* stretched(text: string, length: number): Generator<string> {
  const characters = [...text];
  const missing = length - characters.length;
  if (missing <= 0) return yield text;
  for (const width of [1, 2]) {
    for (let end = characters.length; end >= width; end--) {
      const repeated = characters
        .slice(end - width, end)
        .join("")
        .repeat(Math.ceil(missing / width));
      yield characters.slice(0, end).join("") + repeated + characters.slice(end).join("");
    }
  }
}

export function findString(nodes: readonly Demand[], accepts: (value: string) => boolean, search: Search): Answer {
  const [least, most] = limits(nodes, "minLength", "maxLength");
  const all = (field: "pattern" | "notPattern" | "format" | "notFormat"): string[] => [
    ...new Set(nodes.flatMap((node) => node[field] ?? [])),
  ];
  const [patterns, notPatterns, notFormats] = [all("pattern"), all("notPattern"), all("notFormat")];
  const formats = all("format").filter((format) => stringFormats.has(format));
  if (formats.includes("hostname") && least > LONGEST_HOSTNAME) return EMPTY;
  if (least > most || patterns.some((pattern) => notPatterns.includes(pattern))) return EMPTY;
  if (formats.flatMap(impliedFormats).some((format) => notFormats.includes(format))) return EMPTY;

  const firstAccepted = (texts: Iterable<string>): string | undefined => {
    for (const text of least > MAX_WITNESS_LENGTH ? [] : texts) {
      for (const candidate of stretched(text, least)) {
        search.spend(1 + (candidate.length >> 8));
        if (accepts(candidate)) return candidate;
      }
    }
    return undefined;
  };
  const except = nodes.flatMap(({ notEnum = [] }) => notEnum.filter((value) => typeof value === "string"));
  // The last is for a search for many different strings, which excludes one more each time.
  const plain = [...PLAIN_SAMPLES, `a${except.length}`];
  const sample = firstAccepted(
    formats.length > 0 ? formats.flatMap((format) => stringFormats.get(format) ?? []) : plain,
  );
  if (sample !== undefined) return found(sample);

  const ofPattern = (source: string): Expression => ({ source, flags: patternFlags(source) });
  const language = {
    within: [...patterns.map(ofPattern), ...formats.map((format) => formatExpression(format, "all"))],
    outside: [...notPatterns.map(ofPattern), ...notFormats.map((format) => formatExpression(format, "some"))],
    except,
    most,
  };
  for (const shortest of least > SHORT ? [0, SHORT, least] : [least]) {
    let tried = 0;
    for (const word of wordsOf({ ...language, least: shortest }, search)) {
      const text = firstAccepted([word]);
      if (text !== undefined) return found(text);
      if (++tried >= WORDS_TRIED) break;
    }
    if (tried === 0) return EMPTY;
    if (least > MAX_WITNESS_LENGTH && shortest === SHORT && language.within.length === 0) break;
  }
  if (least > MAX_WITNESS_LENGTH) return unknown(`a string that shows the difference would have ${least} characters`);
  const involved = [...patterns, ...notPatterns, ...formats, ...notFormats].map((text) => JSON.stringify(text));
  return unknown(
    `finite automata cannot compare ${involved.join(" with ")}: a back-reference, a lookaround or a format has no exact one`,
  );
}
