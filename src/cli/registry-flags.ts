import type { Registry } from "../registry/client/connect.js";
import { Flags } from "./command.js";

export const registryFlags = {
  registry: Flags.string({
    required: true,
    env: "OUTBOX_REGISTRY_URL",
    helpValue: "URL",
    summary: "Any Confluent-compatible registry. Credentials come from OUTBOX_REGISTRY_TOKEN, or _USER and _PASSWORD.",
  }),
  timeout: Flags.integer({
    min: 1,
    max: 3600,
    helpValue: "SECONDS",
    summary: "How long one request may take; by default, 30.",
  }),
};

export const namingFlags = {
  topic: Flags.string({ summary: "The Kafka topic of the events that have none in the settings, for subject names." }),
  strategy: Flags.option({
    options: ["topic", "record", "topic-record"] as const,
    summary:
      "How subjects are named. By default topic, or topic-record if events share it, or record if there is none.",
  })(),
};

export async function connectTo(url: string, timeoutSeconds?: number): Promise<Registry> {
  const { connect } = await import("../registry/client/connect.js");
  return connect(url, { timeoutMs: timeoutSeconds && timeoutSeconds * 1000 });
}
