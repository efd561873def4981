import pMap from "p-map";
import * as v from "valibot";
import type { Deployment } from "../../history/deployments.js";
import { declaration, deploymentFile } from "../../history/deployments.js";
import { consumerFile } from "../../history/file-schemas.js";
import { someText, versionNumber } from "../../io/stored-file.js";
import type { Consumer } from "../../model/consumer.js";
import { InputError } from "../../model/input-error.js";
import { gathering } from "../gathering.js";
import type { SchemaEntry } from "../protocol.js";
import {
  type DeployRecord,
  type Environment,
  type EventPublication,
  type EventSummary,
  isServerInfo,
  OUTBOX_API,
  type PublishedEvent,
} from "../protocol-outbox.js";
import { entryAnswer, PARALLEL, type RegistryClient } from "./confluent.js";
import { ignoring, RegistryError, route } from "./http.js";

const NAMES_AT_ONCE = 500;

const summary = v.object({
  event: someText,
  versions: v.array(v.object({ version: versionNumber, minReader: versionNumber, withdrawn: v.optional(v.boolean()) })),
  consumersComplete: v.boolean(),
  registrations: v.array(
    v.object({ version: versionNumber, subject: v.string(), id: v.pipe(v.number(), v.integer()) }),
  ),
  retired: v.boolean(),
});
const published = v.object({
  ...summary.entries,
  files: v.record(v.string(), v.string()),
  assignVersions: v.optional(v.array(v.object({ when: someText, version: versionNumber }))),
});
const consumer = v.object({
  name: someText,
  owner: v.string(),
  rejectsUnknownFields: v.optional(v.boolean(), false),
  events: consumerFile.entries.events,
});
const deployment = deploymentFile.entries.events;
const environment = v.object({
  producer: deployment,
  consumers: v.record(v.string(), deployment),
  declared: v.optional(v.record(v.string(), declaration)),
});

/** What an outbox-schema server offers beside the Confluent API. */
export class OutboxApi {
  readonly event: (event: string) => Promise<PublishedEvent | undefined>;
  /** The live versions, oldest first. */
  readonly entries: (subject: string) => Promise<SchemaEntry[] | undefined>;

  private constructor(private readonly http: RegistryClient) {
    this.event = this.#lookup("events", published, (event) =>
      this.#call("GET", route`/events/${event}`, published).catch(ignoring(404)),
    );
    this.entries = this.#lookup("subjects", v.array(entryAnswer), (subject) => http.entries(subject));
  }

  /** Undefined for any other registry. A failure that leaves it open is thrown, since consumers could go uncounted. */
  static async of(http: RegistryClient): Promise<OutboxApi | undefined> {
    const info = await http.request("GET", OUTBOX_API, { answer: v.unknown() }).catch((error) => {
      const isFinal = error instanceof RegistryError && error.status >= 300 && error.status < 500;
      if (isFinal && ![408, 429].includes(error.status)) return undefined;
      throw error;
    });
    if (!isServerInfo(info)) return undefined;
    if (info.apiVersion === 1) return new OutboxApi(http);
    throw new InputError(`${http.url} is a newer outbox-schema server.`, { fix: "Upgrade outbox-schema." });
  }

  events(): Promise<EventSummary[]> {
    return this.#call("GET", "/events", v.array(summary));
  }

  async putEvent(event: string, body: EventPublication, query: { dryRun?: boolean; override?: string }): Promise<void> {
    await this.http.request("PUT", OUTBOX_API + route`/events/${event}`, { body, query, answer: summary });
  }

  async consumers(): Promise<Consumer[]> {
    const consumers = await this.#call("GET", "/consumers", v.array(consumer));
    return consumers.map((one) => ({ ...one, file: `${this.http.url}${OUTBOX_API}/consumers` }));
  }

  async putConsumer({ name, owner, rejectsUnknownFields, events }: Consumer): Promise<void> {
    await this.#call("PUT", route`/consumers/${name}`, consumer, { owner, rejectsUnknownFields, events });
  }

  environments(): Promise<Record<string, Environment>> {
    return this.#call("GET", "/environments", v.record(v.string(), environment));
  }

  environment(name: string): Promise<Environment> {
    return this.#call("GET", route`/environments/${name}`, environment);
  }

  recordDeploy(name: string, record: DeployRecord): Promise<Deployment> {
    return this.#call("POST", route`/environments/${name}/deploys`, deployment, record);
  }

  /** Names that are asked for together share a request, if the server has that call and its answer is not too large. */
  #lookup<T>(
    kind: string,
    answer: v.GenericSchema<unknown, T>,
    alone: (name: string) => Promise<T | undefined>,
  ): (name: string) => Promise<T | undefined> {
    const answers = v.pipe(v.array(v.nullable(answer)), v.minLength(1));
    const together = async (names: string[]): Promise<(T | undefined)[]> => {
      const found: (T | undefined)[] = [];
      while (found.length < names.length) {
        const more = await this.#call("POST", `/lookup/${kind}`, answers, names.slice(found.length)).catch(
          ignoring(403, 404, 405, 413),
        );
        if (!more) return pMap(names, alone, PARALLEL);
        found.push(...more.map((one) => one ?? undefined));
      }
      return found;
    };
    return gathering(together, () => 1 / NAMES_AT_ONCE);
  }

  #call<T>(method: string, path: string, answer: v.GenericSchema<unknown, T>, body?: unknown): Promise<T> {
    return this.http.request(method, OUTBOX_API + path, { answer, body });
  }
}
