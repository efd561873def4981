import { InputError, messageOf } from "../model/input-error.js";
import { didYouMean } from "../model/suggest.js";
import { DUMP_FORMATS, type SourceOptions } from "../rows/part.js";
import { ROLES, type Role } from "../runtime/envelope-layouts.js";
import { asTime, plainName } from "../runtime/envelope-values.js";
import { Flags, type Input } from "./command.js";

export const SOURCE_HELP = "a file, a folder, - for standard input, postgres://… or kafka://host:port/topic";

/** The flags of every command that takes a SOURCE. */
export const sourceFlags = {
  table: Flags.string({
    summary: "The PostgreSQL table, if the database has not exactly one outbox.",
    helpValue: "NAME",
  }),
  since: Flags.string({ summary: "Leave out rows before a date, a time or an age such as 7d.", helpValue: "TIME" }),
  event: Flags.string({ summary: "The event type of rows that name none.", helpValue: "TYPE" }),
  column: Flags.string({
    summary: "The column or header that holds a part of the row, such as payload=content.",
    helpValue: "ROLE=NAME",
    multiple: true,
    multipleNonGreedy: true,
  }),
  dump: Flags.option({ options: DUMP_FORMATS, summary: "The file's format, if its content does not tell." })(),
};

export function sourceOptions(flags: Partial<Input<typeof sourceFlags, object>["flags"]>): SourceOptions {
  const { table, since, event, column, dump } = flags;
  const columns = column && Object.fromEntries(column.map(columnChoice));
  return { table, event, dump, columns, since: since === undefined ? undefined : startTime(since) };
}

function columnChoice(choice: string): [Role, string] {
  const [, given = choice, name] = /^([^=]*)=(.+)$/s.exec(choice) ?? [];
  const role = ROLES.find((candidate) => plainName(candidate) === plainName(given));
  if (role && name) return [role, name];
  throw new InputError(`--column takes ROLE=NAME, not "${choice}".${role ? "" : didYouMean(given, ROLES)}`, {
    fix: `The roles are ${ROLES.join(", ")}.`,
  });
}

const SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** `90s`, `15m`, `12h`, `7d` or `2w`. */
export function secondsOf(duration: string): number | undefined {
  const [, count, unit = ""] = /^(\d+(?:\.\d+)?)([smhdw])$/.exec(duration) ?? [];
  return count === undefined ? undefined : Number(count) * (SECONDS[unit] ?? 1);
}

function startTime(since: string): string | undefined {
  const age = secondsOf(since);
  const fix = "Give a date (2026-03-01), a time (2026-03-01T10:00:00Z) or an age (7d, 12h, 15m).";
  // A short number is a year or an age without its unit, and not a count of seconds since 1970.
  if (/^\d{0,8}$/.test(since)) throw new InputError("--since is not a date and time.", { fix });
  try {
    return asTime(age === undefined ? since : new Date(Date.now() - age * 1000), "--since");
  } catch (cause) {
    throw new InputError(`${messageOf(cause)}.`, { fix, cause });
  }
}
