import { once } from "node:events";
import type { Consumer, ConsumerConfig, EachBatchPayload, Kafka } from "kafkajs";
import { InputError } from "../../model/input-error.js";
import { requireKinds } from "../../model/options.js";
import { withoutConsumerTables } from "../database.js";
import { checkTopicName } from "../kafka/topic-name.js";
import { backoffMs, pause } from "../timing.js";
import { Inbox, type InboxOptions } from "./inbox.js";
import type { AnyEvent } from "./incoming.js";
import { CONSUME_OPTIONS } from "./options.js";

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

const GROUP = "";
const SWEEP_MS = 1000;
/** How long one message may keep its partition, and the group's heartbeats, waiting for the events that it frees. */
const CATCH_UP_MS = 1000;

/** Joins the group `name` and feeds an `Inbox`. It throws if the tables cannot be read; later failures are retried. */
export async function consume<Event extends AnyEvent>(options: ConsumeOptions<Event>): Promise<RunningConsumer> {
  requireKinds(options, CONSUME_OPTIONS);
  const inbox = new Inbox(options);
  const stopping = new AbortController();
  const { signal } = stopping;
  const stalled = (error: unknown): void => inbox.notify({ kind: "stalled", error });
  if (options.topics.length === 0) throw new InputError("consume needs a topic.");
  for (const topic of options.topics) checkTopicName(topic);
  // kafkajs throws here on settings that no retry would mend. It connects to nothing yet.
  consumerOf(options);
  // This only reads the tables: applying what waits could take long.
  await inbox.sweep(() => true).catch(withoutConsumerTables);
  // Without a listener, an idle connection that drops would end the process.
  options.pool.on("error", stalled);

  const sweeping = async (): Promise<void> => {
    while (!signal.aborted) {
      await pause(SWEEP_MS, signal);
      await inbox.sweep(() => signal.aborted).catch(stalled);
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

function consumerOf<Event extends AnyEvent>({ kafka, name, group }: ConsumeOptions<Event>): Consumer {
  // kafkajs would restart after some errors and stay dead after others.
  const retry = { ...group?.retry, restartOnFailure: async () => false };
  return kafka.consumer({ maxWaitTimeInMs: 1000, ...group, groupId: name, retry });
}

async function stayInGroup<Event extends AnyEvent>(
  options: ConsumeOptions<Event>,
  inbox: Inbox<Event>,
  signal: AbortSignal,
): Promise<void> {
  /** In a row, of each partition and of the whole group. */
  const failures = new Map<string, number>();
  const fail = (place: string, error: unknown): Promise<void> => {
    const count = (failures.get(place) ?? 0) + 1;
    failures.set(place, count);
    inbox.notify({ kind: "stalled", error });
    return pause(backoffMs(count, 200, 10_000), signal);
  };
  const eachBatch = async (payload: EachBatchPayload): Promise<void> => {
    const { topic, partition, messages } = payload.batch;
    const place = `${topic}/${partition}`;
    for (const message of messages) {
      if (!payload.isRunning() || payload.isStale()) return;
      const deadline = performance.now() + CATCH_UP_MS;
      try {
        await inbox.receive({ ...message, topic, partition }, () => signal.aborted || performance.now() > deadline);
      } catch (error) {
        // The partition is fetched again from this message, and the others go on meanwhile.
        const resume = payload.pause();
        void fail(place, error).then(() => payload.isRunning() && resume());
        return;
      }
      failures.delete(place);
      failures.delete(GROUP);
      // kafkajs commits only offsets that were resolved.
      payload.resolveOffset(message.offset);
      await payload.heartbeat();
    }
  };
  const stopped = once(signal, "abort");
  while (!signal.aborted) {
    const consumer = consumerOf(options);
    const crashed = new Promise((_, crash) =>
      consumer.on(consumer.events.CRASH, ({ payload }) => crash(payload.error)),
    );
    const run = async (): Promise<void> => {
      await consumer.connect();
      await consumer.subscribe({ topics: [...options.topics], fromBeginning: true });
      await consumer.run({ eachBatch, eachBatchAutoResolve: false });
      await stopped;
    };
    const error = await Promise.race([run(), crashed]).catch((cause: unknown) => cause);
    await consumer.disconnect().catch(() => {});
    if (!signal.aborted) await fail(GROUP, error);
  }
}
