import { versionNumbers } from "../../check/deploy/landscape.js";
import { producerObstacles } from "../../check/deploy/producer.js";
import { consumerRules } from "../../check/rules.js";
import { latestRelease, type Release } from "../../history/ledger.js";
import { type Consumer, consumedEvent } from "../../model/consumer.js";
import type { Finding } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import { eventSettings } from "../../model/settings.js";
import { type SchemaEntry, subjectFor } from "../protocol.js";
import type { Standing } from "./baselines.js";
import type { Gate } from "./gate.js";
import type { Strategy } from "./subjects.js";

export interface Step {
  readonly release: Release;
  readonly subject: string;
}

/** What is to happen to one event. Each list is oldest first. */
export interface Plan {
  readonly present: readonly (Step & { readonly entry: SchemaEntry })[];
  readonly pending: readonly Step[];
  /** Why a version, and so each after it, has to wait; or what is said about one that need not. */
  readonly obstacles: readonly Finding[];
}

export function planOf(gate: Gate, standing: Standing, consumers: readonly Consumer[]): Plan {
  const { ledger } = standing;
  const strategy = strategyOf(gate, standing);
  const steps = ledger.releases.map((release) => {
    const base = gate.naming.baseOf(release.contract, strategy);
    return { release, subject: subjectFor(base, release.minReader), entry: entryOf(gate, standing, release, base) };
  });
  const present = steps.flatMap(({ release, entry }) => (entry ? { release, entry, subject: entry.subject } : []));
  // A schema that returns to an earlier one is found as that one, which shows nothing about the versions between.
  const reached = present.filter((step) => present.find(({ entry }) => entry === step.entry) === step);
  const live = present.filter(({ release }) => release.withdrawn === undefined);
  const pending: Step[] = [];
  const obstacles: Finding[] = [];
  for (const { release, subject, entry } of ledger.retired === undefined ? steps : []) {
    // Registering it now would make an old version the subject's latest.
    const overtaken = reached.some((later) => later.subject === subject && later.release.version > release.version);
    if (entry || release.withdrawn !== undefined || (overtaken && release !== latestRelease(ledger))) continue;
    const out = Math.max(1, ...[...live, ...pending].map((step) => step.release.version));
    const found = release.version < out ? [] : obstaclesTo(gate, standing, release, out, consumers);
    obstacles.push(...found);
    if (found.some((obstacle) => gate.policy.fails(gate.policy.weigh(obstacle)))) break;
    pending.push({ release, subject });
  }
  return { present, pending, obstacles };
}

/** A second event on a topic changes the default, which must not move the first one to another subject. */
function strategyOf({ naming }: Gate, { ledger: { event, releases }, holdings }: Standing): Strategy {
  const usual = naming.strategyOf(event);
  if (naming.options.strategy || usual === "record") return usual;
  const isUsed = (strategy: Strategy): boolean =>
    holdings.some(
      ({ subject, minReader, matches }) =>
        [...matches.values()].some(({ frames }) => frames) &&
        releases.some(({ contract }) => subject === subjectFor(naming.baseOf(contract, strategy), minReader)),
    );
  return [usual, "topic" as const, "topic-record" as const].find(isUsed) ?? usual;
}

function entryOf(gate: Gate, { ledger, holdings }: Standing, release: Release, base: string): SchemaEntry | undefined {
  const found = holdings.flatMap(({ subject, minReader, matches }) => {
    const { entry, frames } = matches.get(release.version) ?? {};
    const usable = entry && (frames || release !== latestRelease(ledger));
    return usable && subject === subjectFor(base, minReader) ? entry : [];
  });
  // An adopted version stays where it was found, though a break would have gone elsewhere.
  return (
    found.find(({ subject }) => subject === subjectFor(base, release.minReader)) ??
    found.find(({ id }) => id === gate.idsOf(ledger.event)[release.version])
  );
}

/** As for a deploy, with the consumers' files saying what runs. `out` is the version that producers could write so far. */
function obstaclesTo(
  gate: Gate,
  { ledger }: Standing,
  { version }: Release,
  out: number,
  consumers: readonly Consumer[],
): Finding[] {
  const { event } = ledger;
  const on = (number: number): Record<string, { version: number; highest: number }> => ({
    [event]: { version: number, highest: number },
  });
  const { consumersComplete = false } = eventSettings(gate.project.settings, event);
  const versions = versionNumbers(ledger.releases);
  const landscape = {
    environment: "its contract",
    events: new Map([[event, { versions, consumersComplete }]]),
    consumers,
    producer: on(out),
    deployed: new Map(
      consumers.map((consumer) => {
        const use = consumedEvent(consumer, event);
        return [consumer.name, use ? on(use.version) : {}];
      }),
    ),
    declared: new Map(),
    elsewhere: [],
  };
  const upgrade = gate.registry.outbox
    ? "Have it run `pull`, raise `version` in its file, upgrade and deploy, and then `publish` that file. Then publish again."
    : "Have it upgrade from this ledger and deploy, then raise `version` in its file and publish again.";
  return producerObstacles(landscape, new Map([[event, version]]))
    .filter(({ rule }) => rule !== consumerRules.deployOrder.id)
    .map((found) => ({
      ...found,
      message: `v${version} is held. ${found.message}`,
      fix: found.consumers ? upgrade : found.fix,
    }));
}

/** Two events in one subject would be taken for versions of each other, so that has to be asked for. */
export function requireSubjects({ naming, ledgers }: Gate): void {
  const owners = new Map<string, string>();
  for (const { event, releases } of ledgers.filter(({ retired }) => retired === undefined)) {
    const strategy = naming.strategyOf(event);
    if (strategy !== "record" && naming.topicOf(event) === undefined)
      throw new InputError(`the ${strategy} strategy needs a topic, and ${event} has none.`, {
        fix: `Set events.${event}.topic in outbox-schema.json, or pass --topic.`,
      });
    for (const base of strategy === "topic" ? [] : releases.map(({ contract }) => naming.baseOf(contract, strategy))) {
      const owner = owners.get(base) ?? event;
      if (owner !== event)
        throw new InputError(`${owner} and ${event} would both go to the subject ${base}.`, {
          fix: "Give each a record name, title or topic of its own.",
        });
      owners.set(base, event);
    }
  }
}
