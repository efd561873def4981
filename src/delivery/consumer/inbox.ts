import { createHash } from "node:crypto";
import type { Pool, PoolClient } from "pg";
import { InputError } from "../../model/input-error.js";
import { requireKinds } from "../../model/options.js";
import { didYouMean } from "../../model/suggest.js";
import type { KafkaRecord } from "../../runtime/envelope.js";
import { type AnyEvent, type GeneratedEvents, type Incoming, incomingReader, restoreMessage } from "./incoming.js";
import { type ConsumerNotice, describeConsumerNotice } from "./notice.js";
import { INBOX_OPTIONS } from "./options.js";
import { type Aggregate, Store, transaction } from "./store.js";

export interface HandlerContext {
  /** In the transaction that records the event as processed. Do not commit or release it. */
  readonly client: PoolClient;
  /** The same on every try of this event by this consumer. Pass it to any other system that the handler calls. */
  readonly idempotencyKey: string;
}

export type Handler<Event> = (event: Event, context: HandlerContext) => unknown;

export interface InboxOptions<Event extends AnyEvent> {
  /** The consumer's name, in its tables and as its Kafka group. */
  readonly name: string;
  readonly pool: Pool;
  readonly events: GeneratedEvents<Event>;
  readonly handlers: { readonly [Type in Event["eventType"]]?: Handler<Extract<Event, { eventType: Type }>> };
  /** Where an aggregate that it has never seen begins. By default at version 1, which it waits for. */
  readonly startAt?: "version-1" | "first-seen" | undefined;
  /** The most events that wait. By default, 10,000. */
  readonly maxWaiting?: number | undefined;
  /** After how long, and how often, a gap is reported. By default, a minute. */
  readonly gapTimeoutMs?: number | undefined;
  /** The longest that a handler may leave its transaction idle. By default, a minute. */
  readonly idleTimeoutMs?: number | undefined;
  /** By default, each is a line on standard error. */
  readonly onNotice?: ((notice: ConsumerNotice) => void) | undefined;
}

export type Outcome = "applied" | "ignored" | "duplicate" | "stale" | "waiting" | "failed";

/** The argument of kafkajs's `eachMessage`. */
interface Delivery extends Pick<KafkaRecord, "topic" | "partition"> {
  readonly message: KafkaRecord;
}

/** Stands for all the types that have no handler. */
const IGNORED = "";

interface Step {
  readonly outcome: Outcome;
  readonly othersWait: boolean;
}

/** An event whose handler is overlooked is recorded as processed, and is lost to this consumer. */
function handlersOf<Event extends AnyEvent>({ events, handlers }: InboxOptions<Event>): Map<string, Handler<Event>> {
  const types = Object.keys(events.codecs);
  // A class has its methods on its prototype.
  const inherited = types.filter((type) => type in handlers && !(type in {}));
  const found = new Map<string, Handler<Event>>();
  for (const type of [...Object.keys(handlers), ...inherited]) {
    const handler = (handlers as Record<string, unknown>)[type];
    if (!handler && !types.includes(type)) continue;
    if (!types.includes(type)) throw new InputError(`there is no event "${type}" to handle.${didYouMean(type, types)}`);
    if (typeof handler !== "function")
      throw new InputError(`handlers.${type} must be a function. To pass over that type for good, leave it out.`);
    found.set(type, handler.bind(handlers));
  }
  if (found.size === 0) throw new InputError("handlers has no handler, so every event would be passed over for good.");
  return found;
}

/** Applies each event once and in order, whatever order and however often it is received. */
export class Inbox<Event extends AnyEvent> {
  readonly notify: (notice: ConsumerNotice) => void;
  readonly #store: Store;
  readonly #read: (record: KafkaRecord) => Incoming | undefined;
  readonly #handlers: ReadonlyMap<string, Handler<Event>>;
  /** Any missing version could be a delta that it handles, so no event may pass one. */
  readonly #everyVersion: boolean;
  #gapsReported = new Map<string, number>();

