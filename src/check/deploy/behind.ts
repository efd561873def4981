import type { Declaration } from "../../history/deployments.js";
import { type Consumer, consumedEvent, readsPath, rejectsNewFields } from "../../model/consumer.js";
import type { Version } from "../../model/contract.js";
import { type Finding, finding } from "../../model/finding.js";
import { align } from "../../semantics/align.js";
import { consumerRules } from "../rules.js";

interface Known {
  readonly environment: string;
  readonly contracts?: ReadonlyMap<string, readonly Version[]>;
  readonly declared: ReadonlyMap<string, Declaration | undefined>;
}

/** The gate goes by a consumer's file. This finds what it let through because the file has changed since the deploy. */
export function behindItsFile(
  { environment, contracts, declared }: Known,
  consumer: Consumer,
  { event, version, running }: { readonly event: string; readonly version: number; readonly running: number },
): Finding | undefined {
  const { name, owner } = consumer;
  const deployed = { ...consumer, ...declared.get(name) };
  const [reader, writer] = [running, version].map(
    (wanted) => contracts?.get(event)?.find((known) => known.version === wanted)?.contract,
  );
  const [was, is] = [deployed, consumer].map((one) => consumedEvent(one, event));
  if (!reader || !writer || !was || running >= version) return undefined;
  const { added, removed } = align(reader.shape, writer.shape);
  const rejected = rejectsNewFields(deployed, writer) && !(is && consumer.rejectsUnknownFields) ? added[0] : undefined;
  const missed = removed.find(({ olderPath }) => readsPath(was, olderPath) && !(is && readsPath(is, olderPath)));
  const harm = rejected
    ? `rejected unknown fields, and v${version} adds ${rejected.path}`
    : missed && `read ${missed.olderPath}, which v${version} drops`;
  if (!harm) return undefined;
  return finding(consumerRules.consumerBehind, {
    event,
    message: `When ${name} (${owner}) was last deployed in ${environment}, it ${harm}.`,
    fix: `Deploy the ${name} that its file now describes, and record that with \`outbox-schema deployed\`.`,
    change: `${name} ${harm} ${environment}`,
    consumers: [name],
  });
}
