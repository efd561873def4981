import { parse } from "@oclif/core/parser";
import { InputError, messageOf } from "../model/input-error.js";
import { didYouMean } from "../model/suggest.js";
import type { ArgDefinitions, Command, FlagDefinitions, Input } from "./command.js";

/** The words that may be flags: those before `--`. */
export function flagWords(words: readonly string[]): readonly string[] {
  return words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
}

/** Throws `InputError`, with a reason of one line, for a command line that does not fit the command. */
export async function parseInput(
  name: string,
  { flags = {}, args = {}, strict = true }: Command,
  words: readonly string[],
): Promise<Input<FlagDefinitions, ArgDefinitions>> {
  const fix = `See \`outbox-schema ${name} --help\`.`;
  for (const word of flagWords(words)) {
    // oclif would read `--dry-run=false` as the flag, and then an argument.
    const [, given, flag = ""] = /^(--(?:no-)?([\w-]+))=/.exec(word) ?? [];
    if (flags[flag]?.type === "boolean") throw new InputError(`${given} takes no value.`, { fix });
  }
  // It would also take an argument that was left out from standard input, which may hold rows or a git hook's lines.
  const named = Object.fromEntries(Object.entries(args).map(([id, arg]) => [id, { ...arg, ignoreStdin: true }]));
  try {
    return (await parse([...words], { flags, args: named, strict })) as Input<FlagDefinitions, ArgDefinitions>;
  } catch (cause) {
    throw new InputError(reasonOf(cause, flags, words), { fix, cause });
  }
}

/** What oclif's errors carry beside their messages. */
interface Refusal {
  /** The unknown ones. */
  readonly flags?: readonly string[];
  /** The missing ones, or the words that were too many. */
  readonly args?: readonly (string | { readonly name: string })[];
}

function reasonOf(cause: unknown, flags: FlagDefinitions, words: readonly string[]): string {
  const { flags: [unknown] = [], args = [] } = cause as Refusal;
  if (unknown !== undefined) {
    const [flag = ""] = unknown.split("=");
    const known = Object.keys(flags).map((id) => `--${id}`);
    return `there is no flag ${flag}.${flag.startsWith("--") ? didYouMean(flag, known) : ""}`;
  }
  const missing = args.flatMap((arg) => (typeof arg === "string" ? [] : arg.name.toUpperCase()));
  if (missing.length > 0) {
    const greedy = flagWords(words).find((word) => {
      const flag = flags[word.replace(/^--|=.*/g, "")];
      return word.startsWith("--") && flag?.type === "option" && flag.multiple && !flag.multipleNonGreedy;
    });
    const hint = greedy ? ` Put it before ${greedy.split("=")[0]}, which takes every word after it.` : "";
    return `${missing.join(" and ")} ${missing.length > 1 ? "are" : "is"} missing.${hint}`;
  }
  return messageOf(cause)
    .replace(/^The following errors? occurred:\s*|\s*See more help with --help/g, "")
    .replace(/^Parsing (\S+)\s+/, "$1: ")
    .replace(/(?<=Missing required flag )|=true(?= cannot)/g, (found) => (found ? "" : "--"))
    .replace(/\s*\n\s*/g, ". ");
}
