import { InputError } from "../model/input-error.js";
import { didYouMean } from "../model/suggest.js";
import { DUMP_FORMATS, type SourceOptions } from "../rows/part.js";
import { startTime } from "../rows/since.js";
import { ROLES, type Role } from "../runtime/envelope-layouts.js";
import { plainName } from "../runtime/envelope-values.js";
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
