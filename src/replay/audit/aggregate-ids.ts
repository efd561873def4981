import { eventAnnotations } from "../../model/annotations.js";
import { currentVersion, type EventHistory } from "../../model/contract.js";
import type { Row } from "../../model/row.js";
import { asText, isObject } from "../../runtime/envelope-values.js";
import { DecodeError } from "../../runtime/errors.js";

/**
 * Gives a row the aggregate id in its event's `key` field, where it has none but its Kafka key. Without that, a
 * message's key could only be compared with itself.
 */
export async function aggregateIds(histories: readonly EventHistory[]): Promise<(row: Row) => Row> {
  const readers = new Map<string | undefined, (row: Row) => unknown>();
  for (const history of histories) {
    const path = eventAnnotations(currentVersion(history).contract).key?.split(".");
    if (path === undefined) continue;
    const { read } = await (await import("../../codegen/reader.js")).compileReader(history);
    readers.set(history.event, (row) =>
      path.reduce((value, name) => (isObject(value) ? value[name] : undefined), row.payload && read(row.payload, row)),
    );
  }
  return (row) => {
    if (row.aggregateId !== row.kafka?.key) return row;
    try {
      const aggregateId = asText(readers.get(row.eventType)?.(row));
      return aggregateId === undefined || aggregateId === row.aggregateId ? row : { ...row, aggregateId };
    } catch (error) {
      // Whether a payload decodes is `replay`'s question.
      if (error instanceof DecodeError) return row;
      throw error;
    }
  };
}
