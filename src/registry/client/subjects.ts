import type { Contract } from "../../model/contract.js";
import { countBy } from "../../model/groups.js";
import { isJsonObject } from "../../model/json.js";
import { eventSettings, type Settings } from "../../model/settings.js";

export type Strategy = "topic" | "record" | "topic-record";

export interface NamingOptions {
  readonly strategy?: Strategy;
  /** For the events that have none in the settings. */
  readonly topic?: string;
}

/** A subject, less the ending that `subjectFor` gives a break. */
export function splitSubject(subject: string): { readonly base: string; readonly minReader: number } {
  const [, base = subject, digits = 1] = /^(.+)-v([2-9]|[1-9]\d{1,8})$/s.exec(subject) ?? [];
  return { base, minReader: Number(digits) };
}

/** What Confluent's serializers call the type: its full name or, in JSON Schema, a title that is a name. */
export function recordName({ format, document }: Contract): string | undefined {
  if (!isJsonObject(document)) return undefined;
  const [message] = Array.isArray(document.messages) ? document.messages : [];
  const { name, namespace, title } = format === "protobuf" && isJsonObject(message) ? message : document;
  if (format === "json-schema") return typeof title === "string" && /^[\w.-]+$/.test(title) ? title : undefined;
  if (typeof name !== "string") return undefined;
  return typeof namespace === "string" && namespace !== "" && !name.includes(".") ? `${namespace}.${name}` : name;
}

/** The subjects of one project's events. */
export class Naming {
  readonly #eventsByTopic: ReadonlyMap<string | undefined, number>;

  constructor(
    private readonly settings: Settings,
    readonly events: ReadonlySet<string>,
    readonly options: NamingOptions,
    /** The subjects that other projects' events are registered in. */
    private readonly taken: ReadonlySet<string> = new Set(),
  ) {
    this.#eventsByTopic = countBy(events, (event) => this.topicOf(event));
  }

  topicOf(event: string): string | undefined {
    return eventSettings(this.settings, event).topic ?? this.options.topic;
  }

  strategyOf(event: string): Strategy {
    const topic = this.topicOf(event);
    return this.options.strategy ?? (topic === undefined ? "record" : this.#isShared(event) ? "topic-record" : "topic");
  }

  /** Where `publish` puts a version, before any ending for a break. */
  baseOf(contract: Contract, strategy: Strategy): string {
    const { event } = contract;
    const record = recordName(contract) ?? event;
    const topic = this.topicOf(event);
    return { record, topic: `${topic}-value`, "topic-record": `${topic}-${record}` }[strategy];
  }

  /**
   * Each base under which anyone may have registered the event, by whatever strategy, and whether it is the event's
   * alone. A topic's subject may be about other events.
   */
  basesOf(event: string, contracts: readonly Contract[]): Map<string, boolean> {
    const topic = this.topicOf(event);
    const records = [event, ...contracts.flatMap((contract) => recordName(contract) ?? [])];
    const bases = new Map([...records, `${event}-value`].map((base) => [base, true]));
    if (topic === undefined) return bases;
    for (const record of records) bases.set(`${topic}-${record}`, true);
    return bases.set(`${topic}-value`, this.strategyOf(event) === "topic" && !this.#isShared(event));
  }

  /** An event that is not released yet is not among the `events`. */
  #isShared(event: string): boolean {
    const topic = this.topicOf(event);
    return (this.#eventsByTopic.get(topic) ?? 0) > Number(this.events.has(event)) || this.taken.has(`${topic}-value`);
  }
}
