import type { Kafka } from "kafkajs";
import type { Client } from "pg";
import { InputError } from "../../model/input-error.js";
import { amount, callback, type Kinds, required, requireKinds, text } from "../../model/options.js";
import { DEFAULT_TABLE } from "../database.js";
import { KAFKA } from "../kafka/internals.js";
import { KafkaTopic } from "../kafka/topic.js";
import { checkTopicName } from "../kafka/topic-name.js";
import { backoffMs, pause, timerMs } from "../timing.js";
import { Gaps } from "./gaps.js";
import { Holds } from "./holds.js";
import type { Marker } from "./marker.js";
import { describeRelayNotice, OutageError, type RelayNotice } from "./notice.js";
import { runPass, type Verify, VerifyFailure } from "./pass.js";
import { Session } from "./session.js";

export interface RelayOptions {
  /** Gives a connected client of the relay's own. It uses three, straight to the server or through a session pooler. */
  connect(): Promise<Client>;
  readonly kafka: Kafka;
  readonly topic: string;
  readonly table?: string | undefined;
  readonly verify?: Verify | undefined;
  /** By default, each is a line on standard error. */
  readonly onNotice?: ((notice: RelayNotice) => void) | undefined;
  /** How often it looks when nothing notifies it. By default, each second. */
  readonly pollMs?: number | undefined;
  /** The least that a row waits for the version before it. By default, 2 s. */
  readonly gapWaitMs?: number | undefined;
  /** How long a relay that has gone silent keeps its aggregates. By default, 10 s. */
  readonly leaseMs?: number | undefined;
}

export const RELAY_OPTIONS: Kinds<RelayOptions> = {
  connect: required(callback),
  kafka: required(KAFKA),
  topic: required(text),
  table: text,
  verify: callback,
  onNotice: callback,
  pollMs: timerMs,
  gapWaitMs: amount,
  leaseMs: timerMs,
};

export interface RelayCounts {
  published: number;
  outages: number;
  heldAggregates: number;
  waitingAggregates: number;
  shards: number;
}

/** Publishes an outbox table at least once, and each aggregate in the order of its versions. */
export class Relay {
  readonly counts: RelayCounts = { published: 0, outages: 0, heldAggregates: 0, waitingAggregates: 0, shards: 0 };
  readonly #notify: (notice: RelayNotice) => void;
  readonly #holds = new Holds((row) => this.#notify({ kind: "held", row }));
  readonly #gaps: Gaps;
  readonly #leaseMs: number;
  readonly #pollMs: number;
  /** How long `drain` goes on with no progress: enough to take over from a silent relay, and wait out a gap. */
  readonly #patienceMs: number;
  readonly #stop = new AbortController();
  #alarm = new AbortController();
  #session: Session | undefined;
  #topic: KafkaTopic | undefined;

  constructor(private readonly options: RelayOptions) {
    requireKinds(options, RELAY_OPTIONS);
    const { topic, onNotice, leaseMs = 10_000, gapWaitMs = 2000, pollMs = 1000 } = options;
    checkTopicName(topic);
    if (!(leaseMs >= 100)) throw new InputError("the lease must be 0.1 s or longer.");
    this.#notify = onNotice ?? ((notice) => console.error(`relay: ${describeRelayNotice(notice)}`));
    this.#gaps = new Gaps(gapWaitMs);
    this.#leaseMs = Math.ceil(leaseMs);
    this.#pollMs = pollMs;
    this.#patienceMs = 2 * leaseMs + gapWaitMs;
  }

  /** Runs until `stop`. It throws if it cannot open the table at the start, or if `verify` throws. */
  run(): Promise<void> {
    return this.#loop(Number.POSITIVE_INFINITY, async () => false);
  }

