import type { Declaration, Deployment } from "../../history/deployments.js";
import type { StoredRelease } from "../../history/ledger.js";
import { type Consumer, consumedEvent, rejectsNewFields } from "../../model/consumer.js";
import type { Version } from "../../model/contract.js";
import { type Finding, finding } from "../../model/finding.js";
import { addTo } from "../../model/groups.js";
import { nearest } from "../../model/suggest.js";
import { align } from "../../semantics/align.js";
import { type Numbered, outgrown } from "../consumers.js";
import { consumerRules as rules } from "../rules.js";
import { behindItsFile } from "./behind.js";

export interface EventVersions {
  readonly versions: readonly Pick<Version, "version" | "minReader" | "withdrawn">[];
  readonly consumersComplete: boolean;
  readonly retired?: boolean;
}

export function versionNumbers(releases: readonly StoredRelease[]): EventVersions["versions"] {
  return releases.map(({ version, minReader, withdrawn }) => ({
    version,
    minReader,
    withdrawn: withdrawn !== undefined,
  }));
}

/** What runs in one environment. */
export interface Place {
  /** What messages call it. */
  readonly environment: string;
  readonly producer: Deployment;
  /** These two by consumer. */
  readonly deployed: ReadonlyMap<string, Deployment>;
  readonly declared: ReadonlyMap<string, Declaration | undefined>;
}

/** What is released, who reads it, and what runs in one environment. It may come from files or from a registry. */
export interface Landscape extends Place {
  readonly events: ReadonlyMap<string, EventVersions>;
  /** The versions whose schemas are at hand. */
  readonly contracts?: ReadonlyMap<string, readonly Numbered[]>;
  readonly consumers: readonly Consumer[];
  /** Every other environment that has records, if this one has none. */
  readonly elsewhere: readonly Place[];
}

function recordOf(deployment: Deployment | undefined, event: string): Deployment[string] | undefined {
  return deployment && Object.hasOwn(deployment, event) ? deployment[event] : undefined;
}

/** Nothing is known of the place, as under a misspelt name. */
export function isUnrecorded({ producer, deployed }: Place): boolean {
  return [producer, ...deployed.values()].every((deployment) => Object.keys(deployment).length === 0);
}

/** Says so if no deploy is recorded there. */
export function unknownEnvironment(landscape: Landscape, isServerUnasked = false): Finding[] {
  const { environment } = landscape;
  const known = landscape.elsewhere.map((place) => place.environment);
  if (isServerUnasked) {
    const message = `The server that these events were pulled from was not asked, so what is written in ${environment} is not known.`;
    return [
      finding(rules.environmentUnknown, {
        message,
        change: "unasked",
        fix: "Pass --registry, or set OUTBOX_REGISTRY_URL.",
      }),
    ];
  }
  if (!isUnrecorded(landscape)) return [];
  // `pr-17` is no misspelling of `pr-16`.
  const unnumbered = (name: string): string => name.replace(/\d+/g, "0");
  const others = known.filter((name) => unnumbered(name) !== unnumbered(environment));
  const meant =
    nearest(environment, others) ?? others.find((name) => name.startsWith(environment) || environment.startsWith(name));
  const message = `No deploy is recorded in ${environment}${meant ? `. Did you mean "${meant}"?` : ", so any release is taken to run there."}`;
  return [finding(rules.environmentUnknown, { message, change: environment, severity: meant ? "error" : "note" })];
}

function minReaderOf({ events }: Landscape, event: string, version: number): number {
  return events.get(event)?.versions.find((known) => known.version === version)?.minReader ?? version;
}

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

