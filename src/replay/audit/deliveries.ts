import type { Finding, Rule } from "../../model/finding.js";
import type { Row, RowOrigin } from "../../model/row.js";
import type { UnreadableRow } from "../../rows/index.js";
import type { Envelope } from "../../runtime/envelope.js";
import { Causes, type Witness } from "../causes.js";
import { quotesPayload } from "../event-ids.js";
import { fingerprint } from "./fingerprint.js";
import { Groups } from "./groups.js";
import { auditRules, rowRules } from "./rules.js";

/** What is kept of a row. */
interface Delivery extends Witness {
  readonly version?: bigint;
  readonly fingerprint: number;
  /** 0 if the row names none. */
  readonly schemaVersion: number;
  /** Its event id holds a value of the payload, which is not kept. */
  readonly isIdTelling: boolean;
  readonly topic?: string;
  readonly partition?: number;
  readonly offset?: number;
}

type Stored = [
  fingerprint: number,
  schemaVersion: number,
  source: number,
  place: number | string,
  isIdTelling: number,
  ...Partial<
    [
      eventId: string,
      aggregateId: string,
      version: string,
      occurredAt: string,
      topic: string,
      partition: number,
      offset: number,
    ]
  >,
];

/** Stands around an aggregate id until the report is made, since a pseudonym costs more than all else about a row. */
const MARK = "\0";
const aggregate = ({ aggregateId }: Witness): string => `aggregate ${MARK}${aggregateId}${MARK}`;

/** Finds loss, disorder and conflicts among rows that arrive in any order. */
export class Deliveries {
  readonly #causes = new Causes();
  readonly #byId = new Groups();
  readonly #byAggregate = new Groups();
  readonly #sources: string[] = [];

  #sawKafka = false;

  /** With `ordered`, the rows arrive in the order in which they were delivered. */
  constructor(private readonly ordered: boolean) {}

