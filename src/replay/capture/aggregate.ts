import { eventAnnotations } from "../../model/annotations.js";
import { currentVersion } from "../../model/contract.js";
import { isJsonObject } from "../../model/json.js";
import type { Row } from "../../model/row.js";
import type { EventJudge } from "../judge.js";
import type { Pseudonyms } from "../pseudonym.js";

/** The aggregate id of the row that `judge` has just judged: its column, else the event's key, else Kafka's. */
export function aggregateOf(row: Row, { history, value }: EventJudge): string | undefined {
  if (row.aggregateId !== undefined) return row.aggregateId;
  const steps = eventAnnotations(currentVersion(history).contract).key?.split(".");
  const key = steps?.reduce<unknown>((held, step) => (isJsonObject(held) ? held[step] : undefined), value);
  return key == null || typeof key === "object" ? row.kafka?.key : String(key);
}

export function aggregateTag(pseudonyms: Pseudonyms, id: string): string {
  return pseudonyms.tag(`aggregate ${id}`);
}
