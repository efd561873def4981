import { messageOf } from "../../model/input-error.js";

interface About {
  readonly eventId: string;
  readonly aggregateId: string;
}

export type ConsumerNotice =
  /** The event has waited too long for the version `missing`, and goes on waiting. */
  | (About & { readonly kind: "gap"; readonly missing: bigint; readonly waitedMs: number })
  /** It could not be decoded, or its handler threw. It is kept and tried again, unless it was `processed` all the same. */
  | (About & { readonly kind: "failed"; readonly error: unknown; readonly processed?: boolean })
  /** An event that was never processed has a version that its aggregate is past. It is not applied. */
  | (About & { readonly kind: "behind"; readonly version: bigint })
  /** Kafka or PostgreSQL failed, or the buffer is full. No offset moves past what is undone. */
  | { readonly kind: "stalled"; readonly error: unknown };

export function describeConsumerNotice(notice: ConsumerNotice): string {
  if (notice.kind === "stalled") return `stalled, and will try again: ${messageOf(notice.error)}`;
  const event = `event ${JSON.stringify(notice.eventId)}`;
  if (notice.kind === "failed") {
    const fate = notice.processed
      ? "but is recorded as processed, by another try or by its handler's own commit"
      : "and holds back its aggregate";
    return `${event} failed, ${fate}: ${messageOf(notice.error)}`;
  }
  if (notice.kind === "behind") return `${event} was not applied: its aggregate is past version ${notice.version}.`;
  return `${event} has waited ${Math.round(notice.waitedMs / 1000)} s for version ${notice.missing} of its aggregate.`;
}
