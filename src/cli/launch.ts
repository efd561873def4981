import { shownAddress } from "../io/address.js";
import { allowHeapLimit } from "../io/heap.js";
import { packageVersion } from "../io/package.js";
import { InputError, messageOf } from "../model/input-error.js";
import { didYouMean } from "../model/suggest.js";
import type { Command } from "./command.js";
import { flagWords, parseInput } from "./parse.js";

export type Commands = Readonly<Record<string, () => Promise<{ default: unknown }>>>;

/** Runs one command line, and gives its exit code. */
export async function launch(argv: readonly string[], commands: Commands): Promise<number> {
  // A reader such as `head` may close the pipe early, which changes no verdict.
  process.stdout.on("error", () => {});
  allowHeapLimit();
  try {
    return await dispatch(argv, commands);
  } catch (error) {
    // An address in the wrong place is quoted back by code that does not know it for one.
    const addresses = argv.flatMap((word) => /[a-z][\w+]*:\/\/.*/is.exec(word) ?? []);
    const reason = addresses.reduce((text, url) => text.split(url).join(shownAddress(url)), messageOf(error));
    process.stderr.write(`error: ${reason.trim()}\n`);
    if (error instanceof InputError && error.fix) process.stderr.write(`  fix: ${error.fix}\n`);
    if (process.env.OUTBOX_SCHEMA_DEBUG) console.error(error);
    return 2;
  }
}

async function dispatch([name, ...rest]: readonly string[], commands: Commands): Promise<number> {
  if (name === "--version" || name === "-v") {
    process.stdout.write(`${packageVersion()}\n`);
    return 0;
  }
  if (name === "help" && rest[0]) return dispatch([rest[0], "--help"], commands);
  if (name === undefined || ["help", "--help", "-h"].includes(name)) {
    const { overview } = await import("./help.js");
    const all = await Promise.all(Object.keys(commands).map(async (id) => [id, await load(id, commands)] as const));
    process.stdout.write(await overview(all));
    return name === undefined ? 2 : 0;
  }
  const command = await load(name, commands);
  if (flagWords(rest).some((word) => word === "--help" || word === "-h")) {
    const { commandHelp } = await import("./help.js");
    process.stdout.write(await commandHelp(name, command));
    return 0;
  }
  return command.run(await parseInput(name, command, rest));
}

async function load(name: string, commands: Commands): Promise<Command> {
  const module = Object.hasOwn(commands, name) ? await commands[name]?.() : undefined;
  if (module) return module.default as Command;
  const reason = name.startsWith("-")
    ? `the command goes first, before ${name}.`
    : `there is no command "${name}".${didYouMean(name, Object.keys(commands))}`;
  throw new InputError(reason, { fix: "See `outbox-schema --help`." });
}
