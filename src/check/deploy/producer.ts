import { type Consumer, consumedEvent, rejectsNewFields } from "../../model/consumer.js";
import { type Finding, finding } from "../../model/finding.js";
import { addTo } from "../../model/groups.js";
import { align } from "../../semantics/align.js";
import { harmTo } from "../consumers.js";
import { consumerRules as rules } from "../rules.js";
import { contractsAt, deployOrder, isUnrecorded, type Landscape, minReaderOf, recordOf } from "./landscape.js";

/**
 * The gate holds a change to what a consumer's file says, and its deploy may lag behind that file. This gives the oldest
 * version, from the `running` one on, that neither rejects a field of `version` nor misses one.
 */
function oldestUnharmed(
  landscape: Landscape,
  consumer: Consumer,
  event: string,
  version: number,
  running: number,
): number {
  const known = landscape.contracts?.get(event) ?? [];
  const writer = known.find((one) => one.version === version)?.contract;
  const { version: declared = 0, fields } = consumedEvent(consumer, event) ?? {};
  const proven = Math.min(declared, version);
  const unharmed = known.find((reader) => {
    if (reader.version < running || reader.version >= proven || !writer) return false;
    const { added, removed } = align(reader.contract.shape, writer.shape);
    return !(added.length > 0 && rejectsNewFields(consumer, writer)) && !(removed.length > 0 && !fields);
  });
  return unharmed?.version ?? (writer ? proven : running);
}

/** The gate goes by a consumer's file. This finds what it let through because the file has changed since the deploy. */
function behindItsFile(
  landscape: Landscape,
  consumer: Consumer,
  { event, version, running }: { readonly event: string; readonly version: number; readonly running: number },
): Finding | undefined {
  const { name, owner } = consumer;
  const { environment, declared } = landscape;
  const [reader, writer] = contractsAt(landscape, event, running, version);
  if (!reader || !writer) return undefined;
  const [was, is] = [harmTo({ ...consumer, ...declared.get(name) }, reader, writer), harmTo(consumer, reader, writer)];
  // The gate never sees a rollback.
  const [rejected] = is.added.length > 0 && version > running ? [] : was.added;
  // A consumer may have come to read a field since `check` passed, and then `publish` has refused this version.
  const isGated = version <= (landscape.events.get(event)?.published ?? version);
  const missed = was.removed.find(({ field }) => !(isGated && is.removed.some((seen) => seen.field === field)));
  const harm = rejected
    ? `rejected unknown fields, and v${version} ${version > running ? "adds" : "still has"} ${rejected.path}`
    : missed && `read ${missed.olderPath}, which v${version} drops`;
  if (!harm) return undefined;
  return finding(rules.consumerBehind, {
    event,
    message: `When ${name} (${owner}) was last deployed in ${environment}, it ${harm}.`,
    fix:
      !isGated && is.removed.length > 0
        ? "Keep the field, and deploy a version that `publish` has registered."
        : `${version < running ? `Roll ${name} back first` : `Deploy the ${name} that its file now describes`}, and record that with \`outbox-schema deployed\`.`,
    change: `${name} ${harm} ${environment}`,
    consumers: [name],
  });
}

/** Deleting a consumer's file does not stop it where it is recorded to run. */
function unfiledConsumers({ consumers, records = new Map() }: Landscape): Consumer[] {
  return [...records]
    .filter(([name]) => !consumers.some((consumer) => consumer.name === name))
    .map(([name, file]) => ({ name, owner: "its file is gone", rejectsUnknownFields: false, events: {}, file }));
}

/** What stands against the producer writing these versions, and the order of deploys that is safe. */
export function producerObstacles(landscape: Landscape, versions: ReadonlyMap<string, number>): Finding[] {
  const { environment, events, producer, deployed } = landscape;
  const unfiled = unfiledConsumers(landscape);
  const consumers = [...landscape.consumers, ...unfiled];
  const findings: Finding[] = [];
  const waitingFor = new Map<string, string[]>();
  for (const [event, version] of versions) {
    const minReader = minReaderOf(landscape, event, version);
    const raised = minReader > minReaderOf(landscape, event, recordOf(producer, event)?.version ?? 1);
    const isFirstWritten = Object.keys(producer).length > 0 && recordOf(producer, event) === undefined;
    if (raised && !events.get(event)?.consumersComplete) {
      const message = `Readers older than v${minReader} cannot read v${version}, and the list of consumers is not marked complete.`;
      findings.push(finding(rules.consumersUnknown, { event, message, change: String(minReader) }));
    }
    for (const consumer of consumers) {
      const { name, owner } = consumer;
      const running = recordOf(deployed.get(name), event)?.version;
      // One whose file has dropped the event reads it until that is deployed.
      if (running === undefined && !consumedEvent(consumer, event)) continue;
      // Its last deploy there was recorded, and does not read the event.
      const recorded = landscape.declared.get(name);
      if (running === undefined && recorded && !Object.hasOwn(recorded.events, event)) {
        // A record with no events says that it does not run there.
        if (!isFirstWritten || Object.keys(recorded.events).length === 0) continue;
        const message = `${name} (${owner}) is to read this new event, and its deploy in ${environment} would pass it over for good.`;
        const fix = `Deploy the ${name} that its file now describes, and record that with \`outbox-schema deployed\`.`;
        const change = `${name} unread ${environment}`;
        findings.push(finding(rules.consumerBehind, { event, message, fix, change, consumers: [name] }));
        addTo(waitingFor, name, `${event} as its file has it`);
        continue;
      }
      if (running !== undefined && events.get(event)?.retired) {
        const message = `${name} (${owner}) still reads this event in ${environment}, and it is retired.`;
        const fix = `Deploy ${name} without it, and record that with \`outbox-schema deployed\`.`;
        findings.push(
          finding(rules.consumerBehind, {
            event,
            message,
            fix,
            change: `${name} retired ${environment}`,
            consumers: [name],
          }),
        );
        addTo(waitingFor, name, `a file without ${event}`);
        continue;
      }
      // A consumer with no record is absent from a place that has records; of any other place, that is not known.
      const oldest = running ?? (isUnrecorded(landscape) ? minReader : undefined);
      const needed =
        oldest === undefined
          ? minReader
          : Math.max(minReader, oldestUnharmed(landscape, consumer, event, version, oldest));
      if (running !== undefined && running >= needed) {
        const behind = behindItsFile(landscape, consumer, { event, version, running });
        if (!behind) continue;
        findings.push(behind);
        addTo(waitingFor, name, `${event} as its file has it`);
        continue;
      }
      if (running === undefined && !raised && needed === minReader) continue;
      const state =
        running === undefined ? `has no recorded deploy in ${environment}` : `is on v${running} in ${environment}`;
      const message = `${name} (${owner}) ${state}, and v${version} needs a reader on v${needed} or later.`;
      const fix = `Upgrade ${name}, deploy it, and record that with \`outbox-schema deployed\`.`;
      findings.push(
        finding(rules.consumerBehind, {
          event,
          message,
          fix,
          change: `${name} ${needed} ${environment}`,
          consumers: [name],
        }),
      );
      addTo(waitingFor, name, `${event} v${needed} or later`);
    }
  }
  const steps = [...waitingFor].map(([name, upgrades]) => `${name}, on ${upgrades.join(" and ")}`);
  const withFix = (found: Finding): Finding => {
    const { file } = unfiled.find(({ name }) => found.consumers?.includes(name)) ?? {};
    return file ? { ...found, fix: `If it has stopped there, delete ${file}. If not, restore its file.` } : found;
  };
  return [...findings.map(withFix), deployOrder(environment, [...steps, "the producer"])];
}