  /** The rules that such rows can set off. Only Kafka's have keys and partitions. */
  get rulesRun(): Rule[] {
    const idle: unknown[] = [rowRules.wrongKey, rowRules.splitAggregate, !this.ordered && rowRules.outOfOrder];
    return Object.values(rowRules).filter((rule) => this.#sawKafka || !idle.includes(rule));
  }

  add(row: Row): void {
    const { eventId, aggregateId, aggregateVersion, kafka, origin } = row;
    if (kafka) this.#sawKafka = true;
    // A tombstone is no event.
    if (kafka && row.payload === undefined && eventId === undefined) return;
    // Only the console consumer names no topic, and it prints keys only when asked to.
    if (kafka && aggregateId !== undefined && kafka.key !== aggregateId && (kafka.key ?? kafka.topic) !== undefined) {
      const fault = kafka.key === undefined ? "no key" : "a key that is not its aggregate id";
      this.#report(auditRules.wrongKey, row, `A message of ${aggregate(row)} has ${fault}.`, fault);
    }
    const versioned = aggregateId !== undefined && aggregateVersion !== undefined;
    if (eventId === undefined && !versioned) this.#lacks(row, "event id", "repeats");
    if (!versioned)
      this.#lacks(row, aggregateId === undefined ? "aggregate id" : "aggregate version", "gaps and order");

    if (this.#sources.at(-1) !== origin.source) this.#sources.push(origin.source);
    const place = origin.line ?? origin.position ?? "";
    const stored: Stored = [
      fingerprint(row),
      row.schemaVersion ?? 0,
      this.#sources.length - 1,
      place,
      Number(quotesPayload(eventId ?? "", row.payload)),
      eventId,
      aggregateId,
      aggregateVersion?.toString(),
      row.occurredAt,
    ];
    if (kafka) stored.push(kafka.topic, kafka.partition, Number(kafka.offset));
    const line = JSON.stringify(stored);
    if (eventId !== undefined) this.#byId.add(keyOf((row as Envelope).eventSource, eventId), line);
    if (aggregateId !== undefined) this.#byAggregate.add(keyOf(row.aggregateType ?? kafka?.topic, aggregateId), line);
  }

  unreadable({ origin, reason }: UnreadableRow): void {
    this.#report(auditRules.unreadableRow, { origin }, `It was not audited, since ${reason}.`, reason);
  }

  findings(pseudonym: (id: string) => string): Finding[] {
    for (const lines of this.#byId.repeated()) this.#checkRepeats(lines.map((line) => this.#parse(line)));
    for (const lines of this.#byAggregate.repeated()) this.#checkAggregate(lines.map((line) => this.#parse(line)));
    return this.#causes.findings().map((found) => {
      const message = found.message.replace(new RegExp(`${MARK}(.*)${MARK}`, "s"), (_, id: string) => pseudonym(id));
      return { ...found, message };
    });
  }

  close(): void {
    this.#byId.close();
    this.#byAggregate.close();
  }

  #checkRepeats(rows: readonly Delivery[]): void {
    const seen = new Set<number>();
    let named = 0;
    for (const row of rows) {
      named ||= row.schemaVersion;
      if (seen.has(row.fingerprint) && (row.schemaVersion || named) === named) this.#redelivered(row);
      else if (seen.size > 0)
        this.#report(auditRules.idConflict, row, "An event has the id of another that differs from it.");
      seen.add(row.fingerprint);
    }
  }

  #checkAggregate(rows: readonly Delivery[]): void {
    const streams = new Map<string, Delivery[]>();
    const partitions = new Map<string | undefined, number | undefined>();
    let split = false;
    for (const row of rows) {
      const { topic, partition } = row;
      const stream = streams.get(`${topic} ${partition}`) ?? [];
      streams.set(`${topic} ${partition}`, stream);
      stream.push(row);
      if (partition === undefined || split) continue;
      const home = partitions.get(topic) ?? partition;
      partitions.set(topic, home);
      split = home !== partition;
      if (split)
        this.#report(
          auditRules.splitAggregate,
          row,
          `Events of ${aggregate(row)} are on partitions ${home} and ${partition}.`,
        );
    }
    for (const stream of streams.values()) {
      if (stream.every(({ offset }) => offset !== undefined))
        this.#checkOrder(stream.toSorted((a, b) => Number(a.offset) - Number(b.offset)));
      else if (this.ordered) this.#checkOrder(stream);
    }
    this.#checkVersions(rows);
  }

  /** Only a version's first delivery counts: a relay that restarts sends older ones again. */
  #checkOrder(stream: readonly Delivery[]): void {
    const seen = new Set<bigint>();
    let latest: bigint | undefined;
    for (const row of stream) {
      const { version } = row;
      if (version === undefined || seen.has(version)) continue;
      seen.add(version);
      if (latest === undefined || version > latest) latest = version;
      else
        this.#report(
          auditRules.outOfOrder,
          row,
          `Version ${version} of ${aggregate(row)} came after version ${latest}.`,
        );
    }
  }

  /** A stream may begin at any version. */
  #checkVersions(rows: readonly Delivery[]): void {
    const sorted = rows
      .filter((row): row is Delivery & { version: bigint } => row.version !== undefined)
      .sort((a, b) => Number(a.version - b.version));
    const claims = new Set<string | number>();
    for (const [index, row] of sorted.entries()) {
      const { version, eventId } = row;
      const before = sorted[index - 1]?.version ?? version;
      const claim = eventId ?? row.fingerprint;
      if (version !== before) claims.clear();
      if (version > before + 1n)
        this.#report(auditRules.versionGap, row, `Version ${version} of ${aggregate(row)} follows version ${before}.`);
      if (claims.size > 0 && !claims.has(claim))
        this.#report(auditRules.versionConflict, row, `Two events claim version ${version} of ${aggregate(row)}.`);
      else if (claims.size > 0 && eventId === undefined) this.#redelivered(row);
      claims.add(claim);
    }
  }

  #redelivered(row: Witness): void {
    this.#report(auditRules.redelivery, row, "An event was delivered again, unchanged.");
  }

  #lacks(row: Witness, part: string, checks: string): void {
    this.#report(auditRules.unchecked, row, `A row has no ${part}, so it was not checked for ${checks}.`, part);
  }

  #report(rule: Rule, row: Witness & Partial<Delivery>, message: string, change = ""): void {
    const { aggregateId, occurredAt, payload } = row;
    const eventId = row.isIdTelling ? undefined : row.eventId;
    const { source, line, position } = row.origin;
    this.#causes.add(
      { rule, change, message },
      { eventId, aggregateId, occurredAt, payload, origin: { source, line, position } },
    );
  }

  #parse(line: string): Delivery {
    const [print, schemaVersion, index, place, isIdTelling, ...known] = JSON.parse(line) as Stored;
    const [eventId, aggregateId, version, occurredAt, topic, partition, offset] = known;
    const source = this.#sources[index] as string;
    const origin: RowOrigin = typeof place === "number" ? { source, line: place } : { source, position: place };
    // JSON has written each missing value as null.
    return {
      fingerprint: print,
      schemaVersion,
      isIdTelling: isIdTelling === 1,
      origin,
      eventId: eventId ?? undefined,
      aggregateId: aggregateId ?? undefined,
      version: version ? BigInt(version) : undefined,
      occurredAt: occurredAt ?? undefined,
      topic: topic ?? undefined,
      partition: partition ?? undefined,
      offset: offset ?? undefined,
    };
  }
}

function keyOf(scope: string | undefined, id: string): string {
  return JSON.stringify(scope === undefined ? id : [scope, id]);
}
