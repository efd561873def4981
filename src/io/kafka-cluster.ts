import type { Cluster, Kafka } from "kafkajs";

interface ClusterOptions {
  readonly allowAutoTopicCreation: boolean;
  readonly isolationLevel?: number;
  readonly instrumentationEmitter?: {
    emit(event: string, payload: { readonly apiName?: string; readonly size?: number }): void;
  };
}

/** The layer below kafkajs's producer and consumer: connections, TLS, SASL and metadata. The version is pinned. */
export function openCluster(kafka: Kafka, options: ClusterOptions): Cluster {
  const key = Object.getOwnPropertySymbols(kafka).find((symbol) => symbol.description?.endsWith(":createCluster"));
  if (!key) throw new TypeError("expected a client of kafkajs 2");
  return Reflect.get(kafka, key)({ ...options, metadataMaxAge: 300_000 });
}
