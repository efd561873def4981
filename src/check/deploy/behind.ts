import type { Declaration } from "../../history/deployments.js";
import type { Consumer } from "../../model/consumer.js";
import { type Finding, finding } from "../../model/finding.js";
import { harmTo, type Numbered } from "../consumers.js";
import { consumerRules } from "../rules.js";

interface Known {
  readonly environment: string;
  readonly contracts?: ReadonlyMap<string, readonly Numbered[]>;
  readonly declared: ReadonlyMap<string, Declaration | undefined>;
}

/** The gate goes by a consumer's file. This finds what it let through because the file has changed since the deploy. */
export function behindItsFile(
  { environment, contracts, declared }: Known,
  consumer: Consumer,
  { event, version, running }: { readonly event: string; readonly version: number; readonly running: number },
): Finding | undefined {
  const { name, owner } = consumer;
  const [reader, writer] = [running, version].map((wanted) =>
    contracts?.get(event)?.find((known) => known.version === wanted),
  );
  if (!reader || !writer) return undefined;
  const [was, is] = [harmTo({ ...consumer, ...declared.get(name) }, reader, writer), harmTo(consumer, reader, writer)];
  const [rejected] = is.added.length > 0 ? [] : was.added;
  const missed = was.removed.find(({ field }) => !is.removed.some((seen) => seen.field === field));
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