  constructor(private readonly options: InboxOptions<Event>) {
    requireKinds(options, INBOX_OPTIONS);
    const { name, events, onNotice } = options;
    this.#handlers = handlersOf(options);
    this.#everyVersion = [...this.#handlers.keys()].some((type) => events.codecs[type]?.kind === "delta");
    this.#store = new Store(name);
    this.#read = incomingReader(events);
    const print = (notice: ConsumerNotice): void => console.error(`${name}: ${describeConsumerNotice(notice)}`);
    this.notify = (notice) => {
      try {
        (onNotice ?? print)(notice);
      } catch {
        // A fault in logging must neither stop delivery nor hide the notice.
        print(notice);
      }
    };
  }

  /**
   * Once it has returned, the message's offset may be committed. If it throws, the message must come again. It goes on to
   * the events that waited for this one, and leaves them to `sweep` once `mustYield` says so.
   */
  async receive(given: KafkaRecord | Delivery, mustYield?: () => boolean): Promise<Outcome> {
    const record = "message" in given ? { topic: given.topic, partition: given.partition, ...given.message } : given;
    if (!("value" in record))
      throw new InputError("receive takes a Kafka message: { topic, partition, offset, key, value, headers }.");
    const event = this.#read(record);
    if (!event) return "ignored";
    const { outcome, othersWait } = await this.#attempt(event);
    if (othersWait && outcome !== "waiting" && outcome !== "failed") await this.#catchUp(event, mustYield);
    return outcome;
  }

