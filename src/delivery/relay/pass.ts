import type { Row } from "../../model/row.js";
import { DecodeError } from "../../runtime/errors.js";
import type { Topic } from "../kafka/topic.js";
import type { OutboxTable } from "../table.js";
import { unawaited } from "../timing.js";
import type { HeldRow, Holds } from "./holds.js";
import { type Marker, MarkQueue } from "./marker.js";
import { type Outgoing, outgoingOf, type StoredRow } from "./outgoing.js";
import { Publisher } from "./publisher.js";

/** Says why a row may not be sent, in the order of the rows, or `undefined` where it may. It can be given none. */
export type Verify = (rows: readonly Row[]) => Promise<readonly (string | undefined)[]>;

/** `verify` threw, which no retry will mend. */
export class VerifyFailure extends Error {}

export interface Pass {
  readonly table: OutboxTable;
  readonly topic: Topic;
  readonly holds: Holds;
  readonly verify: Verify | undefined;
  /** Nothing was sent before, so `verify` may have to load what it needs. It can while the server sorts. */
  readonly isFirst: boolean;
  /** The version from which an aggregate waits for a missing one. */
  readonly waiting: ReadonlyMap<string, bigint>;
  readonly signal: AbortSignal;
  next(): Promise<StoredRow[]>;
  readonly mark: Marker;
  /** Marks on the connection of `next`. */
  readonly markOnReader: Marker;
}

/** Sends one snapshot of the backlog, and gives the failure of a partition, if one failed. */
export async function runPass(pass: Pass): Promise<Error | undefined> {
  const { topic, holds, signal } = pass;
  const hold = ({ id, aggregate, row: { eventId, eventType } }: Outgoing, reason: string): void =>
    holds.add({ id, eventId, eventType, aggregateId: aggregate, reason });
  const publisher = new Publisher(topic, hold);
  const stopped = new Set<string>();
  const verify = async (rows: readonly Outgoing[]): Promise<readonly (string | undefined)[]> => {
    try {
      return (await pass.verify?.(rows.map(({ row }) => row))) ?? [];
    } catch (cause) {
      throw new VerifyFailure("", { cause });
    }
  };
  // The database reads the next rows and marks the last ones while these are checked and sent.
  let reading = unawaited(pass.next());
  const marks = new MarkQueue(pass.mark, (rows) => reading.then(() => pass.markOnReader(rows)));
  if (pass.isFirst) await verify([]);
  while (!signal.aborted && publisher.failures.size < topic.partitions) {
    const stored = await reading;
    if (stored.length === 0) break;
    reading = unawaited(pass.next());
    const { rows, unreadable } = readable(stored, pass, stopped);
    const reasons = await verify(rows);
    const invalid = new Set<string>();
    const valid = rows.filter((row, index) => {
      const reason = reasons[index];
      if (reason !== undefined && !invalid.has(row.aggregate)) {
        invalid.add(row.aggregate);
        stopped.add(row.aggregate);
        hold(row, reason);
      }
      return !invalid.has(row.aggregate);
    });
    for (const row of unreadable) if (!invalid.has(row.aggregateId)) holds.add(row);
    await marks.add(await publisher.publish(valid));
  }
  await Promise.all([reading, marks.done()]);
  return publisher.failures.values().next().value;
}

/** The rows of each aggregate up to its first that waits or cannot be read. */
function readable(
  stored: readonly StoredRow[],
  { table, waiting }: Pass,
  stopped: Set<string>,
): { rows: Outgoing[]; unreadable: HeldRow[] } {
  const rows: Outgoing[] = [];
  const unreadable: HeldRow[] = [];
  for (const columns of stored) {
    const aggregateId = columns[2];
    if (stopped.has(aggregateId)) continue;
    try {
      const outgoing = outgoingOf(columns, table);
      const from = waiting.get(aggregateId);
      if (from !== undefined && (outgoing.row.aggregateVersion ?? from) >= from) stopped.add(aggregateId);
      else rows.push(outgoing);
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      stopped.add(aggregateId);
      const [, id, , , eventId, eventType] = columns;
      unreadable.push({
        id,
        eventId: eventId ?? undefined,
        eventType: eventType ?? undefined,
        aggregateId,
        reason: error.message,
      });
    }
  }
  return { rows, unreadable };
}
