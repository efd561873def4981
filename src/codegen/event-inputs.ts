import { isVerifiedFile, ledgerFiles, RETIRED_FILE, versionIn } from "../history/ledger.js";
import { type Knowledge, loadEvents, type SchemaRecord, type WorkingEvent } from "../history/schemas.js";
import { WorkingTree } from "../history/tree.js";
import { asReleased } from "../history/unchanged.js";
import { type Consumer, consumedEvent } from "../model/consumer.js";
import { digest } from "../model/hash.js";
import { nameOf } from "../model/paths.js";
import { remembered } from "../model/remembered.js";
import { eventSettings, type Project } from "../model/settings.js";
import type { Role } from "./event-module.js";
import type { EventEntry } from "./manifest.js";
import type { OutputFolder } from "./output-folder.js";
import type { SchemaIds } from "./selection.js";
import type { ModuleFormat } from "./source-file.js";

export interface Plan {
  readonly project: Project;
  readonly folder: OutputFolder;
  readonly role: Role | undefined;
  readonly module: ModuleFormat;
  readonly consumer: Consumer | undefined;
  /** Working schemas are left out. */
  readonly released: boolean;
  readonly ids: SchemaIds;
  /** Tells this build of the tool from any other. */
  readonly build: string;
}

// Most events have the same terms, and ledger files of the same names.
const shortDigest = remembered((text: string) => digest(text).slice(0, 12), 1000);

/** What each event's code is made from. */
export class EventInputs {
  readonly tree: WorkingTree;
  readonly ledger: ReadonlyMap<string, readonly string[]>;
  /** Version files that `working` found to be as `verified.json` has them. */
  readonly vouched = new Set<string>();

  constructor(
    readonly plan: Plan,
    readonly before: ReadonlyMap<string, EventEntry>,
  ) {
    this.tree = new WorkingTree(plan.project.root);
    this.ledger = ledgerFiles(this.tree, plan.project.settings);
  }

  /** The events that have a version in the ledger. */
  released(): string[] {
    return [...this.ledger].filter(([, files]) => files.some(versionIn)).map(([event]) => event);
  }

  isRetired(event: string): boolean {
    return this.ledger.get(event)?.some((path) => path.endsWith(`/${RETIRED_FILE}`)) ?? false;
  }

  /** Of all that decides an event's files, but for its working schema and its name. It starts with `terms`. */
  hash(event: string): string {
    const files = this.ledger.get(event)?.filter((path) => !isVerifiedFile(path)) ?? [];
    return `${this.terms(event)}${shortDigest(files.map(nameOf).join())}${this.tree.hashAll(files)}`;
  }

  /** The part of `hash` that takes no file to know. */
  terms(event: string): string {
    const { project, build, role, module, released, ids, consumer } = this.plan;
    const { assignVersions } = eventSettings(project.settings, event);
    const own = [assignVersions, ids.get(event), consumer && consumedEvent(consumer, event)];
    return shortDigest(`${build} ${role} ${module} ${released} ${JSON.stringify(own)}`);
  }

  /**
   * The events that the schemas define. One has no contract if it is `intact` and its schema did not change, or if its
   * newest released version is that very schema.
   */
  async working(
    intact: ReadonlyMap<string, EventEntry>,
    meanwhile?: Knowledge["meanwhile"],
  ): Promise<Map<string, WorkingEvent>> {
    if (this.plan.released) return new Map();
    const known = new Map<string, SchemaRecord>();
    const wanted = new Set<string>();
    for (const event of new Set([...this.before.keys(), ...this.ledger.keys()])) {
      const released = intact.has(event) ? undefined : asReleased(this.tree, this.ledger.get(event) ?? []);
      if (released) this.vouched.add(released.file);
      const record = released?.schema ?? this.before.get(event)?.schema;
      if (record) known.set(event, record);
      if (!intact.has(event) && !released) wanted.add(event);
    }
    return loadEvents(this.tree, this.plan.project.settings, {
      known,
      wanted,
      established: new Set(this.ledger.keys()),
      meanwhile,
    });
  }
}
