import { messageOf } from "../../model/input-error.js";
import { counted } from "../../model/words.js";
import type { HeldRow } from "./holds.js";

export type RelayNotice =
  | { readonly kind: "held"; readonly row: HeldRow }
  /** A version did not come, and the later ones were sent. */
  | { readonly kind: "gap"; readonly aggregateIds: readonly string[] }
  | { readonly kind: "outage"; readonly error: OutageError; readonly retryInMs: number };

export class OutageError extends Error {
  override readonly name = "OutageError";

  constructor(
    readonly of: "PostgreSQL" | "Kafka",
    cause: unknown,
  ) {
    super(`${of} failed: ${messageOf(cause).replace(/\.$/, "")}.`, { cause });
  }
}

/** One line, which shows no payload and no aggregate id. */
export function describeRelayNotice(notice: RelayNotice): string {
  if (notice.kind === "gap")
    return `${counted(notice.aggregateIds.length, "aggregate")} went on past a version that is not in the table; \`audit\` finds such gaps.`;
  if (notice.kind === "outage")
    return `${notice.error.message} Trying again in ${(notice.retryInMs / 1000).toFixed(1)} s.`;
  const { id, eventId, eventType = "no type", reason } = notice.row;
  const names = eventId === undefined ? eventType : `${eventType}, event ${eventId}`;
  return `row ${id} (${names}) holds back its aggregate: ${reason}`.replace(/\p{Cc}+/gu, " ");
}
