import { InputError } from "../model/input-error.js";
import { secondsOf } from "../rows/since.js";
import { Args, Flags } from "./command.js";

export const databaseArg = Args.string({ required: true, description: "postgres://user@host:port/database" });

export const tableFlag = Flags.string({ summary: "The outbox table.", helpValue: "NAME", default: "outbox_events" });

export const payloadFlag = Flags.option({
  options: ["json", "jsonb", "text", "bytea"] as const,
  summary: "The payload column's type. By default json, or bytea if an event of the project is binary only.",
})();

export function durationOf(text: string, flag: string): number {
  const seconds = secondsOf(text);
  if (seconds === undefined) throw new InputError(`${flag} takes a duration such as 0.5s, 15m or 7d.`);
  return seconds;
}

/** The value is not shown, since it may hold a password. */
export function postgresUrl(text: string): string {
  if (!/^postgres(?:ql)?:\/\//i.test(text)) throw new InputError("the database must be a postgres:// address.");
  return text;
}

/** The column type that can hold every event of the project. */
export async function defaultPayloadType(): Promise<"json" | "bytea"> {
  const { openProject } = await import("../history/project.js");
  const { loadUnchangedHistories } = await import("../history/unchanged.js");
  const { eventAnnotations } = await import("../model/annotations.js");
  const { currentVersion } = await import("../model/contract.js");
  const histories = await loadUnchangedHistories(openProject(), "encoding");
  const binary = histories.some(
    (history) => !history.pulled && eventAnnotations(currentVersion(history).contract).encoding === "binary",
  );
  return binary ? "bytea" : "json";
}
