import type { Finding } from "../../model/finding.js";
import type { Level, RegistryMode } from "../protocol.js";
import type { EventLink } from "../store/documents.js";
import type { Records, VersionRow } from "../store/records.js";
import type { Candidate } from "./candidates.js";
import { Unfinished } from "./gate/pool.js";
import type { Registry } from "./registry.js";
import { directionsOf, enforcedIn, modeIn } from "./settings.js";

/** What a subject's next version is held to, beside its earlier ones. */
export interface Terms {
  readonly subject: string;
  readonly level: Level;
  readonly mode: RegistryMode;
  readonly links: readonly EventLink[];
  readonly consumersStamp?: string;
}

export async function termsOf(records: Records, subject: string): Promise<Terms> {
  const settings = await records.settings(subject);
  return {
    subject,
    level: enforcedIn(settings),
    mode: modeIn(settings),
    links: settings.own.links ?? [],
    consumersStamp: settings.global.consumersStamp,
  };
}

/**
 * The gate's errors for a schema against `versions`, given oldest first. Soft-deleted versions count, since their rows
 * are still there. A schema that was deleted and registered again counts where it first stood.
 */
export async function findingsAgainst(
  registry: Registry,
  { subject, level, links, consumersStamp }: Terms,
  candidate: Candidate,
  versions: readonly VersionRow[],
): Promise<Finding[]> {
  const { store, pool } = registry;
  const consumers = versions.length > 0 ? await registry.consumersAt(consumersStamp) : "[]";
  const contracts = versions.length > 0 ? await store.read.contracts(subject) : undefined;
  const firsts = new Map(versions.toReversed().map((row) => [row.id, row]));
  const precedents = [...firsts.values()]
    .sort((a, b) => b.version - a.version)
    .map(({ id, version, deleted }) => ({
      label: `v${version}${deleted ? " (deleted)" : ""}`,
      version: links.find((link) => link.id === id)?.version ?? version,
      contracts: contracts?.get(id),
    }));
  const name = links.at(-1)?.event ?? subject.replace(/-value$/, "");
  try {
    const mode = directionsOf(level);
    return await pool.run("judge", {
      schema: candidate.resolved,
      contracts: candidate.contracts,
      bare: candidate.bare,
      name,
      precedents,
      mode,
      consumers,
    });
  } catch (error) {
    if (!(error instanceof Unfinished)) throw error;
    return [error.finding];
  }
}
