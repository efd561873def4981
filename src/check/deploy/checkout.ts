import { readHistory, requireIntact } from "../../history/events.js";
import { ledgerFiles, RETIRED_FILE, storedReleases } from "../../history/ledger.js";
import { PULLED_FILE, parsePulled } from "../../history/pulled.js";
import { WorkingTree } from "../../history/tree.js";
import { loadChangedEvents } from "../../history/unchanged.js";
import { unwrittenUpcasters } from "../../history/upcasters.js";
import type { Version } from "../../model/contract.js";
import type { Finding } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import { eventSettings, type Project } from "../../model/settings.js";
import { type EventVersions, versionNumbers } from "./landscape.js";

/** A project's ledger as a deploy needs it: the numbers of versions, and a schema only where one is asked for. */
export class Checkout {
  readonly tree: WorkingTree;
  readonly ledger: ReadonlyMap<string, readonly string[]>;
  /** The events that `versionsOf` saw a break in. No other has upcasters. */
  readonly #broken = new Set<string>();

  constructor(private readonly project: Project) {
    this.tree = new WorkingTree(project.root);
    this.ledger = ledgerFiles(this.tree, project.settings);
  }

  /** Those of the `events` that have a release which stands. */
  versionsOf(events: Iterable<string>): Map<string, EventVersions> {
    const found = new Map<string, EventVersions>();
    for (const event of [...events].sort()) {
      const releases = storedReleases(this.tree, event, this.ledger.get(event) ?? []);
      requireIntact(releases);
      if (releases.some(({ kind }) => kind === "breaking")) this.#broken.add(event);
      const versions = versionNumbers(releases);
      const { consumersComplete = false } = eventSettings(this.project.settings, event);
      const retired = this.ledger.get(event)?.some((file) => file.endsWith(`/${RETIRED_FILE}`));
      if (versions.some(({ withdrawn }) => !withdrawn)) found.set(event, { versions, consumersComplete, retired });
    }
    return found;
  }

  /** Whether `pull` copied the event's ledger, which only an outbox-schema server has. */
  isFromServer(event: string): boolean {
    const marker = this.#pulledFile(event);
    return marker !== undefined && !parsePulled(marker, this.tree.read(marker) ?? "").built;
  }

  #pulledFile(event: string): string | undefined {
    return this.ledger.get(event)?.find((file) => file.endsWith(`/${PULLED_FILE}`));
  }

  async contractsOf(events: Iterable<string>): Promise<Map<string, readonly Version[]>> {
    const found = new Map<string, readonly Version[]>();
    for (const event of events) {
      const sources = { files: this.ledger.get(event), working: undefined };
      found.set(event, (await readHistory(this.tree, this.project.settings, event, sources))?.versions ?? []);
    }
    return found;
  }

  /** What is left to fill in, in the upcasters that these versions read through. Throws `InputError` if one is missing. */
  async unwrittenUpcasters(versions: ReadonlyMap<string, number>): Promise<Finding[]> {
    const converting = [...versions.keys()].filter((event) => this.#broken.has(event));
    return [...(await this.contractsOf(converting))].flatMap(([event, known]) => {
      const needed = known.filter(({ version, rollback }) => (rollback?.to ?? version) <= (versions.get(event) ?? 0));
      return unwrittenUpcasters(event, needed, this.tree);
    });
  }

  /** The version that the producer writes of each event. Throws `InputError` if a schema is not released. */
  async written(events: ReadonlyMap<string, EventVersions>): Promise<(readonly [string, number])[]> {
    const { tree, ledger } = this;
    const { settings } = this.project;
    const isOwn = (event: string): boolean => this.#pulledFile(event) === undefined;
    for (const [event, { contract: working }] of await loadChangedEvents(tree, settings, ledger)) {
      if (!working) continue;
      if (!(await readHistory(tree, settings, event, { files: ledger.get(event), working }))?.released)
        throw new InputError(`the schema of ${event} is not released.`, { fix: "Run `outbox-schema release` first." });
    }
    return [...events].flatMap(([event, { versions }]) => {
      const latest = versions.findLast(({ withdrawn }) => !withdrawn);
      return latest && isOwn(event) ? [[event, latest.version] as const] : [];
    });
  }
}
