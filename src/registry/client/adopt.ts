import { latestRelease, readLedger } from "../../history/ledger.js";
import { formatRegistryIds, registryIdsPath } from "../../history/registry-ids.js";
import { registryRules as rules } from "../../history/registry-rules.js";
import type { Finding } from "../../model/finding.js";
import type { EventSettings, Settings } from "../../model/settings.js";
import { buildLedger, type Taken } from "./build-ledger.js";
import { connect } from "./connect.js";
import { copyLedger } from "./copy-ledger.js";
import { type FileText, sortedIds } from "./ids.js";
import { type Source, sourcesOf } from "./select.js";
import { recordName, splitSubject } from "./subjects.js";
import { type Working, workingSchemas } from "./working-schemas.js";

export interface Adoption {
  /** Paths are relative to the project. */
  readonly files: FileText[];
  readonly events: number;
  readonly findings: Finding[];
  /** For the settings' `events`. */
  readonly eventSettings: Record<string, EventSettings>;
}

interface Adopted extends Taken {
  readonly event: string;
  /** Absent for an event that is retired. */
  readonly working?: Working;
  readonly settings: EventSettings;
}

/** A producer's project, made from a registry: the schemas, their ledgers and their ids. It writes nothing. */
export async function adoptRegistry(url: string, settings: Settings, subjects?: readonly string[]): Promise<Adoption> {
  const registry = await connect(url);
  const { sources, findings } = await sourcesOf(registry, settings, { subjects });
  const adopted: Adopted[] = [];
  for (const source of sources) adopted.push(await adopt(source, settings));
  const ids = sortedIds(new Map(adopted.map(({ event, ids: own }) => [event, own])));
  const schemas = await workingSchemas(
    registry,
    settings,
    adopted.flatMap(({ working }) => working ?? []),
  );
  const isRoutine = ({ rule, severity }: Finding): boolean => rule === rules.pulled.id && severity === "note";
  return {
    files: [
      ...schemas,
      ...adopted.flatMap(({ files }) => files),
      [registryIdsPath(settings), formatRegistryIds({ [registry.url]: ids })],
    ],
    events: adopted.length,
    findings: [...findings, ...adopted.flatMap((one) => one.findings.filter((found) => !isRoutine(found)))],
    eventSettings: Object.fromEntries(
      adopted.filter((one) => Object.keys(one.settings).length > 0).map((one) => [one.event, one.settings]),
    ),
  };
}

async function adopt(source: Source, settings: Settings): Promise<Adopted> {
  const { event } = source;
  const empty = await readLedger({ read: () => undefined }, settings, event);
  if ("served" in source) {
    const { consumersComplete, assignVersions, registrations } = source.served;
    const { ledger = empty, ...taken } = await copyLedger(settings, empty, new Map(), source.served);
    const latest = ledger.retired === undefined ? latestRelease(ledger) : undefined;
    const { base } = splitSubject(registrations.at(-1)?.subject ?? "");
    const working = latest && { contract: latest.contract };
    const own = {
      ...topicIn(base, working),
      ...(consumersComplete && { consumersComplete }),
      ...(assignVersions?.length && { assignVersions }),
    };
    return { ...taken, event, working, settings: own };
  }
  const taken = await buildLedger(empty, source, {}, settings.objects);
  const working = source.versions.at(-1);
  // Its id would frame a message as another type of the same file; `publish` gets it one of its own.
  if (!working?.frames) delete taken.ids[source.versions.length];
  return { ...taken, event, working, settings: topicIn(source.base, working) };
}

function topicIn(base: string, working: Working | undefined): EventSettings {
  const record = working && (recordName(working.contract) ?? working.contract.event);
  const ending = ["-value", `-${record}`].find((one) => base.endsWith(one) && base !== one);
  return ending === undefined ? {} : { topic: base.slice(0, -ending.length) };
}
