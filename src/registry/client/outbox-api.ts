import * as v from "valibot";
import type { Deployment } from "../../history/deployments.js";
import { deploymentFile } from "../../history/deployments.js";
import { consumerFile } from "../../history/file-schemas.js";
import { someText, versionNumber } from "../../io/stored-file.js";
import type { Consumer } from "../../model/consumer.js";
import { InputError } from "../../model/input-error.js";
import {
  type DeployRecord,
  type EventPublication,
  type EventSummary,
  isServerInfo,
  OUTBOX_API,
  type PublishedEvent,
} from "../protocol-outbox.js";
import { type Http, ignoring, RegistryError, route } from "./http.js";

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
const environment = v.object({ producer: deployment, consumers: v.record(v.string(), deployment) });

/** What an outbox-schema server offers beside the Confluent API. */
export class OutboxApi {
  private constructor(private readonly http: Http) {}

  /** Undefined for any other registry. A failure that leaves it open is thrown, since consumers could go uncounted. */
  static async of(http: Http): Promise<OutboxApi | undefined> {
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

  event(event: string): Promise<PublishedEvent | undefined> {
    return this.#call("GET", route`/events/${event}`, published).catch(ignoring(404));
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

  environment(name: string): Promise<v.InferOutput<typeof environment>> {
    return this.#call("GET", route`/environments/${name}`, environment);
  }

  recordDeploy(name: string, record: DeployRecord): Promise<Deployment> {
    return this.#call("POST", route`/environments/${name}/deploys`, deployment, record);
  }

  #call<T>(method: string, path: string, answer: v.GenericSchema<unknown, T>, body?: unknown): Promise<T> {
    return this.http.request(method, OUTBOX_API + path, { answer, body });
  }
}
