import { posix } from "node:path";
import pMap from "p-map";
import { applyPolicy } from "../../check/policy.js";
import { readConsumers } from "../../history/consumers.js";
import { eventFolder, ledgerFiles, RETIRED_FILE, readLedger, versionIn } from "../../history/ledger.js";
import { contractsPath } from "../../history/project.js";
import { formatPulled, PULLED_FILE, type Pulled, parsePulled } from "../../history/pulled.js";
import { registryRules as rules } from "../../history/registry-rules.js";
import { WorkingTree } from "../../history/tree.js";
import { loadChangedEvents } from "../../history/unchanged.js";
import { finding, type Report, reportOf } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import type { Project } from "../../model/settings.js";
import { counted } from "../../model/words.js";
import { ledgerTexts } from "../ledger-texts.js";
import { buildLedger, type Taken } from "./build-ledger.js";
import { PARALLEL } from "./confluent.js";
import type { Registry } from "./connect.js";
import { copyLedger } from "./copy-ledger.js";
import { type FileText, idsFile, recordedIds, writeWithIds } from "./ids.js";
import { type Source, sourcesOf } from "./select.js";

export interface PullOptions {
  readonly events?: readonly string[];
  readonly subjects?: readonly string[];
  readonly dryRun?: boolean;
}

/** Without this file, the events that a killed pull of everything left would pass for all that are wanted. */
const UNFINISHED_TEXT = "`outbox-schema pull` was stopped. Run it again.\n";

/** Adds other projects' events to the ledger. It writes all of its files or none, and changes no version that is there. */
export async function pull(project: Project, registry: Registry, options: PullOptions = {}): Promise<Report> {
  const { root, settings } = project;
  const { events: named = [], subjects = [] } = options;
  const tree = new WorkingTree(root);
  const files = ledgerFiles(tree, settings);
  const markers = new Map<string, Pulled>();
  const released: string[] = [];
  for (const [event, paths] of files) {
    const file = paths.find((path) => path.endsWith(`/${PULLED_FILE}`));
    if (file !== undefined) markers.set(event, parsePulled(file, tree.read(file) ?? ""));
    else if (paths.some(versionIn)) released.push(event);
  }
  // One that is named and that no schema defines any more has moved to another project.
  const own = new Set([
    ...released.filter((event) => !named.includes(event)),
    ...(await loadChangedEvents(tree, settings, files)).keys(),
  ]);
  const clash = named.find((event) => own.has(event));
  if (clash !== undefined) throw new InputError(`${clash} is this project's own event, so it cannot be pulled.`);

  const read = [...markers.keys(), ...readConsumers(project).flatMap(({ events }) => Object.keys(events))];
  const isDefault = named.length + subjects.length === 0;
  const unfinished = contractsPath(settings, "pull-unfinished.txt");
  const resumes = isDefault && tree.read(unfinished) !== undefined;
  const wanted = isDefault && !resumes ? read.filter((event) => !own.has(event)) : named;
  const remembered = new Map([...markers].flatMap(([event, { built }]) => (built ? [[event, built.subject]] : [])));
  const { sources, findings } = await sourcesOf(registry, settings, { events: wanted, subjects, remembered });

  const recorded = recordedIds(project, registry.url);
  const revivals: [path: string, text: undefined][] = [];
  const take = async (source: Source): Promise<Taken> => {
    const { event } = source;
    const [paths = [], before] = [files.get(event), markers.get(event)];
    const folder = paths[0] ? posix.dirname(paths[0]) : eventFolder(settings, event);
    // It goes first: without it, versions that a killed run left would pass for the project's own.
    const marker = (content: Pulled): FileText[] => {
      const text = formatPulled(content);
      return before && formatPulled(before) === text ? [] : [[`${folder}/${PULLED_FILE}`, text]];
    };
    if (paths.some(versionIn) && "served" in source === (before?.built !== undefined))
      throw new InputError(`${event} was pulled from a registry that numbers its versions in another way.`, {
        fix: `Delete ${folder} and pull again, then correct \`version\` in the consumer files.`,
      });
    if (!("served" in source)) {
      const isSameSchema = (other: string): boolean =>
        source.versions.some(({ entry }) => Object.values(recorded.get(other) ?? {}).includes(entry.id));
      const [twin] = before
        ? []
        : ([...remembered].find(([other, base]) => base === source.base && isSameSchema(other)) ?? []);
      if (twin !== undefined)
        throw new InputError(`${source.base} was pulled as ${twin} already.`, {
          fix: `To call it ${event}, delete ${eventFolder(settings, twin)} and run this again.`,
        });
      const ledger = await readLedger(tree, settings, event, paths);
      const { minReaders, ...taken } = await buildLedger(ledger, source, recorded.get(event) ?? {}, settings.objects);
      return { ...taken, files: [...marker({ built: { subject: source.base, minReaders } }), ...taken.files] };
    }
    const copy = await copyLedger(settings, { event, folder }, ledgerTexts(tree, paths), source.served);
    const retirement = `${folder}/${RETIRED_FILE}`;
    if (!copy.conflicts && !source.served.retired && paths.includes(retirement)) revivals.push([retirement, undefined]);
    const marks = copy.conflicts ? [] : marker({ assignVersions: [...(source.served.assignVersions ?? [])] });
    // An id that the server no longer gives, as after it was rebuilt, may by now be another schema's.
    const ids = copy.conflicts ? (recorded.get(event) ?? {}) : copy.ids;
    return { findings: copy.findings, ids, files: [...marks, ...copy.files] };
  };
  const foreign = sources.filter(({ event }) => !own.has(event));
  const taken = await pMap(foreign, async (source) => [source.event, await take(source)] as const, PARALLEL);

  const deleted = [...recorded.keys()].flatMap((event) => (files.has(event) ? [] : [[event, {}] as const]));
  const ids = new Map([...deleted, ...taken.map(([event, one]) => [event, one.ids] as const)]);
  const texts = [...taken.flatMap(([, one]) => one.files), ...revivals];
  const writes = [...texts, ...idsFile(project, registry.url, ids)];
  const wrote = writes.length > 0 && !options.dryRun;
  const opening = wanted.length + subjects.length === 0 && wrote ? [[unfinished, UNFINISHED_TEXT] as const] : [];
  const closing = opening.length > 0 || resumes ? [[unfinished, undefined] as const] : [];
  if (wrote || (resumes && !options.dryRun))
    await writeWithIds(project, registry.url, ids, [...opening, ...texts, ...closing]);
  findings.push(...taken.flatMap(([, one]) => one.findings));
  const message =
    writes.length === 0
      ? "Nothing new was found."
      : `${wrote ? "Wrote" : "This dry run would write"} ${counted(writes.length, "file")}.`;
  findings.unshift(finding(rules.pulled, { message, fix: wrote ? undefined : "" }));
  return applyPolicy(project, reportOf(findings, { events: taken.length, rows: 0 }));
}
