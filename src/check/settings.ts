import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { distance } from "fastest-levenshtein";
import { parseConsumer } from "../history/consumers.js";
import { type Ledger, nextVersion } from "../history/ledger.js";
import { contractsPath, readSettings, SETTINGS_FILE } from "../history/project.js";
import { historyRules } from "../history/rules.js";
import { consumedEvent } from "../model/consumer.js";
import { type Finding, finding } from "../model/finding.js";
import { InputError } from "../model/input-error.js";
import { canonicalJson } from "../model/json.js";
import { defaultSettings, eventSettings, type Project, type Settings } from "../model/settings.js";
import { didYouMean, nearest } from "../model/suggest.js";
import type { Workspace } from "./workspace.js";

function unmatched(event: string | undefined, message: string, fix?: string): Finding {
  return finding(historyRules.settingUnused, {
    event,
    message,
    fix,
    change: message,
    location: { file: SETTINGS_FILE, line: 1 },
  });
}

export function straySettings(settings: Settings, events: ReadonlySet<string>): Finding[] {
  return Object.keys(settings.events)
    .filter((event) => !events.has(event))
    .map((event) => unmatched(event, `The settings name an event that does not exist.${didYouMean(event, events)}`));
}

/** A misspelt folder would leave its events or rows unchecked. The default one is absent where all events are pulled. */
export function strayFolders({ root, settings }: Project): Finding[] {
  const missing = (key: string, folder: string): string => `\`${key}\` names "${folder}", and there is no such folder.`;
  const messages = settings.schemas
    .filter((folder) => !defaultSettings.schemas.includes(folder) && !existsSync(join(root, folder)))
    .map((folder) => missing("schemas", folder));
  // Until the first capture there need be no folder of fixtures, so only its likeness to another tells a slip.
  const meant = settings.fixtures !== defaultSettings.fixtures && folderLike(root, settings.fixtures);
  if (meant) messages.push(`${missing("fixtures", settings.fixtures)} Did you mean "${meant}"?`);
  return messages.map((message) => unmatched(undefined, message));
}

/** Many a folder has JSON files, so those are no sign of one that holds rows. */
const DUMP = /\.(?:jsonl|ndjson|csv|tsv)(?:\.gz)?$/i;

/** A folder whose path is one letter from this one, which does not exist, or near it and with rows in it. */
function folderLike(root: string, folder: string): string | undefined {
  const steps = folder.split("/");
  const at = steps.findIndex((_, last) => !existsSync(join(root, ...steps.slice(0, last + 1))));
  if (at < 0) return undefined;
  const step = steps[at] ?? "";
  const pathWith = (name: string): string => steps.with(at, name).join("/");
  const isLike = (name: string): boolean => {
    const path = join(root, pathWith(name));
    if (!nearest(step, [name]) || !statSync(path, { throwIfNoEntry: false })?.isDirectory()) return false;
    return distance(step.toLowerCase(), name.toLowerCase()) <= 1 || readdirSync(path).some((file) => DUMP.test(file));
  };
  const siblings = readdirSync(join(root, ...steps.slice(0, at)), { withFileTypes: true });
  const name = nearest(
    step,
    siblings.flatMap((entry) => (entry.isDirectory() && isLike(entry.name) ? entry.name : [])),
  );
  return name && pathWith(name);
}

/** The settings that decide what passes, each by its path. */
function termsOf({ mode, objects, failOn, fixtures, rules, consumerSources, events }: Settings): Map<string, string> {
  const terms: [string, unknown][] = [
    ...Object.entries({ mode, objects, failOn, fixtures }),
    // Their addresses may hold passwords.
    ["the number of consumerSources", consumerSources.length],
    ...Object.entries(rules).map(([id, severity]): [string, unknown] => [`rules.${id}`, severity]),
    ...Object.entries(events).flatMap(([event, { topic, ...own }]) =>
      Object.entries(own).map(([key, value]): [string, unknown] => [`events.${event}.${key}`, value]),
    ),
  ];
  return new Map(terms.map(([path, value]) => [path, canonicalJson(value)]));
}

/** The events and fields that a consumer's file listed, and no longer does. */
function droppedReads(file: string, was: string, is: string): string[] {
  try {
    const [before, after] = [parseConsumer(file, was), parseConsumer(file, is)];
    return Object.entries(before.events).flatMap(([event, { fields }]) => {
      const kept = consumedEvent(after, event);
      if (!kept) return event;
      if (!kept.fields) return [];
      return (
        fields?.filter((path) => !kept.fields?.includes(path)).map((path) => `${event}.${path}`) ??
        `the rest of ${event}`
      );
    });
  } catch (error) {
    // It is no consumer's file, or this change mends it.
    if (error instanceof InputError) return [];
    throw error;
  }
}

/** Under `--against`: how the change moves the terms that it is judged by. */
export function changedTerms({ base, tree, project }: Workspace): Finding[] {
  if (!base) return [];
  const note = (file: string, message: string): Finding =>
    finding(historyRules.termsChanged, { message, change: `${file} ${message}`, location: { file, line: 1 } });
  const loosened = base.changedIn(contractsPath(project.settings, "consumers")).flatMap((file) => {
    const [was, is] = [base.read(file), tree.read(file)];
    if (is === undefined) return note(file, `${base.ref} has this consumer, and nothing protects it here.`);
    const dropped = was === undefined ? [] : droppedReads(file, was, is);
    return dropped.length > 0 ? note(file, `In ${base.ref} this consumer also reads ${dropped.join(", ")}.`) : [];
  });
  if (!base.differs(SETTINGS_FILE)) return loosened;
  // As the file has them, with no flag laid over it.
  const own = readSettings(tree);
  const [before, after] = [termsOf(base.settingsOr(own)), termsOf(own)];
  const lines = [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .map(
      (path) => `${path} is ${before.get(path) ?? "not set"} in ${base.ref}, and ${after.get(path) ?? "not set"} here.`,
    );
  return lines.length > 0 ? [note(SETTINGS_FILE, lines.join("\n")), ...loosened] : loosened;
}

export async function eventSettingFindings(settings: Settings, ledger: Ledger): Promise<Finding[]> {
  const { oldestReader = 1, assignVersions = [] } = eventSettings(settings, ledger.event);
  const next = nextVersion(ledger);
  const messages: string[] = [];
  for (const { when, version } of assignVersions) {
    const problem = (await import("../emit/cel.js")).assignmentProblem(when);
    if (problem) messages.push(`\`assignVersions\` has \`${when}\`: ${problem}`);
    if (version > next) messages.push(`\`assignVersions\` names v${version}, which is not released.`);
  }
  const findings = messages.map((message) => unmatched(ledger.event, message));
  if (oldestReader <= Math.max(next - 1, 1)) return findings;
  const fix = oldestReader === next ? `If this change is to be v${next}, run \`outbox-schema release\`.` : undefined;
  return [unmatched(ledger.event, `\`oldestReader\` is ${oldestReader}, which is not released.`, fix), ...findings];
}
