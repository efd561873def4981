import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { Kafka, KafkaConfig, SASLOptions } from "kafkajs";
import { InputError, messageOf } from "../model/input-error.js";
import { didYouMean } from "../model/suggest.js";
import { connectionFault, shownAddress } from "./address.js";

export interface KafkaAddress {
  readonly config: Pick<KafkaConfig, "brokers" | "ssl" | "sasl">;
  readonly topic?: string;
}

const FORM = /^(kafkas?):\/\/(?:([^:@/]*)(?::([^@]*))?@)?([^/?@]+)(?:\/([^?@]*))?(?:\?(.*))?$/i;
const PARAMETERS = ["tls", "ca", "cert", "key", "sasl"];
const MECHANISMS = ["plain", "scram-sha-256", "scram-sha-512"];

/**
 * `kafka://[user[:password]@]host:port[,host:port…][/topic][?tls&ca=FILE&cert=FILE&key=FILE&sasl=MECHANISM]`.
 * `kafkas://` is TLS. `KAFKA_USERNAME` and `KAFKA_PASSWORD` fill in what the URL leaves out.
 */
export function parseKafkaUrl(url: string, env: NodeJS.ProcessEnv = process.env): KafkaAddress {
  const refuse = (reason: string, fix?: string): InputError => new InputError(reason, { file: shownAddress(url), fix });
  const [, scheme, user, secret, hosts, topic, query] = FORM.exec(url) ?? [];
  const brokers = hosts?.split(",").map((host) => (/:\d+$/.test(host) ? host : `${host}:9092`));
  if (!brokers?.every((broker) => /^[\w.-]+:\d{1,5}$/.test(broker)) || /%(?![\da-f]{2})/i.test(url))
    throw refuse("the address is not valid.", "Write kafka://host:port/topic, with any password percent-encoded.");
  const parameters = new URLSearchParams(query);
  for (const name of parameters.keys())
    if (!PARAMETERS.includes(name)) throw refuse(`there is no parameter "${name}".${didYouMean(name, PARAMETERS)}`);

  const files = ["ca", "cert", "key"].flatMap((name) => {
    const path = parameters.get(name);
    try {
      return path === null ? [] : [[name, readFileSync(path, "utf8")] as const];
    } catch (cause) {
      throw refuse(`cannot read the ${name} file: ${messageOf(cause)}.`);
    }
  });
  const tls = scheme?.toLowerCase() === "kafkas" || !["false", "0"].includes(parameters.get("tls") ?? "false");
  const ssl = files.length > 0 ? Object.fromEntries(files) : tls;

  const username = user ? decodeURIComponent(user) : env.KAFKA_USERNAME;
  const password = secret ? decodeURIComponent(secret) : env.KAFKA_PASSWORD;
  const chosen = parameters.get("sasl")?.toLowerCase();
  if (chosen !== undefined && !MECHANISMS.includes(chosen))
    throw refuse(`sasl must be one of ${MECHANISMS.join(", ")}.`);
  if (!username && chosen === undefined) return { config: { brokers, ssl }, topic: topic || undefined };
  if (!username || !password)
    throw refuse("SASL needs a user and a password.", "Set KAFKA_USERNAME and KAFKA_PASSWORD.");
  if (!ssl && chosen === undefined)
    throw refuse("the password would be sent in the clear.", "Use kafkas:// for TLS, or name a mechanism with ?sasl=.");
  const sasl = { mechanism: chosen ?? "plain", username, password } as SASLOptions;
  return { config: { brokers, ssl, sasl }, topic: topic || undefined };
}

interface RequestQueue {
  readonly pending: readonly unknown[];
  scheduleCheckPendingRequests(): void;
}

let idleTimerStopped = false;

/** With nothing queued, kafkajs sets a negative timer again and again: it wakes every millisecond, and newer Nodes warn. */
function stopIdleTimer(): void {
  if (idleTimerStopped) return;
  idleTimerStopped = true;
  const queue: RequestQueue = createRequire(import.meta.url)("kafkajs/src/network/requestQueue/index.js").prototype;
  const schedule = queue.scheduleCheckPendingRequests;
  queue.scheduleCheckPendingRequests = function (this: RequestQueue): void {
    if (this.pending.length > 0) schedule.call(this);
  };
}

/** A client that logs nothing, and gives up on an unreachable cluster within seconds. */
export async function kafkaClient({ config }: KafkaAddress, more: Partial<KafkaConfig> = {}): Promise<Kafka> {
  const { default: kafkajs } = await import("kafkajs");
  stopIdleTimer();
  return new kafkajs.Kafka({
    clientId: "outbox-schema",
    logLevel: kafkajs.logLevel.NOTHING,
    connectionTimeout: 10_000,
    retry: { retries: 2, initialRetryTime: 100 },
    ...config,
    ...more,
  });
}

/** What went wrong with a cluster, for the user. It never holds the password. */
export function kafkaError(url: string, cause: unknown): InputError {
  if (cause instanceof InputError) return cause;
  return new InputError(`${connectionFault(cause)}.`, { file: shownAddress(url), cause });
}
