import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "kafkajs";
import { type KafkaAddress, kafkaClient } from "../../io/kafka.js";
import { openCluster } from "../../io/kafka-cluster.js";
import { registerDecompressors } from "./codecs.js";

export interface LogRecord {
  readonly offset: string;
  readonly timestamp: string;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers?: Record<string, unknown>;
  readonly isControlRecord?: boolean;
  readonly batchContext?: {
    readonly firstOffset: string;
    readonly lastOffsetDelta: number;
    readonly producerId: string;
    readonly inTransaction: boolean;
  };
}

export interface Fetched {
  /** It held a batch, even if compaction had left that without records. */
  readonly hasBatch: boolean;
  readonly messages: readonly LogRecord[];
  readonly abortedTransactions?: readonly { readonly producerId: string; readonly firstOffset: string }[];
}

const READ_COMMITTED = 1;
const FETCH_BYTES = 2 ** 20;
/** A broker answers at once unless it has to get the records from remote storage. */
const FETCH_WAIT_MS = 5000;
/** Beside the topic's name and any aborted transactions, a reply has up to 66 bytes, or with a batch 109 or more. */
const LEAST_BYTES_WITH_BATCH = 100;
const ABORTED_BYTES = 16;
const ATTEMPTS = 4;
const STALL_MS = 60_000;

/**
 * Reads a topic as a plain log. kafkajs's consumer must join a group, which takes seconds and a permission, and it
 * cannot tell when it has passed an end offset that compaction or a transaction marker took. So this uses the cluster
 * connection below it.
 */
export class TopicLog {
  private constructor(
    private readonly cluster: Cluster,
    private readonly topic: string,
    private readonly lastFetch: { size: number },
  ) {}

  static async open(address: KafkaAddress, topic: string): Promise<TopicLog> {
    registerDecompressors();
    const lastFetch = { size: 0 };
    const cluster = openCluster(await kafkaClient(address), {
      allowAutoTopicCreation: false,
      isolationLevel: READ_COMMITTED,
      instrumentationEmitter: {
        emit(_, { apiName, size }): void {
          if (apiName === "Fetch" && size !== undefined) lastFetch.size = size;
        },
      },
    });
    try {
      await cluster.connect();
      await cluster.addTargetTopic(topic);
      return new TopicLog(cluster, topic, lastFetch);
    } catch (error) {
      await cluster.disconnect();
      throw (error as { type?: string }).type === "UNKNOWN_TOPIC_OR_PARTITION"
        ? new Error("there is no such topic")
        : error;
    }
  }

  close(): Promise<void> {
    return this.cluster.disconnect();
  }

  /** Each partition's first offset, and the end of its committed records. */
  async extents(): Promise<{ partition: number; start: number; end: number }[]> {
    const { cluster, topic } = this;
    const partitions = cluster.findTopicPartitionMetadata(topic).map(({ partitionId }) => partitionId);
    if (partitions.length === 0) throw new Error("there is no such topic");
    const offsetOf = async (partition: number, fromBeginning: boolean): Promise<number> => {
      const [answer] = await cluster.fetchTopicsOffset([
        { topic, partitions: [{ partition }], fromBeginning },
      ] as never);
      const offset = Number(answer?.partitions[0]?.offset);
      if (!(offset >= 0)) throw new Error(`partition ${partition} has no leader`);
      return offset;
    };
    return Promise.all(
      partitions
        .sort((a, b) => a - b)
        .map(async (partition) => ({
          partition,
          start: await offsetOf(partition, true),
          end: await offsetOf(partition, false),
        })),
    );
  }

  /** Gives nothing if the broker is throttling us. A moved leader or a lost connection is tried again. */
  async fetch(partition: number, offset: number): Promise<Fetched | undefined> {
    const { cluster, topic } = this;
    for (let attempt = 1; ; attempt++) {
      try {
        if (attempt > 1) await cluster.refreshMetadata();
        const [nodeId = ""] = Object.keys(cluster.findLeaderForPartitions(topic, [partition]));
        const broker = await cluster.findBroker({ nodeId });
        const { responses } = await broker.fetch({
          isolationLevel: READ_COMMITTED,
          maxWaitTime: FETCH_WAIT_MS,
          topics: [{ topic, partitions: [{ partition, fetchOffset: String(offset), maxBytes: FETCH_BYTES }] }],
        });
        const fetched: Omit<Fetched, "hasBatch"> | undefined = responses[0]?.partitions[0];
        // kafkajs gives the same for a batch without records as for no batch, so only the reply's size tells them apart.
        const size = this.lastFetch.size - topic.length - ABORTED_BYTES * (fetched?.abortedTransactions?.length ?? 0);
        return fetched && { ...fetched, hasBatch: fetched.messages.length > 0 || size >= LEAST_BYTES_WITH_BATCH };
      } catch (error) {
        if ((error as Error).name === "KafkaJSOffsetOutOfRange")
          throw new Error(`partition ${partition} no longer holds offset ${offset}, which it held when reading began`);
        if (attempt === ATTEMPTS) throw error;
        await sleep(100 * 2 ** attempt);
      }
    }
  }
}

/** The committed records from `start` up to `end`, one fetch at a time. */
export async function* committedRecords(
  fetch: (offset: number) => Promise<Fetched | undefined>,
  start: number,
  end: number,
): AsyncGenerator<LogRecord[]> {
  let progressed = Date.now();
  for (let offset = start; offset < end; ) {
    const fetched = await fetch(offset);
    // A new leader may be behind for a moment, and remote storage may be slow. Neither means that the offset is unused.
    if (!fetched?.hasBatch) {
      if (Date.now() - progressed > STALL_MS) throw new Error(`the broker sends nothing at offset ${offset}`);
      await sleep(100);
      continue;
    }
    const from = offset;
    yield withoutAborted(fetched).filter((record) => Number(record.offset) >= from && Number(record.offset) < end);
    // Compaction may have taken a batch's last records, or all of them.
    const last = fetched.messages.at(-1);
    const batchEnd = last?.batchContext && Number(last.batchContext.firstOffset) + last.batchContext.lastOffsetDelta;
    offset = Math.max(offset, Number(last?.offset ?? 0), batchEnd ?? 0) + 1;
    progressed = Date.now();
  }
}

function withoutAborted({ messages, abortedTransactions }: Fetched): LogRecord[] {
  const ahead = (abortedTransactions ?? []).toSorted((a, b) => Number(b.firstOffset) - Number(a.firstOffset));
  const aborting = new Set<string | undefined>();
  return messages.filter(({ offset, key, isControlRecord, batchContext }) => {
    while (Number(ahead.at(-1)?.firstOffset) <= Number(offset)) aborting.add(ahead.pop()?.producerId);
    if (!isControlRecord) return !(batchContext?.inTransaction && aborting.has(batchContext.producerId));
    const isAbortMarker = key?.readInt16BE(2) === 0;
    if (isAbortMarker) aborting.delete(batchContext?.producerId);
    return false;
  });
}
