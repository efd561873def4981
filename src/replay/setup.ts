import { openProject } from "../history/project.js";
import { InputError } from "../model/input-error.js";
import { didYouMean } from "../model/suggest.js";
import type { FieldOptions } from "../rows/event-fields.js";
import type { SourceOptions } from "../rows/index.js";
import { startTime } from "../rows/since.js";
import { EventNames } from "../runtime/event-names.js";
import { eventNames, openEvents, projectFields } from "./deferred.js";
import type { ReplaySetup } from "./replayer.js";
import type { ScanOptions } from "./stream/scan.js";

/** What `replay` and `capture` both take. */
export interface HistoryOptions extends Omit<SourceOptions, "events" | keyof FieldOptions>, ScanOptions {
  /** Files, folders, `-`, `postgres://…` or `kafka://…`. Paths start at `cwd`, which is the project's folder. */
  readonly sources: readonly string[];
}

/** The project's events, and the options to read its rows with. */
export async function openHistory({
  cwd,
  table,
  since,
  event,
  columns,
  dump,
}: HistoryOptions): Promise<ReplaySetup & { readonly reading: SourceOptions }> {
  const project = openProject(cwd);
  const opened = await openEvents(project, event);
  const events = eventNames(opened);
  if (events.length === 0)
    throw new InputError("the project has no events to read rows as.", {
      fix: "Add a schema, or run `outbox-schema init`.",
    });
  if (event !== undefined && new EventNames(events).named(event) === undefined)
    throw new InputError(`there is no event "${event}".${didYouMean(event, events)}`);
  return {
    ...opened,
    reading: {
      cwd: project.root,
      table,
      since: since === undefined ? since : startTime(since),
      event,
      columns,
      dump,
      ...(await projectFields(opened)),
    },
  };
}
