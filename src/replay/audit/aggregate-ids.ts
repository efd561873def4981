import { eventAnnotations } from "../../model/annotations.js";
import { currentVersion, type EventHistory } from "../../model/contract.js";
import type { Row } from "../../model/row.js";
import { asText, isObject } from "../../runtime/envelope-values.js";
import { DecodeError } from "../../runtime/errors.js";
import { eventNames, historyNamed, type ProjectEvents } from "../deferred.js";

type KeyReader = (row: Row) => unknown;

async function keyReader(history: EventHistory | undefined): Promise<KeyReader | undefined> {
  const path = history && eventAnnotations(currentVersion(history).contract).key?.split(".");
  if (!history || !path) return undefined;
  const { read } = await (await import("../../codegen/reader.js")).compileReader(history);
  return (row) =>
    path.reduce((value, name) => (isObject(value) ? value[name] : undefined), row.payload && read(row.payload, row));
}

function withKey(row: Row, read: KeyReader | undefined): Row {
  try {
    const aggregateId = asText(read?.(row));
    return aggregateId === undefined || aggregateId === row.aggregateId ? row : { ...row, aggregateId };
  } catch (error) {
    // Whether a payload decodes is `replay`'s question.
    if (error instanceof DecodeError) return row;
    throw error;
  }
}

/**
 * Gives each row the aggregate id in its event's `key` field, where it has none but its Kafka key. Without that, a
 * message's key could only be compared with itself.
 */
export function aggregateIds(events: ProjectEvents): (rows: readonly Row[]) => Promise<Row[]> {
  const unread = new Set<string | undefined>(eventNames(events));
  const readers = new Map<string | undefined, KeyReader | undefined>();
  const lacksId = (row: Row): boolean => row.aggregateId === row.kafka?.key;
  return async (rows) => {
    for (const { eventType = "" } of rows.filter(lacksId))
      if (unread.delete(eventType)) readers.set(eventType, await keyReader(await historyNamed(events, eventType)));
    return rows.map((row) => (lacksId(row) ? withKey(row, readers.get(row.eventType)) : row));
  };
}
