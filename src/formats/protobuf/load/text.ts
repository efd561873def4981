const COMMENT = String.raw`//[^\n]*|/\*[^]*?(?:\*/|$)`;
const STRING = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`;
const GAP = String.raw`(?:\s|//[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*`;
const IMPORT = new RegExp(
  String.raw`${COMMENT}|${STRING}|(\bimport\b${GAP}(?:(?:public|weak|option)\b${GAP})?)(?:"([^"\n]*)"|'([^'\n]*)')`,
  "g",
);
/** A comment, or else a token as its first group. */
export const TOKEN = new RegExp(String.raw`${COMMENT}|(${STRING}|[\w.]+|\S)`, "g");

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

/** Gives each import another path. Every line stays where it was. */
export function replaceImports(text: string, replace: (path: string, offset: number) => string): string {
  return text.replace(IMPORT, (whole, keywords?: string, double?: string, single?: string, offset = 0) =>
    keywords === undefined ? whole : `${keywords}"${replace(double ?? single ?? "", offset)}"`,
  );
}

const LONG_LINE = 1000;
const STATEMENT_END = new RegExp(String.raw`${COMMENT}|${STRING}|([;}])(?![ \t]*(?:/[/*]|\n))`, "g");

/**
 * The compiler takes time that grows with the square of a line's length, so a minified file gets a line for each
 * statement. `lines` then holds the number that each new line had before.
 */
export function withShortLines(text: string): { text: string; lines?: number[] } {
  if (text.split("\n").every((line) => line.length <= LONG_LINE)) return { text };
  // A source has no carriage returns, so one can mark each added break.
  const marked = text.replace(STATEMENT_END, (whole, end?: string) => (end ? `${end}\r` : whole));
  const lines = marked.split("\n").flatMap((line, index) => line.split("\r").map(() => index + 1));
  return { text: marked.replaceAll("\r", "\n"), lines };
}

interface Token {
  readonly text: string;
  readonly start: number;
}

/** Blanks each option whose name is in one of the `packages`. All else stays where it was. */
export function withoutOptions(text: string, packages: readonly string[]): string {
  const tokens = [...text.matchAll(TOKEN)].flatMap((match) => (match[1] ? { text: match[1], start: match.index } : []));
  const characters = text.split("");
  const kept: Token[] = [];
  const blank = (token: Token | undefined): void => {
    if (token) characters.fill(" ", token.start, token.start + token.text.length);
  };
  for (let index = 0; index < tokens.length; index++) {
    const name = tokens[index]?.text === "(" ? tokens[index + 1]?.text.replace(/^\./, "") : undefined;
    const before = kept.at(-1)?.text ?? "";
    if (!["option", "[", ","].includes(before) || !packages.some((each) => name?.startsWith(`${each}.`))) {
      kept.push(tokens[index] as Token);
      continue;
    }
    const end = optionEnd(tokens, index);
    const after = tokens[end]?.text;
    // One separator goes with the option, or both where it stood alone.
    if (after !== ",") blank(kept.pop());
    const last = after === "]" && before === "," ? end - 1 : end;
    tokens.slice(index, last + 1).forEach(blank);
    index = last;
  }
  return characters.join("");
}

/** The index of the `;`, `,` or `]` that ends the option at `start`. */
function optionEnd(tokens: readonly Token[], start: number): number {
  let depth = 0;
  for (let index = start; index < tokens.length; index++) {
    const { text } = tokens[index] as Token;
    if (depth === 0 && [";", ",", "]"].includes(text)) return index;
    if (text === "{" || text === "[") depth++;
    if (text === "}" || text === "]") depth--;
  }
  return tokens.length;
}