  /** Runs until no row is left that could be sent, and gives the number that remain. Throws `OutageError`. */
  async drain(): Promise<number> {
    let [left, changedAt] = [0, performance.now()];
    await this.#loop(this.#patienceMs, async ({ backlog }, published) => {
      const held = this.#holds.aggregates;
      const sendable = await backlog.count(held);
      const now = held.length === 0 ? sendable : await backlog.count([]);
      if (published > 0 || now !== left) [left, changedAt] = [now, performance.now()];
      return sendable === 0 || performance.now() - changedAt > this.#patienceMs;
    });
    return left;
  }

  /** `run` or `drain` returns once what is under way has been acknowledged and marked. */
  stop(): void {
    this.#stop.abort();
    this.#alarm.abort();
  }

  async #loop(patienceMs: number, done: (session: Session, published: number) => Promise<boolean>): Promise<void> {
    const { counts } = this;
    const { signal } = this.#stop;
    this.#session = await this.#open();
    let outage: { failures: number; readonly since: number } | undefined;
    try {
      if (await done(this.#session, 0)) return;
      while (!signal.aborted) {
        const before = counts.published;
        try {
          this.#alarm = new AbortController();
          this.#session ??= await this.#open();
          await this.#pass(this.#session);
          outage = undefined;
          const published = counts.published - before;
          if ((await done(this.#session, published)) || signal.aborted) return;
          const gapDueIn = Math.max(0, this.#gaps.nextDue - performance.now());
          if (published === 0) await pause(Math.min(this.#pollMs, gapDueIn), this.#alarm.signal);
        } catch (failure) {
          if (failure instanceof VerifyFailure) throw failure.cause;
          // Its aggregates go to a relay that may be better off.
          await this.#close();
          if (outage === undefined || counts.published > before) outage = { failures: 0, since: performance.now() };
          counts.outages++;
          const error = failure instanceof OutageError ? failure : new OutageError("PostgreSQL", failure);
          if (performance.now() - outage.since > patienceMs) throw error;
          const retryInMs = backoffMs(++outage.failures, 100, 5000);
          this.#notify({ kind: "outage", error, retryInMs });
          await pause(retryInMs, signal);
        }
      }
    } finally {
      await this.#close();
    }
  }

  async #pass({ table, shards, backlog, mark, markOnReader }: Session): Promise<void> {
    const { counts, options } = this;
    const holds = this.#holds;
    await shards.balance();
    counts.shards = shards.owned.length;
    await this.#gaps.fixHorizons(() => backlog.newTransactionId());
    const began = performance.now();
    const resting = holds.resting(began);
    const { gaps, oldestRunning, next } = await backlog.snapshot(shards.owned, resting);
    const { waiting, passed } = this.#gaps.judge(gaps, oldestRunning, resting);
    counts.waitingAggregates = waiting.size;
    if (passed.length > 0) this.#notify({ kind: "gap", aggregateIds: passed });
    if (next) {
      this.#topic ??= new KafkaTopic(options.kafka, options.topic);
      const topic = this.#topic;
      const marks = { mark: this.#counting(mark), markOnReader: this.#counting(markOnReader) };
      const pass = {
        table,
        topic,
        holds,
        waiting,
        next,
        ...marks,
        verify: options.verify,
        isFirst: counts.published === 0,
      };
      const cause = await topic.refresh().then(
        () => runPass({ ...pass, signal: this.#stop.signal }),
        (error: unknown) => error,
      );
      if (cause) throw new OutageError("Kafka", cause);
    }
    holds.release(began);
    counts.heldAggregates = holds.aggregates.length;
  }

  #counting(mark: Marker): Marker {
    return async (rows) => {
      await mark(rows);
      this.counts.published += rows.length;
    };
  }

  #open(): Promise<Session> {
    const { connect, table = DEFAULT_TABLE } = this.options;
    return Session.open(connect, table, this.#leaseMs, () => this.#alarm.abort());
  }

  async #close(): Promise<void> {
    const closing = [this.#session?.close(), this.#topic?.close()];
    [this.#session, this.#topic, this.counts.shards] = [undefined, undefined, 0];
    await Promise.allSettled(closing);
  }
}
