import { InputError } from "../../model/input-error.js";
import type { SchemaBody, SchemaEntry, SubjectVersion } from "../protocol.js";
import type { RegistryClient } from "./confluent.js";
import { type Contents, contentsOf } from "./contents.js";
import { RegistryError } from "./http.js";
import type { OutboxApi } from "./outbox-api.js";
import { splitSubject } from "./subjects.js";

/** What messages call it. */
export function labelOf({ subject, version }: SchemaEntry): string {
  return `version ${version} of ${subject}`;
}

/** A registry as one run sees it: nothing is fetched or compiled twice. */
export class RegistryReader {
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor(
    readonly client: RegistryClient,
    private readonly subjects: readonly string[],
    private readonly outbox?: OutboxApi,
  ) {}

  /** The subjects by their base, each family in the order of its breaks. */
  families(): Promise<Map<string, string[]>> {
    return this.#once(["families"], async () => {
      // Under a context's URL, Confluent lists names with the context before them, and takes them without it.
      const inContext = /\/contexts\/[^/]+$/.test(this.client.url);
      const subjects = this.subjects.map((name) => (inContext ? name.replace(/^:\.[^:]*:/, "") : name));
      const families = new Map<string, string[]>();
      for (const subject of subjects.sort((a, b) => splitSubject(a).minReader - splitSubject(b).minReader)) {
        const { base } = splitSubject(subject);
        families.get(base)?.push(subject) ?? families.set(base, [subject]);
      }
      return families;
    });
  }

  /** The live versions, oldest first. */
  entries(subject: string): Promise<SchemaEntry[]> {
    return this.#once(["entries", subject], async () => {
      const entries = (await (this.outbox ?? this.client).entries(subject)) ?? [];
      return entries.map((entry) => ({ ...entry, subject }));
    });
  }

  /** The error is why the schema does not load. */
  contents(entry: SchemaBody & Pick<SchemaEntry, "id">): Promise<Contents | InputError> {
    return this.#once(["contents", entry.id], () =>
      contentsOf(entry, (reference) => this.referred(reference)).catch((error) => {
        if (error instanceof InputError && !(error instanceof RegistryError && error.status !== 404)) return error;
        throw error;
      }),
    );
  }

  referred({ subject, version }: SubjectVersion): Promise<SchemaEntry> {
    return this.#once(["referred", subject, version], () => this.client.entry(subject, version, { deleted: true }));
  }

  level(subject: string): Promise<string | undefined> {
    return this.#once(["level", subject], () => this.client.level(subject));
  }

  /**
   * Whether versions with different names are different events. Under any level but NONE the registry took each as
   * the successor of the last, so they are one event that was renamed.
   */
  mixesEvents(subject: string): Promise<boolean> {
    return this.#once(["mixes", subject], async () => {
      const names = new Set<string>();
      for (const entry of await this.entries(subject)) {
        const contents = await this.contents(entry);
        for (const { name } of contents instanceof InputError ? [] : contents.events) if (name) names.add(name);
      }
      return names.size > 1 && (await this.level(subject)) === "NONE";
    });
  }

  #once<T>(key: readonly unknown[], make: () => Promise<T>): Promise<T> {
    const text = JSON.stringify(key);
    if (!this.#answers.has(text)) this.#answers.set(text, make());
    return this.#answers.get(text) as Promise<T>;
  }
}