/** What stands against the producer writing these versions, and the order of deploys that is safe. */
export function producerObstacles(landscape: Landscape, versions: ReadonlyMap<string, number>): Finding[] {
  const { environment, events, consumers, producer, deployed } = landscape;
  const findings: Finding[] = [];
  const waitingFor = new Map<string, string[]>();
  for (const [event, version] of versions) {
    const minReader = minReaderOf(landscape, event, version);
    const raised = minReader > minReaderOf(landscape, event, recordOf(producer, event)?.version ?? 1);
    if (raised && !events.get(event)?.consumersComplete) {
      const message = `Readers older than v${minReader} cannot read v${version}, and the list of consumers is not marked complete.`;
      findings.push(finding(rules.consumersUnknown, { event, message, change: String(minReader) }));
    }
    for (const consumer of consumers) {
      const { name, owner } = consumer;
      const running = recordOf(deployed.get(name), event)?.version;
      // One whose file has dropped the event reads it until that is deployed.
      if (running === undefined && !consumedEvent(consumer, event)) continue;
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
        if (behind) addTo(waitingFor, name, `${event} as its file has it`);
        findings.push(...(behind ? [behind] : []));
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
  return [...findings, deployOrder(environment, [...steps, "the producer"])];
}

/** What stands against a consumer running on these versions, given all that was ever written there. */
export function consumerObstacles(
  landscape: Landscape,
  consumer: Consumer,
  versions: ReadonlyMap<string, number>,
): Finding[] {
  const { environment, events, producer } = landscape;
  const findings = [...versions].flatMap(([event, version]) => {
    // With no record, as under a misspelt name, any release may have been written.
    const { highest = Number.POSITIVE_INFINITY, version: current } = recordOf(producer, event) ?? {};
    const released = events.get(event)?.versions ?? [];
    if (current !== undefined && !released.some((known) => known.version === highest)) {
      return finding(rules.cannotReadRetained, {
        event,
        change: `${consumer.name} ${highest} unknown ${environment}`,
        consumers: [consumer.name],
        message: `v${highest} has been written in ${environment}, and is not in the ledger, so its readers are not known.`,
        fix: "Bring the ledger up to date; in a consumer's repository, with `outbox-schema pull`.",
      });
    }
    const unreadable = released.filter((written) => written.version <= highest && written.minReader > version);
    const worst = unreadable.findLast(({ withdrawn }) => !withdrawn) ?? unreadable.at(-1);
    if (!worst) {
      const written = current ?? released.findLast(({ withdrawn }) => !withdrawn)?.version;
      const [reader, writer] = [version, written].map((wanted) =>
        landscape.contracts?.get(event)?.find((known) => known.version === wanted),
      );
      return reader && writer ? outgrown(consumer, reader, writer) : [];
    }
    const when =
      current === undefined
        ? "may have been written"
        : worst.version === current
          ? "is being written"
          : "has been written";
    const message = `v${worst.version} ${when} in ${environment}, and needs a reader on v${worst.minReader} or later; ${consumer.name} would be on v${version}.`;
    const about = {
      event,
      change: `${consumer.name} ${version} ${worst.version} ${environment}`,
      consumers: [consumer.name],
    };
    // Codecs that were generated after a withdrawal convert its rows back, and a version number cannot show that.
    if (worst.withdrawn)
      return finding(rules.cannotReadRetained, {
        ...about,
        message,
        severity: "warning",
        fix: `Make sure that its codecs were generated after v${worst.version} was withdrawn.`,
      });
    const fix = `No deploy of the producer is recorded in ${environment}. Check that name, or record one with \`outbox-schema deployed\`.`;
    return finding(rules.cannotReadRetained, { ...about, message, fix: current === undefined ? fix : undefined });
  });
  const ahead = [...versions].some(
    ([event, version]) => minReaderOf(landscape, event, version) > (recordOf(producer, event)?.version ?? 1),
  );
  return ahead && findings.length === 0
    ? [deployOrder(environment, [consumer.name, "any other consumer that is behind", "the producer"])]
    : findings;
}

function deployOrder(environment: string, steps: readonly string[]): Finding {
  const lines = steps.map((step, index) => `${index + 1}. ${step}`);
  return finding(rules.deployOrder, { message: [`The safe order of deploys to ${environment}:`, ...lines].join("\n") });
}
