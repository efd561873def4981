import { type Finding, finding, type Rule, type Severity } from "../model/finding.js";
import { BoundedMap } from "../model/remembered.js";
import type { Row, RowOrigin } from "../model/row.js";
import { compareText, counted } from "../model/words.js";
import { auditRules } from "./audit/rules.js";
import { shownEventId } from "./event-ids.js";
import { causeKey, type Fault } from "./fault.js";
import { driftRules, replayRules } from "./rules.js";

const EXAMPLES = 3;
/** Event types and property names come from the data, so there can be as many as rows. */
export const MAX_CAUSES_PER_RULE = 200;
const OVERFLOW = "further causes";

export type Witness = Pick<Row, "eventId" | "aggregateId" | "occurredAt" | "origin" | "kafka" | "payload">;

export type Place = Pick<Row, "occurredAt" | "origin">;

export interface Example {
  readonly occurredAt?: string;
  readonly eventId?: string;
  readonly origin: RowOrigin;
  readonly message: string;
}

/** Plain data, which crosses threads and goes into shard reports. */
export interface Cause {
  readonly key: string;
  readonly rule: string;
  readonly event?: string;
  readonly path?: string;
  readonly change: string;
  readonly severity?: Severity;
  readonly fix?: string;
  count: number;
  first?: string;
  last?: string;
  /** The earliest rows. */
  examples: Example[];
}

const rules = new Map(
  [replayRules, driftRules, auditRules].flatMap(Object.values<Rule>).map((rule) => [rule.id, rule]),
);

/** A total order on rows that does not depend on who read them, or when. */
export function compareRows(a: Place, b: Place): number {
  return (
    compareText(a.occurredAt ?? "~", b.occurredAt ?? "~") ||
    compareText(a.origin.source, b.origin.source) ||
    (a.origin.line ?? 0) - (b.origin.line ?? 0) ||
    compareText(a.origin.position, b.origin.position)
  );
}

/** A source's own origin may work its line out only when asked, and cannot go to another thread. */
export function plainOrigin({ source, line, position }: RowOrigin): RowOrigin {
  return { source, line, position };
}

/** Groups faults by cause. The result is the same in whatever order, and in however many parts, rows arrive. */
export class Causes {
  readonly #byRule = new Map<string, Map<string, Cause>>();
  /** For a rule that has too many causes, the greatest key that is still listed by itself. */
  readonly #limits = new Map<string, string>();

  /** Most faults that come often are one object, and a key takes long to make. */
  readonly #byFault = new BoundedMap<Fault, Cause>(MAX_CAUSES_PER_RULE);

  add(fault: Fault, row: Witness): void {
    if (this.count(fault, row)) this.addExample(fault, row);
  }

  /** The first half of `add`, which tells whether the row is early enough for the second. */
  count(fault: Fault, row: Place): boolean {
    const cause = this.#causeOf(fault);
    const { occurredAt } = row;
    const latest = cause.examples[EXAMPLES - 1];
    // Rows mostly come in order of time, and comparing slices of text is slow.
    if (latest?.occurredAt !== undefined && occurredAt !== undefined && occurredAt > (cause.last as string)) {
      cause.count++;
      cause.last = occurredAt;
      return false;
    }
    widen(cause, 1, occurredAt, occurredAt);
    return !latest || (compareText(occurredAt ?? "~", latest.occurredAt ?? "~") || compareRows(row, latest)) <= 0;
  }

  addExample(fault: Fault, row: Witness): void {
    const { occurredAt } = row;
    const example = { occurredAt, eventId: shownEventId(row), origin: plainOrigin(row.origin), message: fault.message };
    // A copy, since a slice would keep the whole chunk of input alive.
    keepEarliest(this.#causeOf(fault), [structuredClone(example)]);
  }

  #causeOf(fault: Fault): Cause {
    const known = this.#byFault.get(fault);
    if (known) return known;
    const { rule, event, path, change, severity, fix } = fault;
    const key = causeKey(fault);
    const cause = this.#cause({ key, rule: rule.id, event, path, change, severity, fix, count: 0, examples: [] });
    this.#byFault.set(fault, cause);
    return cause;
  }

  merge(causes: readonly Cause[]): void {
    for (const other of causes) absorb(this.#cause({ ...other, count: 0, examples: [] }), other);
  }

  list(): Cause[] {
    const all = [...this.#byRule.values()].flatMap((causes) => [...causes.values()]);
    return all.sort((a, b) => compareText(a.key, b.key));
  }

  findings(): Finding[] {
    return this.list().map(findingOf);
  }

  /** Keeps the causes with the least keys, which every part agrees on, and pools the others. */
  #cause(fresh: Cause): Cause {
    const causes = this.#byRule.get(fresh.rule) ?? new Map<string, Cause>();
    this.#byRule.set(fresh.rule, causes);
    const known = causes.get(fresh.key);
    if (known) return known;
    const pool = `${fresh.rule}~`;
    const overflow = (): Cause =>
      this.#cause({ key: pool, rule: fresh.rule, change: OVERFLOW, count: 0, examples: [] });
    const limit = this.#limits.get(fresh.rule);
    if (fresh.key !== pool && limit !== undefined && fresh.key > limit) return overflow();
    const cause = structuredClone(fresh);
    causes.set(cause.key, cause);
    if (causes.size - Number(causes.has(pool)) <= MAX_CAUSES_PER_RULE) return cause;
    const keys = [...causes.keys()].sort();
    const evicted = causes.get(keys[MAX_CAUSES_PER_RULE] as string) as Cause;
    this.#limits.set(fresh.rule, keys[MAX_CAUSES_PER_RULE - 1] as string);
    causes.delete(evicted.key);
    this.#byFault.clear();
    absorb(overflow(), evicted);
    return evicted === cause ? overflow() : cause;
  }
}

function widen(cause: Cause, count: number, first: string | undefined, last: string | undefined): void {
  cause.count += count;
  if (first !== undefined && (cause.first === undefined || first < cause.first)) cause.first = first;
  if (last !== undefined && (cause.last === undefined || last > cause.last)) cause.last = last;
}

function keepEarliest(cause: Cause, more: readonly Example[]): void {
  const order = (a: Example, b: Example): number =>
    compareRows(a, b) || compareText(a.eventId, b.eventId) || compareText(a.message, b.message);
  cause.examples = [...cause.examples, ...more].sort(order).slice(0, EXAMPLES);
}

function absorb(cause: Cause, other: Cause): void {
  widen(cause, other.count, other.first, other.last);
  keepEarliest(cause, other.examples);
}

function findingOf({ rule, event, path, change, severity, fix, count, first, last, examples }: Cause): Finding {
  const declaration = rules.get(rule);
  const [earliest] = examples;
  if (!declaration || !earliest) throw new Error(`a cause of ${rule} is incomplete`);
  const { source, line, position } = earliest.origin;
  const place = line === undefined ? ` First at ${[source, position].filter(Boolean).join(", ")}.` : "";
  const pooled = change === OVERFLOW ? `More than ${MAX_CAUSES_PER_RULE} causes; one of the others: ` : "";
  return finding(declaration, {
    event,
    path,
    change,
    severity,
    fix,
    message: `${pooled}${earliest.message}\n${counted(count, "row")} affected.${place}`,
    location: line === undefined ? undefined : { file: source, line },
    count,
    rows: { first, last, examples: [...new Set(examples.flatMap(({ eventId }) => eventId ?? []))] },
  });
}
