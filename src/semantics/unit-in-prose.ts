import { isMoney, parseUnit } from "../model/units.js";
import { barePrefixScale, namesMoney, unitInName, wordsOf } from "./unit-in-name.js";
import { asEpoch, codeOfWord, type InferredUnit, unitWords } from "./unit-words.js";

// Descriptions state their unit early; this bounds the work on a pasted essay.
const MAX_LENGTH = 2000;

// Letters are spelt out, since `\p{L}` makes each pattern take milliseconds to compile.
const TOKEN = String.raw`[a-zµμ°º%]+(?:\^?[23](?!\d)|[²³])?`;
const PHRASE = String.raw`((?:degrees? (?=celsius|celcius|centigrade|fahrenheit|kelvin))?${TOKEN}(?:(?: per | ?/ ?)${TOKEN})*(?: squared)?)(?![a-zµμ\d_-])`;
const FILLER =
  "(?:(?:whole|business|calendar|fractional|decimal|integer|unix|epoch|utc|units of|us|u\\.s\\.|euro|usd|eur|gbp) )*";

/**
 * Where a unit is expected. Only the first two take symbols such as "s" and "g". A pattern is slow to compile, so it
 * runs only on text with its `cue`.
 */
const PLACES = [
  { cue: /[([]/, source: String.raw`[(\[]\s*(?:in )?${FILLER}${PHRASE}(?=\s*[)\],;/]| since\b)` },
  { cue: /\bin |unit/i, source: String.raw`\b(?:in|units?\s*[:=]|units? (?:is|are)) ${FILLER}${PHRASE}` },
  {
    cue: /number of|how many|count of|\bas |unix|epoch/i,
    source: String.raw`\b(?:number of|how many|count of|as(?: an?)?|unix|epoch) ${FILLER}${PHRASE}`,
  },
  { cue: /since/i, source: String.raw`(?<![\d.] )\b${PHRASE} since\b` },
  {
    cue: /./,
    source: String.raw`(?:^(?:the )?|[,:.-] )${PHRASE}(?= (?:of|spent|elapsed|until|before|after|between|from|to|the|it|that|left|remaining)\b|\.?$)`,
  },
  { cue: /percent/i, source: String.raw`(?<![\d.] |ths of a )\b(percent|percentage)\b` },
].map(({ cue, source }) => ({ cue, place: new RegExp(source, "gi") }));

const ALTERNATIVE = /^(?:,|,? or|,? and) ([a-z]+)/i;
const MINOR_OR_MAJOR = /\b(?:(minor|smallest|lowest)|major) (?:currency )?(?:units?|denomination)\b/gi;
const EPOCH = /\b(?:epoch|1970|unix time|posix time)/i;
const GRAVITY = /accel|gravit/i;
const CALENDAR_PART = /^(second|minute|hour|day|week|month|year)$/i;

function termCode(term: string): string | undefined {
  const [, word = "", exponent = ""] = /^(.*?)\^?([23²³]| squared)?$/.exec(term) ?? [];
  const code = codeOfWord(word.replace(/^degrees? /i, ""));
  if (code === undefined || exponent === "") return code;
  return code + ("3³".includes(exponent) ? 3 : 2);
}

function phraseCode(phrase: string, symbols: boolean, following: string): string | undefined {
  const [first = "", ...divisors] = phrase.split(/ per | ?\/ ?/i);
  if (divisors.length === 0) {
    // "In second place" and "in year 2020" name no unit; "in millisecond." and "in second." do.
    if (CALENDAR_PART.test(first) && /^ [a-zµμ\d]/i.test(following)) return undefined;
    const trusted = symbols || (unitWords.has(first.toLowerCase()) && !CALENDAR_PART.test(first)) || first === "ms";
    return trusted ? termCode(first) : undefined;
  }
  const counted = termCode(first);
  const pers = divisors.map(termCode);
  // "Bytes per request" still counts bytes, and "requests per second" is a rate.
  if (pers.includes(undefined) || isMoney(counted)) return unitWords.has(first.toLowerCase()) ? counted : undefined;
  const code = [counted ?? "1", ...pers].join("/");
  return parseUnit(code) ? code : undefined;
}

// "In seconds (was in milliseconds)" names one unit.
const DISOWNED =
  /(?:[(,;.] ?(?:it )?was|\b(?:not|previously|formerly|no longer|used to be|instead of|rather than))(?: [a-z]+ed)?(?: in)? [a-zµμ]+/gi;

/** A description on one line, with each unit as one word, and without the units that it says it does not count. */
export function plainProse(description: string): string {
  return description
    .slice(0, MAX_LENGTH)
    .replace(/[`*]/g, "")
    .replace(/\s+/g, " ")
    .replace(DISOWNED, " ")
    .replace(/\b(milli|micro|nano|kilo|mega|giga|centi)[- ](?=sec|byte|met[er]|gram|lit[er]|watt|volt|joule)/gi, "$1")
    .replace(/(watt|amp)(?:ere)?[- ]?hours?\b/gi, "$1hours")
    .replace(/\b([kKMG])b(?=\/s\b)/g, "$1bit")
    .replace(/\b([kKMG])Bps\b/g, "$1B/s")
    .replace(/\bannual percentage (?=(?:rate|yield).{0,80}\b(?:basis|bps|fraction|decimal|in percent)\b)/gi, "annual ")
    .replace(/\bbasis points?\b/gi, "basispoints")
    .replace(/\b[Dd]eg(?:rees?)? ([CF])\b/g, "deg$1")
    .replace(/\bmetric ton(?:ne)?s?\b/gi, "tonnes")
    .replace(/\b(?:square|sq\.?) ([a-z]+)/gi, "$1 squared")
    .replace(/\bcubic ([a-z]+)|\b([a-z]+) cubed\b/gi, "$1$2³")
    .trim();
}

/** Each distinct unit that a description gives for its value. Quantities ("every 5 seconds") are not such mentions. */
export function unitsInProse(description: string, name = ""): InferredUnit[] {
  const text = plainProse(description);
  const codes = new Set<string>();
  PLACES.forEach(({ cue, place }, index) => {
    if (!cue.test(text)) return;
    for (const match of text.matchAll(place)) {
      // "item(s)" is a plural.
      const plural = match[0] === "(s" && /[a-z]/i.test(text[match.index - 1] ?? "");
      const following = text.slice(match.index + match[0].length);
      const code = plural ? undefined : phraseCode(match[1] ?? "", index < 2, following);
      if (code === undefined) continue;
      // "In minutes or hours" names two.
      codes.add(code).add(unitWords.get(ALTERNATIVE.exec(following)?.[1]?.toLowerCase() ?? "") ?? code);
    }
  });
  for (const [, minor] of text.matchAll(MINOR_OR_MAJOR)) codes.add(minor ? "money.minor" : "money.major");
  const refine = (code: string): string =>
    code === "g" && GRAVITY.test(`${name} ${text}`) ? "[g]" : EPOCH.test(text) ? asEpoch(code) : code;
  const isMicros = (code: string): boolean =>
    code === "us" &&
    /\bmicros\b/i.test(text) &&
    (isMoney(unitInName(name)?.unit) || namesMoney(wordsOf(`${name} ${text}`)));
  return [...codes].map((code) => {
    if (isMicros(code)) return { unit: "money.major", scale: 6 };
    const orScale = /^[mun]s$/.test(code) ? barePrefixScale(wordsOf(`${name} ${text}`)) : undefined;
    return { unit: refine(code), ...(orScale && { orScale }) };
  });
}
