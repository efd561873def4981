import { allConsumers } from "../../history/consumers.js";
import { consumersIn, deploymentPath, environmentsIn, readDeployment } from "../../history/deployments.js";
import { contractsPath, fileNameOf } from "../../history/project.js";
import { type Consumer, consumedEvent } from "../../model/consumer.js";
import { InputError } from "../../model/input-error.js";
import type { Project } from "../../model/settings.js";
import { didYouMean } from "../../model/suggest.js";
import { Checkout } from "./checkout.js";
import { isUnrecorded, type Landscape, type Place } from "./landscape.js";

export interface Deploy {
  readonly environment: string;
  /** Absent for the producer. */
  readonly consumer?: string;
  /** By event, versions other than the checkout's, as when asking about a rollback. */
  readonly versions?: Readonly<Record<string, number>>;
}

/** A deploy, with the versions that it would run and the place where it would run them. */
export interface Situation {
  readonly checkout: Checkout;
  readonly landscape: Landscape;
  readonly consumer?: Consumer;
  readonly versions: ReadonlyMap<string, number>;
  /** A server was asked what runs where. */
  readonly isServed: boolean;
  /** The events whose versions only the server's copy of a consumer's file gives, which may be ahead of any build. */
  readonly presumed?: readonly string[];
  /** The events that are asked about for another build than the consumer's file describes. */
  readonly undescribed?: readonly string[];
}

/** `widen` adds what a registry knows to what the project's files say. */
export async function localSituation(
  project: Project,
  deploy: Deploy,
  widen?: (local: Landscape) => Promise<Landscape>,
): Promise<Situation> {
  const { settings } = project;
  const { environment } = deploy;
  const checkout = new Checkout(project);
  const { tree, ledger } = checkout;
  const consumers = await allConsumers(project);
  const placeAt = (name: string): Place => {
    const recorded = consumersIn(tree, settings, name);
    const records = recorded.map((one) => [one, readDeployment(tree, deploymentPath(settings, name, one))] as const);
    return {
      environment: name,
      producer: readDeployment(tree, deploymentPath(settings, name)).events,
      deployed: new Map(records.map(([consumer, { events }]) => [consumer, events])),
      declared: new Map(records.map(([consumer, { declared }]) => [consumer, declared])),
      records: new Map(recorded.map((one) => [one, deploymentPath(settings, name, one)])),
    };
  };
  const place = placeAt(environment);
  // A consumer that only a registry knows may read any event.
  const reads = consumers.find(({ name }) => name === deploy.consumer)?.events;
  const local: Landscape = {
    ...place,
    events: checkout.versionsOf(reads ? Object.keys({ ...reads, ...deploy.versions }) : ledger.keys()),
    consumers,
    elsewhere: isUnrecorded(place)
      ? environmentsIn(tree, settings)
          .filter((name) => name !== environment)
          .map(placeAt)
      : [],
  };
  const landscape = (await widen?.(local)) ?? local;
  // The checkout's own file says what is being deployed.
  const declared = [...consumers, ...landscape.consumers];
  const consumer = declared.find(({ name }) => name === deploy.consumer);
  if (deploy.consumer !== undefined && !consumer) {
    const names = declared.map(({ name }) => name);
    throw new InputError(`no consumer "${deploy.consumer}" is declared.${didYouMean(deploy.consumer, names)}`, {
      fix: `Declare it in ${contractsPath(settings, "consumers", `${fileNameOf(deploy.consumer)}.json`)}.`,
    });
  }
  const own = consumer
    ? Object.entries(consumer.events).map(([event, { version }]) => [event, version] as const)
    : await checkout.written(local.events);
  const versions = new Map([
    ...own.filter(([event]) => landscape.events.has(event)),
    ...Object.entries(deploy.versions ?? {}),
  ]);
  // A consumer may have stopped reading.
  if (versions.size === 0 && (!consumer || own.length > 0))
    throw new InputError("no released event is part of this deploy.", {
      fix: "Run `outbox-schema release`, or `pull` in a consumer's repository.",
    });
  for (const [event, version] of versions) {
    const known = landscape.events.get(event);
    if (!known) {
      const names = [...landscape.events.keys(), ...ledger.keys()];
      throw new InputError(`there is no event "${event}".${didYouMean(event, names)}`);
    }
    if (!known.versions.some((one) => one.version === version)) throw new InputError(`${event} has no v${version}.`);
    if (!consumer && !own.some(([name]) => name === event))
      throw new InputError(`this project does not produce ${event}.`, {
        fix: "For a consumer's deploy, pass --consumer NAME.",
      });
    if (consumer && local.events.get(event)?.versions.some((one) => one.version === version) === false)
      throw new InputError(
        `this checkout's ledger lacks v${version} of ${event}, so its code cannot be of that version.`,
        {
          fix: "Run `outbox-schema pull` and `generate`, and commit the result.",
        },
      );
  }
  const isServed = widen !== undefined;
  if (consumer) {
    const contracts = new Map([...(await checkout.contractsOf(versions.keys())), ...(landscape.contracts ?? [])]);
    const presumed = reads ? [] : [...versions.keys()].filter((event) => deploy.versions?.[event] === undefined);
    // Another build may read any field of its version, even if that is the file's. Only a checkout can leave `--version` out.
    const others = [...versions].filter(([event, version]) =>
      reads ? deploy.versions?.[event] !== undefined : consumedEvent(consumer, event)?.version !== version,
    );
    const uses = others.map(([event, version]) => [
      event,
      { ...consumedEvent(consumer, event), version, fields: undefined },
    ]);
    const built = { ...consumer, events: { ...consumer.events, ...Object.fromEntries(uses) } };
    const undescribed = others.map(([event]) => event);
    return {
      checkout,
      landscape: { ...landscape, contracts },
      consumer: built,
      versions,
      isServed,
      presumed,
      undescribed,
    };
  }
  const declarations = [landscape, ...landscape.elsewhere].flatMap(({ declared }) => [...declared.values()]);
  const read = new Set([...landscape.consumers, ...declarations].flatMap((one) => Object.keys(one?.events ?? {})));
  return { checkout, landscape: { ...landscape, contracts: await checkout.contractsOf(read) }, versions, isServed };
}
