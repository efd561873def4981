import type { FixtureRecord } from "../history/verified.js";
import type { EventHistory } from "../model/contract.js";
import { InputError } from "../model/input-error.js";
import type { Fixtures } from "../replay/fixtures.js";
import { ledgerDiffers } from "./skipping.js";
import type { Survey } from "./survey.js";

export interface StoredRows {
  /** Absent if nothing had to be read. */
  readonly fixtures?: Fixtures;
  /** The files that hold an event's rows. */
  recordsOf(event: string): Record<string, FixtureRecord>;
  /** Those in files that were skipped too. */
  readonly rows: number;
}

/** Gives an event's history ahead of its turn, if it can be replayed. */
type OpenEarly = (event: string) => Promise<EventHistory | undefined>;

/** Reads the samples, and the fixture files that may hold a row of an event that is checked. */
export async function readStoredRows(survey: Survey, samples: readonly string[], open: OpenEarly): Promise<StoredRows> {
  const { workspace, memory, events } = survey;
  const listed = new Set(events.flatMap(({ event }) => Object.keys(memory.verified.get(event)?.fixtures ?? {})));
  const files = memory.fixtures.filter((file) => listed.has(file) || !memory.accounted.has(file));
  const fixtures = files.length + samples.length === 0 ? undefined : await read(survey, files, samples, open);

  const records = new Map<string, Record<string, FixtureRecord>>();
  for (const [file, counts] of fixtures?.rowsByFile ?? []) {
    const total = [...counts.values()].reduce((sum, rows) => sum + rows, 0);
    const hash = workspace.tree.hash(file) ?? "";
    for (const [event, rows] of counts)
      records.set(event, Object.assign(records.get(event) ?? {}, { [file]: [hash, rows, total] }));
  }
  const unread = [...memory.accounted].reduce((sum, [file, rows]) => sum + (listed.has(file) ? 0 : rows), 0);
  return { fixtures, recordsOf: (event) => records.get(event) ?? {}, rows: (fixtures?.rows ?? 0) + unread };
}

/** Rows are told from their columns by the events' fields. Of many events, those are found only where a row asks. */
async function read(
  { workspace, events, waiting, skipped }: Survey,
  files: readonly string[],
  samples: readonly string[],
  open: OpenEarly,
): Promise<Fixtures> {
  const { project, tree, ledger } = workspace;
  const [{ Fixtures }, { canWait, projectFields }] = await Promise.all([
    import("../replay/fixtures.js"),
    import("../replay/deferred.js"),
  ]);
  const opened: (EventHistory | undefined)[] = [];
  const deferred = new Map<string, readonly string[]>();
  for (const { event } of events) {
    const own = ledger.get(event) ?? [];
    if (canWait(events.length, tree, own, waiting.get(event)?.contract) && !ledgerDiffers(workspace, event))
      deferred.set(event, own);
    else opened.push(await open(event));
  }
  const histories = opened.filter((history) => history !== undefined);
  const known = [...events.map(({ event }) => event), ...skipped.keys()];
  const attempt = async (): Promise<Fixtures> => {
    const fields = await projectFields({ project, histories, deferred }, (event) => waiting.get(event)?.contract);
    return Fixtures.read({ project, events: known, fields, files, samples });
  };
  return attempt().catch((error: unknown) => {
    // A skipped event's rows are only counted, so its fields matter only where one passes for an unreadable column.
    if (!(error instanceof InputError) || skipped.size === 0) throw error;
    for (const event of skipped.keys()) deferred.set(event, ledger.get(event) ?? []);
    return attempt();
  });
}
