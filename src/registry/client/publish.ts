import pMap from "p-map";
import type { CheckOptions } from "../../check/check.js";
import { consumerRules } from "../../check/rules.js";
import { allConsumers, readConsumers } from "../../history/consumers.js";
import { registryRules as rules } from "../../history/registry-rules.js";
import { type Finding, finding, type Report, reportOf } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import type { Project } from "../../model/settings.js";
import { PARALLEL } from "./confluent.js";
import type { Registry } from "./connect.js";
import { Gate } from "./gate.js";
import { idsFile, writeWithIds } from "./ids.js";
import { planOf, requireSubjects } from "./plan.js";
import { type ConsumerOptions, publishConsumers } from "./publish-consumers.js";
import { EventPublisher, type SendOptions } from "./publish-event.js";
import type { NamingOptions } from "./subjects.js";

export interface PublishOptions
  extends NamingOptions,
    SendOptions,
    ConsumerOptions,
    Pick<CheckOptions, "samples" | "failOn"> {}

/** Runs the gate and, only if it passes, brings the registry up to the ledger. Any run can be repeated. */
export async function publish(project: Project, registry: Registry, options: PublishOptions = {}): Promise<Report> {
  const { outbox, url } = registry;
  if (options.override !== undefined && !outbox)
    throw new InputError(`--override is for an outbox-schema server, and ${url} is not one.`);
  const gate = await Gate.open(project, registry, options);
  const onlyConsumers =
    options.consumers !== undefined ||
    (gate.ledgers.length + gate.naming.events.size === 0 && readConsumers(project).length > 0);
  if (onlyConsumers && !outbox)
    throw new InputError(`only an outbox-schema server keeps consumers, and ${url} is not one.`, {
      fix: "Have the producer list this repository in its `consumerSources`.",
    });

  let report = reportOf([], { events: 0, rows: 0 });
  const findings: Finding[] = [];
  if (!onlyConsumers) {
    requireSubjects(gate);
    report = await gate.check({ samples: options.samples, frozen: true }, { publishing: true });
    if (!report.ok) return report;
    findings.push(...(await publishEvents(gate, options)));
  }
  if (outbox) findings.push(...(await publishConsumers(gate, outbox, options)));
  if (findings.length === 0) findings.push(finding(rules.published, { message: `${url} is up to date.`, fix: "" }));
  // The gate's warning that a break will be held has just come true.
  const held = new Set(findings.filter(isBehind).map(({ event }) => event));
  const kept = report.findings.filter((found) => !(isBehind(found) && held.has(found.event)));
  return gate.extended({ ...report, findings: kept }, findings);
}

function isBehind({ rule }: Finding): boolean {
  return rule === consumerRules.consumerBehind.id;
}

async function publishEvents(gate: Gate, options: SendOptions): Promise<Finding[]> {
  const { project, registry } = gate;
  const consumers = gate.readers(await allConsumers(project));
  const publishers: EventPublisher[] = [];
  for (const ledger of gate.ledgers) {
    const standing = await gate.standing(ledger);
    publishers.push(new EventPublisher(gate, standing, planOf(gate, standing, consumers), options));
  }
  // After a failure no event is begun, and those under way finish, so that every id that was given is recorded.
  const failures: unknown[] = [];
  const run = async (publisher: EventPublisher): Promise<void> => {
    if (failures.length === 0) await publisher.run().catch((error) => failures.push(error));
  };
  // A crowd of large ones would wait for the server's threads until their requests timed out.
  const [small, large] = [publishers.filter((one) => !one.isLarge), publishers.filter((one) => one.isLarge)];
  await Promise.all([pMap(small, run, registry.parallel), pMap(large, run, PARALLEL)]);
  const ids = new Map(publishers.map((publisher) => [publisher.event, publisher.ids]));
  const written = options.dryRun ? [] : idsFile(project, registry.url, ids);
  if (written.length > 0) await writeWithIds(project, registry.url, ids);
  if (failures.length > 0) throw failures[0];

  const fresh = new Map(
    publishers.flatMap(({ event, newest }) => (newest === undefined ? [] : [[event, newest] as const])),
  );
  const unloadable = fresh.size === 0 ? [] : await (await import("./read-back.js")).readBack(registry.client, fresh);
  const recorded = written.map(([file]) => finding(rules.published, { message: `Recorded the ids in ${file}.` }));
  return [...recorded, ...publishers.flatMap((publisher) => publisher.findings), ...unloadable];
}
