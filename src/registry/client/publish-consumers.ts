import { consumerFindings } from "../../check/consumers.js";
import { consumerRules } from "../../check/rules.js";
import { readConsumers } from "../../history/consumers.js";
import { eventFolder, type Ledger, readLedger } from "../../history/ledger.js";
import { contractsPath, fileNameOf } from "../../history/project.js";
import { registryRules as rules } from "../../history/registry-rules.js";
import { type Consumer, consumedEvent } from "../../model/consumer.js";
import { type Finding, finding, isError, type Severity } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import { canonicalJson } from "../../model/json.js";
import type { Settings } from "../../model/settings.js";
import { didYouMean } from "../../model/suggest.js";
import { ledgerTree, type PublishedEvent } from "../protocol-outbox.js";
import { joined } from "./consumers.js";
import type { Gate } from "./gate.js";
import type { OutboxApi } from "./outbox-api.js";

export interface ConsumerOptions {
  /** Only these, and just as their files say. */
  readonly consumers?: readonly string[];
  readonly dryRun?: boolean;
}

/** Sends the project's consumer files to an outbox-schema server. */
export async function publishConsumers(
  gate: Gate,
  outbox: OutboxApi,
  { consumers: named, dryRun }: ConsumerOptions,
): Promise<Finding[]> {
  const declared = readConsumers(gate.project);
  const names = declared.map(({ name }) => name);
  const stray = named?.find((name) => !names.includes(name));
  if (stray !== undefined)
    throw new InputError(`no consumer "${stray}" is declared here.${didYouMean(stray, names)}`, {
      fix: `Declare it in ${contractsPath(gate.project.settings, "consumers", `${fileNameOf(stray)}.json`)}.`,
    });
  const findings: Finding[] = [];
  for (const consumer of declared.filter(({ name }) => named?.includes(name) ?? true)) {
    const { name, file } = consumer;
    const note = (message: string, fix = "", severity?: Severity): number =>
      findings.push(finding(rules.published, { message, change: message, fix, severity, location: { file, line: 1 } }));
    const known = gate.consumers.find((other) => other.name === name);
    // In a producer's repository the file may be an old copy, which must not undo what the consumer's team published.
    const readsOurs = gate.ledgers.some(({ event }) =>
      [consumer, known].some((one) => one && consumedEvent(one, event)),
    );
    const isSource = named !== undefined || (!readsOurs && known?.owner === consumer.owner);
    // The owner stays too, or the next run would take this file for the source.
    const sent = isSource ? consumer : { ...joined(consumer, known), owner: (known ?? consumer).owner };
    if (sent.owner !== consumer.owner)
      note(
        `The registry's ${name} belongs to ${sent.owner}, so this file only adds to it.`,
        `If that is another service, rename this file. If it has changed hands, run \`outbox-schema publish --consumer ${name}\`.`,
        "warning",
      );
    else if (known && known.owner !== consumer.owner)
      note(
        `The registry's ${name} ${dryRun ? "would pass" : "passes"} from ${known.owner} to ${consumer.owner}, and this file takes its place.`,
        `If that is another service, rename this file${dryRun ? "" : `, and have ${known.owner} publish theirs again`}.`,
        "warning",
      );
    else if (contentOf(sent) !== contentOf(consumer))
      note(
        `The registry has more about ${name} than this file says, and keeps it.`,
        `If this file is right, run \`outbox-schema publish --consumer ${name}\`.`,
      );
    if (known && contentOf(sent) === contentOf(known)) continue;
    const faults = await faultsOf(gate, outbox, consumer);
    findings.push(...faults);
    if (faults.some(isError)) continue;
    if (!dryRun) await outbox.putConsumer(sent);
    note(`${dryRun ? "Would publish" : "Published"} the consumer ${name}.`);
  }
  return findings;
}

function contentOf({ owner, rejectsUnknownFields, events }: Consumer): string {
  return canonicalJson({ owner, rejectsUnknownFields, events });
}

/** It has no release if the server lacks the event. */
export async function servedLedger(settings: Settings, event: string, served?: PublishedEvent): Promise<Ledger> {
  const tree = ledgerTree(eventFolder(settings, event), served?.files ?? {});
  return { ...(await readLedger(tree, settings, event, tree.paths)), pulled: {} };
}

/** A misspelt field would protect nothing, and would fail the producer's next check. */
export async function faultsOf({ project, ledgers }: Gate, outbox: OutboxApi, consumer: Consumer): Promise<Finding[]> {
  const faults: Finding[] = [];
  // The gate has seen to the project's own events.
  const own = new Set(ledgers.map(({ event }) => event));
  const foreign = Object.keys(consumer.events).filter((event) => !own.has(event));
  const served = await Promise.all(foreign.map(outbox.event));
  const published = served.includes(undefined) ? (await outbox.events()).map(({ event }) => event) : [];
  for (const [index, event] of foreign.entries()) {
    // Its producer may have yet to publish it, but a slip would take the protection from the event that was meant.
    const meant = served[index]
      ? ""
      : didYouMean(
          event,
          published.filter((other) => !consumedEvent(consumer, other)),
        );
    const ledger = await servedLedger(project.settings, event, served[index]);
    const unknown = finding(consumerRules.consumerInvalid, {
      event,
      change: consumer.name,
      severity: meant ? "error" : "warning",
      message: `${consumer.name} reads an event that no producer has published to this server, so nothing protects it.${meant}`,
      location: { file: consumer.file, line: 1 },
      fix: "Check the event's name. If it is right, publish this once its producer has.",
    });
    faults.push(
      ...(ledger.releases.length === 0
        ? [unknown]
        : consumerFindings({ project, consumers: [consumer] }, ledger, undefined)),
    );
  }
  return faults;
}
