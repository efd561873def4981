// What the relay takes from below kafkajs's public interface. Its producer reports one error for a whole request, and
// spends several times longer on encoding a record than the relay does on all else. The version is pinned.
import type { Broker, BrokerMetadata, Cluster, Kafka } from "kafkajs";
import { openCluster } from "../../io/kafka-cluster.js";
import { once } from "../../model/once.js";
import { objectWith } from "../../model/options.js";

export const KAFKA = objectWith("a Kafka of kafkajs", "consumer");

const PRODUCE = 0;
const METADATA = 3;
const FIRST_WITH_HEADERS = 3;

interface Protocol {
  createErrorFromCode(code: number): Error & { type: string };
  readonly requests: { readonly Produce: unknown };
}

// Loaded on first use, so that a service that only appends can be bundled and loads no Kafka code.
export const protocol = once(
  async (): Promise<Protocol> => ({
    ...(await import("kafkajs/src/protocol/error.js" as string)).default,
    ...(await import("kafkajs/src/protocol/requests/index.js" as string)).default,
  }),
);

interface Exchange {
  readonly request: { readonly apiKey: number; readonly apiVersion: number; encode(): Promise<unknown> };
  readonly response: { parse(decoded: unknown): unknown };
}

interface ConnectionPool {
  send(exchange: Exchange): Promise<unknown>;
}

interface OpenBroker {
  lookupRequest(apiKey: number, definition: unknown): (options: object) => Exchange;
  readonly connectionPool: ConnectionPool;
}

type OpenCluster = Cluster & { brokerPool: { createBroker(options: { connectionPool: ConnectionPool }): Broker } };

export interface PartitionAnswer {
  readonly partition: number;
  readonly errorCode: number;
}

/** Connections, TLS, SASL and metadata, as the client is configured. */
export function clusterOf(kafka: Kafka): Cluster {
  const cluster = openCluster(kafka, { allowAutoTopicCreation: true }) as OpenCluster;
  const { createBroker } = cluster.brokerPool;
  cluster.brokerPool.createBroker = (options) => {
    tolerateLeaderless(options.connectionPool);
    return createBroker(options);
  };
  return cluster;
}

/** kafkajs discards a topic's metadata if one partition has no leader, which would stop the other partitions too. */
function tolerateLeaderless(pool: ConnectionPool): void {
  const send = pool.send.bind(pool);
  pool.send = (exchange) => {
    if (exchange.request.apiKey !== METADATA) return send(exchange);
    const parse = (decoded: unknown): unknown => {
      for (const { partitionMetadata } of (decoded as BrokerMetadata).topicMetadata)
        for (const partition of partitionMetadata) partition.partitionErrorCode = 0;
      return exchange.response.parse(decoded);
    };
    return send({ ...exchange, response: { ...exchange.response, parse } });
  };
}

/** Sends the body of a Produce request, which is the same in versions 3 to 8, and gives each partition's answer. */
export async function sendProduce(broker: Broker, body: Buffer): Promise<PartitionAnswer[]> {
  const open = broker as unknown as OpenBroker;
  const { requests } = await protocol();
  const { request, response } = open.lookupRequest(PRODUCE, requests.Produce)({ acks: -1, topicData: [] });
  if (request.apiVersion < FIRST_WITH_HEADERS) throw new Error("the broker is older than Kafka 0.11");
  const answer = (await open.connectionPool.send({
    request: { ...request, encode: async () => ({ buf: body, buffer: body }) },
    response: { ...response, parse: (decoded) => decoded },
  })) as { topics: { partitions: PartitionAnswer[] }[] };
  return answer.topics.flatMap(({ partitions }) => partitions);
}
