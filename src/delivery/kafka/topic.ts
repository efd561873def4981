import type { Cluster, Kafka, PartitionMetadata } from "kafkajs";
import { clusterOf, protocol, sendProduce } from "./internals.js";
import { partitionFor } from "./partitioner.js";
import { type Message, produceRequest } from "./produce-request.js";

/** The broker will not take these very records. Any other failure is not their fault. */
export class Refusal extends Error {}

/** One topic, as the relay needs it. */
export interface Topic {
  readonly partitions: number;
  partitionOf(key: string | null): number;
  /** Sends each partition one batch, once. It gives the error of each that was not acknowledged by all replicas. */
  send(batches: ReadonlyMap<number, readonly Message[]>): Promise<Map<number, Error>>;
}

const REFUSALS = new Set(["CORRUPT_MESSAGE", "MESSAGE_TOO_LARGE", "RECORD_LIST_TOO_LARGE", "INVALID_RECORD"]);

export class KafkaTopic implements Topic {
  readonly #cluster: Cluster;
  #metadata: PartitionMetadata[] = [];

  constructor(
    kafka: Kafka,
    private readonly name: string,
  ) {
    this.#cluster = clusterOf(kafka);
  }

  get partitions(): number {
    return this.#metadata.length;
  }

  /** Connects, and learns the partitions. Between two calls a key stays on one partition. */
  async refresh(): Promise<void> {
    const cluster = this.#cluster;
    await cluster.connect();
    await cluster.addTargetTopic(this.name).catch((cause: Error & { type?: string }) => {
      throw cause.type === "UNKNOWN_TOPIC_OR_PARTITION"
        ? new Error(`there is no topic ${this.name}`, { cause })
        : cause;
    });
    await cluster.refreshMetadataIfNecessary();
    this.#metadata = cluster.findTopicPartitionMetadata(this.name);
    if (this.partitions === 0) throw new Error(`the topic ${this.name} has no partitions`);
  }

  partitionOf(key: string | null): number {
    return partitionFor(key ?? "", this.partitions);
  }

  async send(batches: ReadonlyMap<number, readonly Message[]>): Promise<Map<number, Error>> {
    const byLeader = new Map<number, Map<number, readonly Message[]>>();
    const failures = new Map<number, Error>();
    for (const { partitionId, leader } of this.#metadata) {
      const batch = batches.get(partitionId);
      if (batch) byLeader.set(leader, (byLeader.get(leader) ?? new Map()).set(partitionId, batch));
    }
    const sendTo = async ([leader, own]: [number, typeof batches]): Promise<void> => {
      try {
        if (leader < 0) throw new Error(`partition ${[...own.keys()].join(", ")} of ${this.name} has no leader`);
        const broker = await this.#cluster.findBroker({ nodeId: String(leader) });
        const answers = await sendProduce(broker, produceRequest(this.name, own));
        if (answers.length !== own.size) throw new Error("the broker did not answer for every partition");
        for (const { partition, errorCode } of answers)
          if (errorCode !== 0) failures.set(partition, await errorOf(errorCode));
      } catch (error) {
        for (const partition of own.keys()) failures.set(partition, error as Error);
      }
    };
    await Promise.all([...byLeader].map(sendTo));
    return failures;
  }

  close(): Promise<void> {
    return this.#cluster.disconnect();
  }
}

async function errorOf(code: number): Promise<Error> {
  const error = (await protocol()).createErrorFromCode(code);
  return REFUSALS.has(error.type) ? new Refusal(error.message) : error;
}
