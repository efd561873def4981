import { once } from "node:events";
import type { ConsumerConfig, EachBatchPayload, Kafka } from "kafkajs";
import { backoffMs, pause } from "../timing.js";
import { Inbox, type InboxOptions } from "./inbox.js";
import type { AnyEvent } from "./incoming.js";

export interface ConsumeOptions<Event extends AnyEvent> extends InboxOptions<Event> {
  readonly kafka: Kafka;
  readonly topics: readonly string[];
  /** For kafkajs, such as `sessionTimeout`. */
  readonly group?: Omit<ConsumerConfig, "groupId"> | undefined;
}

export interface RunningConsumer {
  /** Finishes the event that is under way, and leaves the group. */
  stop(): Promise<void>;
}

const SWEEP_MS = 1000;

/** Joins the group `name` and feeds an `Inbox`. It throws if the tables cannot be read; later failures are retried. */
export async function consume<Event extends AnyEvent>(options: ConsumeOptions<Event>): Promise<RunningConsumer> {
  const inbox = new Inbox(options);
  const stopping = new AbortController();
  const { signal } = stopping;
  const stalled = (error: unknown): void => inbox.notify({ kind: "stalled", error });
  await inbox.sweep();
  // Without a listener, an idle connection that drops would end the process.
  options.pool.on("error", stalled);

  const sweeping = async (): Promise<void> => {
    while (!signal.aborted) {
      await pause(SWEEP_MS, signal);
      await inbox.sweep().catch(stalled);
    }
  };
  const running = Promise.all([sweeping(), stayInGroup(options, inbox, signal)]);
  return {
    async stop(): Promise<void> {
      stopping.abort();
      await running;
      options.pool.off("error", stalled);
    },
  };
}

async function stayInGroup<Event extends AnyEvent>(
  { kafka, name, topics, group }: ConsumeOptions<Event>,
  inbox: Inbox<Event>,
  signal: AbortSignal,
): Promise<void> {
  let failures = 0;
  const fail = (error: unknown): Promise<void> => {
    inbox.notify({ kind: "stalled", error });
    return pause(backoffMs(++failures, 200, 10_000), signal);
  };
  const eachBatch = async (payload: EachBatchPayload): Promise<void> => {
    const { topic, partition, messages } = payload.batch;
    for (const message of messages) {
      if (!payload.isRunning() || payload.isStale()) return;
      try {
        await inbox.receive({ ...message, topic, partition });
      } catch (error) {
        // The partition is fetched again from this message, and the others go on meanwhile.
        const resume = payload.pause();
        void fail(error).then(() => payload.isRunning() && resume());
        return;
      }
      failures = 0;
      // kafkajs commits only offsets that were resolved.
      payload.resolveOffset(message.offset);
      await payload.heartbeat();
    }
  };
  const stopped = once(signal, "abort");
  while (!signal.aborted) {
    // kafkajs would restart after some errors and stay dead after others.
    const retry = { ...group?.retry, restartOnFailure: async () => false };
    const consumer = kafka.consumer({ maxWaitTimeInMs: 1000, ...group, groupId: name, retry });
    const crashed = new Promise((_, crash) =>
      consumer.on(consumer.events.CRASH, ({ payload }) => crash(payload.error)),
    );
    const run = async (): Promise<void> => {
      await consumer.connect();
      await consumer.subscribe({ topics: [...topics], fromBeginning: true });
      await consumer.run({ eachBatch, eachBatchAutoResolve: false });
      await stopped;
    };
    const error = await Promise.race([run(), crashed]).catch((cause: unknown) => cause);
    await consumer.disconnect().catch(() => {});
    if (!signal.aborted) await fail(error);
  }
}
