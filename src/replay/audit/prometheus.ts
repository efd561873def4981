import { shownAddress } from "../../io/address.js";
import type { Report } from "../../model/finding.js";
import type { Slot } from "../../rows/postgres/health.js";
import type { Audited } from "./index.js";

type Sample = readonly [labels: Readonly<Record<string, string>>, value: number | boolean | undefined];

function gauge(name: string, help: string, samples: readonly Sample[]): string {
  const lines = samples.flatMap(([labels, value]) => {
    const pairs = Object.entries(labels).map(
      ([label, text]) => `${label}="${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`,
    );
    return value === undefined ? [] : `outbox_${name}{${pairs.join(",")}} ${Number(value)}\n`;
  });
  return lines.length === 0 ? "" : `# HELP outbox_${name} ${help}\n# TYPE outbox_${name} gauge\n${lines.join("")}`;
}

/** Prometheus's text format. Each rule that was run has a sample, so that an alert clears when its count returns to 0. */
export function prometheusText(
  address: string,
  { ok, findings, summary }: Report,
  { health, rulesRun, lagOnly }: Omit<Audited, "report"> & { readonly lagOnly?: boolean },
): string {
  const source = address.includes("://") ? shownAddress(address) : address;
  const outbox = { source, ...(health && { table: health.table }) };
  const slots = (value: (slot: Slot) => Sample[1]): Sample[] =>
    (health?.slots ?? []).map((slot) => [{ source, slot: slot.name }, value(slot)]);
  const counts = rulesRun.map(
    ({ id }): Sample => [
      { ...outbox, rule: id },
      findings.reduce((sum, { rule, count = 1 }) => sum + (rule === id ? count : 0), 0),
    ],
  );
  return [
    gauge("audit_ok", "Whether the audit found no error.", [[outbox, ok]]),
    gauge("audit_timestamp_seconds", "When the audit ended.", [[outbox, Math.floor(Date.now() / 1000)]]),
    gauge("audit_rows", "Rows that were read.", [[outbox, lagOnly ? undefined : summary.rows]]),
    gauge("audit_findings", "How often each rule was set off.", counts),
    gauge("backlog_rows", "Rows that are not yet published.", [[outbox, health?.backlog?.rows]]),
    gauge("backlog_oldest_age_seconds", "The age of the oldest unpublished row.", [
      [outbox, health?.backlog?.rows === 0 ? 0 : health?.backlog?.oldestSeconds],
    ]),
    gauge(
      "slot_active",
      "Whether something reads the slot.",
      slots(({ active }) => active),
    ),
    gauge(
      "slot_lost",
      "Whether the slot has lost WAL that it needed.",
      slots(({ lost }) => lost),
    ),
    gauge(
      "slot_lag_bytes",
      "WAL that the slot's reader has not confirmed.",
      slots(({ lagBytes }) => lagBytes),
    ),
    gauge(
      "slot_retained_wal_bytes",
      "WAL that the server keeps for the slot.",
      slots(({ retainedBytes }) => retainedBytes),
    ),
    gauge(
      "slot_headroom_bytes",
      "WAL that can be written before max_slot_wal_keep_size.",
      slots(({ headroomBytes }) => headroomBytes),
    ),
  ].join("");
}
