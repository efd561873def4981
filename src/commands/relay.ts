import type { Server } from "node:http";
import { Args, defineCommand, Flags } from "../cli/command.js";
import { databaseArg, durationOf, postgresUrl, tableFlag } from "../cli/delivery-flags.js";
import type { RelayOptions } from "../delivery/relay/relay.js";
import { InputError } from "../model/input-error.js";
import { counted } from "../model/words.js";

const MEND =
  "If the row is wrong, mend it with UPDATE; it is tried again within 30 s. Delete it only if it is never to be sent: if its aggregate has a later row, consumers then wait until you give its version up.";
const ACCEPT =
  "If it is right, restart the relay with newer contracts, or with a waiver: `replay DATABASE --format json > report.json`, then `waive ID --from report.json`.";

export default defineCommand({
  summary: "Publish an outbox table to Kafka, each aggregate in order.",
  description:
    "Run several to share the work. In a project, a row that fails its contract is kept, and holds back its own aggregate.",
  examples: [
    "relay postgres://relay@db/shop kafka://broker:9092/payments --metrics 9464",
    "relay postgres://relay@db/shop kafka://broker:9092/payments --drain",
  ],
  args: {
    database: databaseArg,
    topic: Args.string({ required: true, description: "kafka://host:port/topic" }),
  },
  flags: {
    drain: Flags.boolean({ summary: "Exit when nothing is left to send: 0, or 1 if rows are held back." }),
    table: tableFlag,
    metrics: Flags.string({ summary: "Serve /metrics, on loopback unless a host is given.", helpValue: "[HOST:]PORT" }),
    poll: Flags.string({ summary: "How often to look when nothing notifies.", helpValue: "TIME", default: "1s" }),
    "gap-wait": Flags.string({ summary: "The least wait for a missing version.", helpValue: "TIME", default: "2s" }),
    lease: Flags.string({ summary: "How long a silent relay keeps its share.", helpValue: "TIME", default: "10s" }),
  },
  async run({ args, flags }) {
    const { connectPostgres, loadDriver } = await import("../io/postgres.js");
    const { kafkaClient, parseKafkaUrl } = await import("../io/kafka.js");
    const database = postgresUrl(args.database);
    const address = parseKafkaUrl(args.topic);
    if (!address.topic)
      throw new InputError("the Kafka address names no topic.", { fix: "Write kafka://host:port/topic." });
    const options: RelayOptions = {
      connect: () => connectPostgres(database),
      topic: address.topic,
      table: flags.table,
      pollMs: durationOf(flags.poll, "--poll") * 1000,
      gapWaitMs: durationOf(flags["gap-wait"], "--gap-wait") * 1000,
      leaseMs: durationOf(flags.lease, "--lease") * 1000,
      kafka: await kafkaClient(address),
      ...(await contractsAndLog()),
    };
    await loadDriver();
    const { Relay } = await import("../delivery/relay/relay.js");
    const relay = new Relay(options);
    let server: Server | undefined;
    if (flags.metrics !== undefined) {
      const { relayMetrics } = await import("../delivery/relay/metrics.js");
      const { serveMetrics } = await import("../io/metrics-server.js");
      server = await serveMetrics(flags.metrics, relayMetrics(relay.counts, options));
    }
    let why = "could not be sent";
    const stop = (): void => {
      why = "had not been sent when it was stopped";
      relay.stop();
    };
    // A second signal ends the process at once, which costs only duplicates.
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, stop);
    const left = await (flags.drain ? relay.drain() : relay.run().then(() => 0)).finally(() => server?.close());
    const kept = left > 0 ? ` ${counted(left, "row")} ${why}, and ${left === 1 ? "is" : "are"} kept.` : "";
    process.stdout.write(`Published ${counted(relay.counts.published, "row")}.${kept}\n`);
    return left === 0 ? 0 : 1;
  },
});

async function contractsAndLog(): Promise<Pick<RelayOptions, "verify" | "onNotice">> {
  const { openProject } = await import("../history/project.js");
  const { rowGate, summaryOf } = await import("../check/row-gate.js");
  const { shownEventId } = await import("../replay/event-ids.js");
  const { describeRelayNotice } = await import("../delivery/relay/notice.js");
  const log = (level: string, line: string): void => void process.stderr.write(`${level}: ${line}\n`);
  const verify = await rowGate(openProject(), (found) => log("warning", summaryOf(found).replace(/\p{Cc}+/gu, " ")));
  if (!verify) log("note", "this folder has no contracts, so rows are relayed unchecked.");
  const advised = new Set<string>();
  const advise = (fix: string): void => {
    if (!advised.has(fix)) log("  fix", fix);
    advised.add(fix);
  };
  return {
    verify,
    onNotice(notice): void {
      if (notice.kind !== "held") log("warning", describeRelayNotice(notice));
      else {
        const eventId = shownEventId(notice.row);
        log("error", describeRelayNotice({ ...notice, row: { ...notice.row, eventId } }));
        advise(MEND);
        if (notice.row.reason.startsWith("replay/")) advise(ACCEPT);
      }
    },
  };
}