  /** Applies the waiting events whose turn or next try has come, and reports gaps. Call it every second or so. */
  async sweep(mustYield?: () => boolean): Promise<void> {
    const { pool, gapTimeoutMs = 60_000 } = this.options;
    const reported = new Map<string, number>();
    for (const head of await this.#store.heads(pool)) {
      const { eventId, aggregateId, position = 0n, waitedMs } = head;
      if (this.#turnOf(head.version, head.position) !== "early") {
        if (head.ready) await this.#catchUp(head, mustYield);
        continue;
      }
      const timeouts = Math.floor(waitedMs / gapTimeoutMs);
      reported.set(eventId, timeouts);
      if (timeouts > (this.#gapsReported.get(eventId) ?? 0))
        this.notify({ kind: "gap", eventId, aggregateId, missing: position + 1n, waitedMs });
    }
    this.#gapsReported = reported;
  }

  #turnOf(version: bigint | undefined, position: bigint | undefined): "past" | "due" | "early" {
    if (version === undefined) return "due";
    if (position !== undefined && version <= position) return "past";
    if (!this.#everyVersion || (position === undefined && this.options.startAt === "first-seen")) return "due";
    return version <= (position ?? 0n) + 1n ? "due" : "early";
  }

  async #catchUp({ stream, aggregateId }: Aggregate, mustYield?: () => boolean): Promise<void> {
    while (!mustYield?.()) {
      const first = await this.#store.firstWaiting(this.options.pool, { stream, aggregateId });
      const event = first && this.#read(restoreMessage(first.message));
      if (!event) return;
      const { outcome } = await this.#attempt({ ...event, stream, aggregateId, eventId: first.eventId }, true);
      if (outcome === "waiting" || outcome === "failed") return;
    }
  }

  /** An event whose handler fails is kept in a transaction of its own. */
  async #attempt(event: Incoming, isFirstWaiting = false): Promise<Step> {
    const { eventId, aggregateId, version = 0n } = event;
    let handling = false;
    try {
      const step = await this.#transaction((client) =>
        this.#step(client, event, isFirstWaiting, () => {
          handling = true;
        }),
      );
      if (step.outcome === "stale" && this.#isMissed(event, isFirstWaiting))
        this.notify({ kind: "behind", eventId, aggregateId, version });
      return step;
    } catch (error) {
      if (!handling) throw error;
      const processed = await this.#transaction(async (client) => {
        // An aggregate that starts with this event must not start again with a later one.
        if ((await this.#store.lock(client, event)) === undefined && event.version !== undefined && this.#everyVersion)
          await this.#store.move(client, event, event.version - 1n);
        const { processed, waiting } = await this.#store.status(client, event);
        if (!processed && !waiting) await this.#keep(client, event, error);
        await this.#store.postpone(client, eventId);
        return processed;
      });
      this.notify({ kind: "failed", eventId, aggregateId, error, processed });
      return { outcome: "failed", othersWait: true };
    }
  }

  async #step(client: PoolClient, event: Incoming, isFirstWaiting: boolean, onHandling: () => void): Promise<Step> {
    const store = this.#store;
    const { eventId, eventType, version } = event;
    const position = await store.lock(client, event);
    const { processed, waiting, hasFailed, othersWait, earlierWaits } = await store.status(client, event);
    const isHandled = this.#handlers.has(eventType ?? "");
    // While it handled snapshots alone, ignored events could pass one that failed.
    const isOvertaken = waiting && isHandled && this.#turnOf(version, position) === "past";
    const types = this.#everyVersion && !isOvertaken ? undefined : await this.#typePositions(client, event, position);
    const own = this.#turnOf(version, types && isHandled ? types.get(eventType ?? "") : position);
    const turn = isOvertaken && own === "early" ? "due" : own;
    const mayHandle = eventType === undefined || this.#handlers.has(eventType);
    // Events with no version keep the order in which they came. A snapshot must not make stale one of another type that failed.
    const mayBury = !this.#everyVersion && this.#handlers.size > 1 && mayHandle && turn === "due";
    const isBehindFailed = this.#everyVersion && earlierWaits && turn === "due";
    const queued = (version === undefined || mayBury || isBehindFailed) && othersWait && !isFirstWaiting;
    if (!processed && (turn === "early" || queued)) {
      if (!waiting) await this.#keep(client, event);
      return { outcome: "waiting", othersWait };
    }
    if (waiting) await store.forget(client, eventId);
    if (processed) return { outcome: "duplicate", othersWait };
    if (turn === "past") return { outcome: "stale", othersWait };

    onHandling();
    // After a rollback, the build that mends its handler is still to come.
    if (hasFailed && !mayHandle) throw new Error(`its handler failed, and this build has none for ${eventType}`);
    const decoded = mayHandle ? this.options.events.decodeEvent(event.record) : undefined;
    const handler = decoded && this.#handlers.get(decoded.eventType);
    if (version !== undefined) {
      if (position === undefined || version > position) await store.move(client, event, version);
      if (types) await store.moveTypes(client, event, types.set(handler ? decoded.eventType : IGNORED, version));
    }
    await store.markProcessed(client, eventId);
    if (!handler) return { outcome: "ignored", othersWait };
    const identity = JSON.stringify([this.options.name, eventId]);
    await handler(decoded, {
      client,
      idempotencyKey: createHash("sha256").update(identity).digest("hex").slice(0, 32),
    });
    return { outcome: "applied", othersWait };
  }

  /**
   * Among snapshots alone, one replaces only its own type, so each has a position. An aggregate's `position` that is past
   * them all was set by a person or under other handlers, and holds for each.
   */
  async #typePositions(
    client: PoolClient,
    event: Incoming,
    position: bigint | undefined,
  ): Promise<Map<string, bigint | undefined>> {
    const types = [...this.#handlers.keys(), IGNORED];
    const stored = await this.#store.typePositions(client, event, types);
    const isCurrent =
      position === undefined || [...stored.values()].some((own) => own !== undefined && own >= position);
    return new Map(types.map((type) => [type, isCurrent && stored.has(type) ? stored.get(type) : position]));
  }

  async #keep(client: PoolClient, event: Incoming, cause?: unknown): Promise<void> {
    const { maxWaiting = 10_000 } = this.options;
    if (!(await this.#store.keep(client, event, maxWaiting)))
      throw new Error(`waiting_events has reached maxWaiting, which is ${maxWaiting}`, { cause });
  }

  /** A snapshot that waited and was replaced is no loss. One that comes late may be of an outbox that began again at 1. */
  #isMissed({ eventType = "" }: Incoming, hasWaited: boolean): boolean {
    return this.#handlers.has(eventType) && (!hasWaited || this.options.events.codecs[eventType]?.kind === "delta");
  }

  #transaction<T>(work: (client: PoolClient) => Promise<T>): Promise<T> {
    return transaction(this.options.pool, this.options.idleTimeoutMs ?? 60_000, work);
  }
}
