import { type Message, sizeBound } from "../kafka/produce-request.js";
import { Refusal, type Topic } from "../kafka/topic.js";

/** Below the broker's default `message.max.bytes`. A larger message goes alone. */
const BATCH_BYTES = 1_000_000;
/** A broker hangs up on a request beyond `socket.request.max.bytes`, which would look like an outage. */
const MAX_MESSAGE_BYTES = 50 * 2 ** 20;

/** One partition's messages, of which those before `at` are done with. */
interface Lane<M> {
  readonly queue: M[];
  at: number;
  /** The most messages in its next batch. It halves on a refusal, until the one at fault goes alone. */
  limit: number;
}

/**
 * Sends the messages of one pass, and never one whose aggregate has an earlier message that is neither acknowledged nor
 * ahead of it in the same batch. That alone keeps the order.
 */
export class Publisher<M extends Message> {
  /** Partitions that failed, and take nothing more in this pass. */
  readonly failures = new Map<number, Error>();
  readonly #stopped = new Set<string | null>();

  constructor(
    private readonly topic: Topic,
    private readonly onRefused: (message: M, reason: string) => void,
  ) {}

  /** Gives the messages that were acknowledged. Calls must not overlap. */
  async publish(messages: readonly M[]): Promise<M[]> {
    const lanes = this.#lanesOf(messages);
    const sent: M[][] = [];
    while (lanes.size > 0) {
      const batches = new Map<number, M[]>();
      for (const [partition, lane] of lanes) {
        const batch = this.failures.has(partition) ? [] : this.#nextBatch(lane);
        if (batch.length > 0) batches.set(partition, batch);
        else lanes.delete(partition);
      }
      const failed = await this.topic.send(batches);
      for (const [partition, batch] of batches) {
        const lane = lanes.get(partition) as Lane<M>;
        const error = failed.get(partition);
        if (error === undefined) {
          sent.push(batch);
          lane.at += batch.length;
          lane.limit *= 2;
        } else if (!(error instanceof Refusal)) this.failures.set(partition, error);
        else if (batch.length > 1) lane.limit = batch.length >> 1;
        else this.#refuse(batch[0] as M, `the broker refuses it: ${error.message}`);
      }
    }
    return sent.flat();
  }

  #lanesOf(messages: readonly M[]): Map<number, Lane<M>> {
    const lanes = new Map<number, Lane<M>>();
    let key: string | null | undefined;
    let queue: M[] = [];
    for (const message of messages) {
      if (message.key !== key) {
        key = message.key;
        const partition = this.topic.partitionOf(key);
        const lane = lanes.get(partition) ?? { queue: [], at: 0, limit: Number.POSITIVE_INFINITY };
        lanes.set(partition, lane);
        queue = lane.queue;
      }
      queue.push(message);
    }
    return lanes;
  }

  /** The messages from `at` on that go together, after it has passed those of stopped aggregates. */
  #nextBatch(lane: Lane<M>): M[] {
    const batch: M[] = [];
    for (let bytes = 0; batch.length < lane.limit; ) {
      const message = lane.queue[lane.at + batch.length];
      if (message === undefined) break;
      const size = sizeBound(message);
      const stopped = this.#stopped.has(message.key);
      if (batch.length > 0 && (stopped || bytes + size > BATCH_BYTES)) break;
      if (stopped) lane.at++;
      else if (size > MAX_MESSAGE_BYTES) this.#refuse(message, "it is larger than 50 MB");
      else {
        batch.push(message);
        bytes += size;
      }
    }
    return batch;
  }

  #refuse(message: M, reason: string): void {
    this.#stopped.add(message.key);
    this.onRefused(message, reason);
  }
}
