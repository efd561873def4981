import { addTo } from "../../model/groups.js";
import { InputError } from "../../model/input-error.js";
import { contextOf, type SchemaBody, type SchemaEntry, type SubjectVersion } from "../protocol.js";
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

  /** The subjects by their base, each family in the order of its breaks. */
  readonly families = new Map<string, string[]>();

  constructor(
    readonly client: RegistryClient,
    subjects: readonly string[],
    private readonly outbox?: OutboxApi,
  ) {
    const split = subjects.map((subject) => ({ subject, ...splitSubject(subject) }));
    for (const { subject, base } of split.sort((a, b) => a.minReader - b.minReader))
      addTo(this.families, base, subject);
  }

  /** The live versions, oldest first. */
  entries(subject: string): Promise<SchemaEntry[]> {
    return this.#once(["entries", subject], async () => {
      const entries = (await (this.outbox ?? this.client).entries(subject)) ?? [];
      return entries.map((entry) => this.#under(subject, entry));
    });
  }

  /** The error is why the schema does not load. */
  contents(
    entry: SchemaBody & Pick<SchemaEntry, "id"> & { readonly subject?: string },
  ): Promise<Contents | InputError> {
    return this.#once(["contents", contextOf(entry.subject ?? ""), entry.id], () =>
      contentsOf(entry, (reference) => this.referred(reference)).catch((error) => {
        if (error instanceof InputError && !(error instanceof RegistryError && error.status !== 404)) return error;
        throw error;
      }),
    );
  }

  referred({ subject, version }: SubjectVersion): Promise<SchemaEntry> {
    return this.#once(["referred", subject, version], async () =>
      this.#under(subject, await this.client.entry(subject, version, { deleted: true })),
    );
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

  /** With Confluent, a reference that names no context is in that of its schema. */
  #under(subject: string, entry: SchemaEntry): SchemaEntry {
    const context = this.outbox ? "" : contextOf(subject);
    const references = entry.references?.map((one) =>
      contextOf(one.subject) ? one : { ...one, subject: context + one.subject },
    );
    return { ...entry, subject, references };
  }

  #once<T>(key: readonly unknown[], make: () => Promise<T>): Promise<T> {
    const text = JSON.stringify(key);
    if (!this.#answers.has(text)) this.#answers.set(text, make());
    return this.#answers.get(text) as Promise<T>;
  }
}
