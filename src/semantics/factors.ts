import { cued, matching, type Statement } from "./statements.js";
import { codeOfWord, unitWords } from "./unit-words.js";

/* How many of a value make one of its unit: 10 in "volts × 10" and "tenths of a volt", 0.001 in "in thousands". */

const WORDS: Readonly<Record<string, number>> = { ten: 10, hundred: 100, thousand: 1e3, million: 1e6, billion: 1e9 };
const NAMED = `(?:${Object.keys(WORDS).join("|")})`;
const NUMBER = String.raw`(10\^-?\d+|1e-?\d+|1/\d+|\d+(?:,\d{3})*(?:\.\d+)?|(?:a |one )?${NAMED})`;
const UNIT = "([a-zµ°%]+)";

function numberOf(written: string): number {
  const [first = "", divisor = "1"] = written
    .toLowerCase()
    .replace(/^a |^one |,/g, "")
    .replace("10^", "1e")
    .split("/");
  return (WORDS[first] ?? Number(first)) / Number(divisor);
}

/** A factor belongs to the unit beside it, so that "in cents (dollars × 100)" says nothing new of cents. */
function factor(word: string, times: number): [topic: string, answer: string | undefined] {
  return [codeOfWord(word) ?? "", times > 0 && Number.isFinite(times) ? times.toPrecision(6) : undefined];
}

const SCALED = cued(
  /\d|\bten|hundred|thousand|illion/i,
  matching(
    String.raw`(?<!/|\d )${UNIT}\)?,? ?\(?(?:×|(?<!\w)x|times|(?:multiplied|scaled(?: up)?) by(?: a factor of)?|(divided by|÷)) ?${NUMBER}(?! (?:to get|gives|for)\b)`,
    (word, divided, number) => factor(word, numberOf(number) ** (divided ? -1 : 1)),
  ),
  matching(
    `(?:in |^|(?<=[(,] ?)|number of )(${NAMED})(th)?s(?: of (?:an? |one )?(?:us )?${UNIT})?`,
    (number, part, word) => factor(word, numberOf(number) ** (part ? 1 : -1)),
  ),
  // "In 5 minutes" is a time to come, and "in steps of 5 minutes" a constraint.
  matching(
    String.raw`(?:in units of |in (?=0\.|1/|10\^|1e|\S+[ -]\w+ (?:units|ticks|intervals)))${NUMBER}(?:th)?s?[ -]?(?:of (?:an? )?)?${UNIT}`,
    (number, word) => factor(word, 1 / numberOf(number)),
  ),
  matching(String.raw`${UNIT} e(\d)`, (word, exponent) => factor(word, 10 ** Number(exponent))),
);

const UNSCALED = matching(UNIT, (word) => [
  unitWords.get(word.toLowerCase()) ?? "",
  unitWords.has(word.toLowerCase()) ? 1 : undefined,
  true,
]);
const UNSCALED_SYMBOL = matching(`(?<=[([]|in )${UNIT}`, (word) => [
  codeOfWord(word) ?? "",
  codeOfWord(word) && 1,
  true,
]);

export function factorsIn(text: string): Statement[] {
  return [SCALED, UNSCALED, UNSCALED_SYMBOL].flatMap((read) => read(text));
}

/** The `scale` that says the same as a factor, if it is a power of ten. */
export function scaleOf(answer: string): number | undefined {
  const scale = Math.log10(Number(answer));
  return Number.isInteger(scale) ? scale : undefined;
}
