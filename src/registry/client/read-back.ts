import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { SchemaRegistry } from "@kafkajs/confluent-schema-registry";
import pMap from "p-map";
import { registryRules as rules } from "../../history/registry-rules.js";
import { type Finding, finding } from "../../model/finding.js";
import { messageOf } from "../../model/input-error.js";
import { PARALLEL } from "./confluent.js";
import type { Http } from "./http.js";

const MAX_NAMES = 10;

/**
 * Loads each event's new id with the client that most Node consumers use, as they will once it is on a topic. Only its
 * reading side is safe to call: `register` also sets the subject's compatibility level.
 */
export async function readBack(http: Http, ids: ReadonlyMap<string, number>): Promise<Finding[]> {
  const agent = new (http.url.startsWith("https:") ? HttpsAgent : HttpAgent)({ keepAlive: true });
  const client = new SchemaRegistry(
    {
      host: http.url,
      agent,
      retry: { retries: 0 },
      middlewares: [() => ({ request: (request) => request.enhance({ headers: http.credentials }) })],
    },
    { JSON: { logger: false } },
  );
  const eventsByFault = new Map<string, string[]>();
  const load = async ([event, id]: [string, number]): Promise<void> => {
    try {
      await client.getSchema(id);
    } catch (error) {
      // A request that failed says nothing about the schema.
      if (error instanceof Error && "status" in error) return;
      const fault = http.redacted(messageOf(error));
      eventsByFault.set(fault, [...(eventsByFault.get(fault) ?? []), event]);
    }
  };
  // The client has no time-out, and waits for ever for an answer that was cut off.
  const timer = new AbortController();
  await Promise.race([
    pMap(ids, load, { ...PARALLEL, signal: timer.signal }),
    sleep(http.timeoutMs, undefined, { signal: timer.signal }),
  ]);
  timer.abort();
  agent.destroy();
  return [...eventsByFault].map(([fault, events]) => {
    const names = events.sort().slice(0, MAX_NAMES).join(", ") + (events.length > MAX_NAMES ? " and others" : "");
    const message = `@kafkajs/confluent-schema-registry, with its default options, cannot load ${names}: ${fault}`;
    const fix =
      fault.includes("strict mode") || fault.includes("unknown format")
        ? undefined
        : "Have consumers that use it move to generated codecs.";
    return finding(rules.clientCannotLoad, { change: fault, message, fix });
  });
}
