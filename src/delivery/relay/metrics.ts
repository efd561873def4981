import { requireKinds, text } from "../../model/options.js";
import { DEFAULT_TABLE, queryText } from "../database.js";
import { KAFKA } from "../kafka/internals.js";
import { describeTable } from "../table.js";
import { RELAY_OPTIONS, type RelayCounts, type RelayOptions } from "./relay.js";

/**
 * Makes a function that gives Prometheus's text format. It reads the backlog on a connection of its own, so that the
 * figures stay true while the relay is stuck.
 */
export function relayMetrics(
  counts: Readonly<RelayCounts>,
  options: Pick<RelayOptions, "connect" | "table">,
): () => Promise<string> {
  requireKinds(options, { ...RELAY_OPTIONS, kafka: KAFKA, topic: text });
  const { connect, table = DEFAULT_TABLE } = options;
  let oldest = { writer: "", seenAt: 0 };
  return async () => {
    // A dropped connection also fails the query; with no listener it would end the process.
    const client = (await connect()).on("error", () => {});
    try {
      const { sql, columns, time } = await describeTable(client, table);
      const unpublished = `FROM ${sql} WHERE ${columns.published.sql} IS NULL`;
      const [[rows, since] = []] = await queryText<[string, string | null]>(
        client,
        time
          ? `SELECT count(*), extract(epoch FROM now() - min(${time.sql})) ${unpublished}`
          : `SELECT count(*), min(xmin::text::bigint) ${unpublished}`,
      );
      // With no time column, the age counts from when the oldest row's transaction was first seen to be the oldest.
      if (since !== oldest.writer) oldest = { writer: since ?? "", seenAt: performance.now() };
      const age = time || !since ? Number(since) : (performance.now() - oldest.seenAt) / 1000;
      return [
        metric("backlog_rows", "Rows that are not yet published.", Number(rows)),
        metric("backlog_oldest_age_seconds", "The age of the oldest unpublished row.", Math.max(0, age)),
        metric("relay_published_total", "Rows that this relay has published.", counts.published),
        metric("relay_outages_total", "Failures of Kafka or PostgreSQL.", counts.outages),
        metric("relay_held_aggregates", "Aggregates behind a row that was refused.", counts.heldAggregates),
        metric("relay_waiting_aggregates", "Aggregates that wait for a missing version.", counts.waitingAggregates),
        metric("relay_shards", "This relay's share of the 64 shards.", counts.shards),
      ].join("");
    } finally {
      await client.end();
    }
  };
}

function metric(name: string, help: string, value: number): string {
  const type = name.endsWith("_total") ? "counter" : "gauge";
  return `# HELP outbox_${name} ${help}\n# TYPE outbox_${name} ${type}\noutbox_${name} ${value}\n`;
}
