import type { Checkout } from "../../check/deploy/checkout.js";
import { isUnrecorded, type Landscape, type Place } from "../../check/deploy/landscape.js";
import { type Deploy, localSituation, type Situation } from "../../check/deploy/situation.js";
import { type Deployment, declarationOf } from "../../history/deployments.js";
import type { Release } from "../../history/ledger.js";
import { isError } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import type { Project } from "../../model/settings.js";
import { differing, ledgerTexts } from "../ledger-texts.js";
import type { Environment } from "../protocol-outbox.js";
import type { Registry } from "./connect.js";
import { joinConsumers } from "./consumers.js";
import { Gate } from "./gate.js";
import type { OutboxApi } from "./outbox-api.js";
import { faultsOf, servedLedger } from "./publish-consumers.js";

function outboxOf({ outbox, url }: Registry): OutboxApi {
  if (outbox) return outbox;
  throw new InputError(`only an outbox-schema server keeps deploys, and ${url} is not one.`, {
    fix: "Leave out --registry, to keep them in contracts/deployments.",
  });
}

/** A deploy among the events, consumers and deploys that the project and the server know between them. */
export async function registrySituation(project: Project, registry: Registry, deploy: Deploy): Promise<Situation> {
  const outbox = outboxOf(registry);
  const situation = await localSituation(project, deploy, async (local): Promise<Landscape> => {
    const [summaries, known, environment] = await Promise.all([
      outbox.events(),
      outbox.consumers(),
      outbox.environment(deploy.environment),
    ]);
    const events = new Map(local.events);
    for (const served of summaries) {
      const ours = events.get(served.event);
      // A consumer's copy of a ledger may be behind, and only the producer's settings say whether the list is complete.
      const isProducer = deploy.consumer === undefined;
      const versions = ours && ours.versions.length > served.versions.length ? ours.versions : served.versions;
      const { consumersComplete, retired } = isProducer && ours ? ours : served;
      events.set(served.event, { versions, consumersComplete, retired, published: served.versions.length });
    }
    const [ours, theirs] = [local.consumers, known].map((all) => all.find(({ name }) => name === deploy.consumer));
    if (ours && theirs && ours.owner !== theirs.owner)
      throw new InputError(
        `the registry's ${ours.name} belongs to ${theirs.owner}, so this deploy would pass for theirs.`,
        {
          file: ours.file,
          fix: `If that is another service, rename this file. If it has changed hands, run \`outbox-schema publish --consumer ${ours.name}\`.`,
        },
      );
    // A consumer's copy of a ledger may lack the version that is written now.
    const contracts = new Map<string, readonly Release[]>();
    await Promise.all(
      Object.keys((ours ?? theirs)?.events ?? {}).map(async (event) => {
        const { releases } = await servedLedger(project.settings, event, await outbox.event(event));
        if (releases.length > (local.events.get(event)?.versions.length ?? 0)) contracts.set(event, releases);
      }),
    );
    const place = withServed(local, environment);
    const elsewhere = isUnrecorded(place)
      ? (await everywhere(outbox, local.elsewhere)).filter((other) => other.environment !== place.environment)
      : [];
    return { ...place, events, contracts, consumers: joinConsumers(local.consumers, known), elsewhere };
  });
  await Promise.all([...situation.versions.keys()].map((event) => requireSameEvent(outbox, situation.checkout, event)));
  return situation;
}

/** The server's records go by name and number, so another team's event or another branch's version would pass for ours. */
async function requireSameEvent(outbox: OutboxApi, { tree, ledger }: Checkout, event: string): Promise<void> {
  const paths = ledger.get(event)?.filter((path) => /\/v\d+\.json$/.test(path)) ?? [];
  const served = paths.length === 0 ? undefined : await outbox.event(event);
  const [name] = served ? differing(ledgerTexts(tree, paths), new Map(Object.entries(served.files))) : [];
  if (name !== undefined)
    throw new InputError(`the registry has another ${name} of ${event}.`, {
      file: paths.find((path) => path.endsWith(`/${name}`)),
      fix: "Deploy what was published. If the registry's event is another team's, give yours a `type` of its own.",
    });
}

function withServed({ environment, producer, deployed, declared, records }: Place, served: Environment): Place {
  return {
    environment,
    records,
    producer: over(producer, served.producer),
    deployed: new Map([...deployed, ...Object.entries(served.consumers)]),
    declared: new Map([
      ...declared,
      ...Object.keys(served.consumers).map((name) => [name, served.declared?.[name]] as const),
    ]),
  };
}

/** The environments that the files or the server have records of. */
async function everywhere(outbox: OutboxApi, inFiles: readonly Place[]): Promise<Place[]> {
  const places = new Map(inFiles.map((place) => [place.environment, place]));
  for (const [environment, served] of Object.entries(await outbox.environments())) {
    const known = places.get(environment) ?? { environment, producer: {}, deployed: new Map(), declared: new Map() };
    places.set(environment, withServed(known, served));
  }
  return [...places.values()].filter((place) => !isUnrecorded(place));
}

/** What was written before the server kept the records is still there. */
function over(files: Deployment = {}, served: Deployment): Deployment {
  const events = new Map(Object.entries(files));
  for (const [event, { version, highest }] of Object.entries(served))
    events.set(event, { version, highest: Math.max(highest, events.get(event)?.highest ?? 0) });
  return Object.fromEntries(events);
}

/** A consumer that the server has not heard of is published too, or no producer would wait for it. */
export async function recordInRegistry(
  project: Project,
  registry: Registry,
  { landscape, consumer, versions, presumed = [] }: Situation,
): Promise<void> {
  if (presumed.length > 0)
    throw new InputError(
      `this project has no file for ${consumer?.name}, so nothing says which versions were deployed.`,
      {
        fix: `Run this in its repository, or pass ${presumed.map((event) => `--version ${event}=N`).join(" ")}.`,
      },
    );
  const outbox = outboxOf(registry);
  if (consumer && !(await outbox.consumers()).some(({ name }) => name === consumer.name)) {
    const fault = (await faultsOf(await Gate.open(project, registry, {}), outbox, consumer)).find(isError);
    if (fault) throw new InputError(`nothing was recorded: ${fault.message}`, { ...fault.location, fix: fault.fix });
    await outbox.putConsumer(consumer);
  }
  await outbox.recordDeploy(landscape.environment, {
    consumer: consumer?.name,
    versions: Object.fromEntries(versions),
    declared: consumer && declarationOf(consumer),
  });
}
