import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { createRequire } from "node:module";
import { SchemaRegistry } from "@kafkajs/confluent-schema-registry";
import type { JsonOptions } from "@kafkajs/confluent-schema-registry/dist/@types.js";
import type { Ajv } from "ajv";
import pMap from "p-map";
import { registryRules as rules } from "../../history/registry-rules.js";
import { type Finding, finding } from "../../model/finding.js";
import { addTo } from "../../model/groups.js";
import { messageOf } from "../../model/input-error.js";
import { PARALLEL } from "./confluent.js";
import type { Http } from "./http.js";

const MAX_NAMES = 10;

/** Does what the client's own Ajv does, less compiling the meta-schema anew for each schema, which is most of the work. */
function clientsAjv(): JsonOptions["ajvInstance"] {
  const client = createRequire(import.meta.url).resolve("@kafkajs/confluent-schema-registry");
  const Its: typeof Ajv = createRequire(client)("ajv").default;
  const checker = new Its({ logger: false });
  const compile = (schema: object): unknown => {
    checker.validateSchema(schema, true);
    return new Its({ logger: false, validateSchema: false, code: { optimize: false } }).compile(schema);
  };
  // What `publish` registers refers to no other JSON Schema, so none is added.
  return { compile } as JsonOptions["ajvInstance"];
}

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
    { JSON: { ajvInstance: clientsAjv() } },
  );
  const eventsByFault = new Map<string, string[]>();
  let isSilent = false;
  const load = async ([event, id]: [string, number]): Promise<void> => {
    if (isSilent) return;
    let timer: NodeJS.Timeout | undefined;
    // The client has no time-out, and waits for ever for an answer that was cut off.
    const late = new Promise<true>((done) => {
      timer = setTimeout(done, http.timeoutMs, true);
    });
    try {
      const schema = await Promise.race([client.getSchema(id), late]);
      if (schema === true) isSilent = true;
      // It looks for a message's types only as it decodes, and then lacks those of an import such as Timestamp's.
      else (schema as { message?: { resolveAll(): unknown } }).message?.resolveAll();
    } catch (error) {
      // A request that failed says nothing about the schema.
      if (error instanceof Error && "status" in error) return;
      const fault = http.redacted(messageOf(error));
      addTo(eventsByFault, fault, event);
    } finally {
      clearTimeout(timer);
      client.cache.clear();
    }
  };
  await pMap(ids, load, PARALLEL);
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
