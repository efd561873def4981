import { formatOfPath } from "../formats/index.js";
import { ledgerFiles, versionIn } from "../history/ledger.js";
import { SETTINGS_FILE } from "../history/project.js";
import { schemaFiles } from "../history/schemas.js";
import { WorkingTree } from "../history/tree.js";
import { FORMAT_VERSION } from "../io/stored-file.js";
import { InputError } from "../model/input-error.js";
import { formatJson } from "../model/json.js";
import { isInside } from "../model/paths.js";
import { defaultSettings, type Project, type Settings } from "../model/settings.js";
import { fixtureFiles, readRows } from "../rows/index.js";
import { EventNames } from "../runtime/event-names.js";
import type { NewFile } from "./create.js";

/** Where a new project keeps its files. */
export interface Layout extends Project {
  /** The settings whose defaults do not fit. Absent if the project has a settings file, which is left as it is. */
  readonly chosen?: Partial<Settings>;
}

/** A team's own schemas may lie in `contracts/events` too. */
export function hasLedger({ root, settings }: Project): boolean {
  const tree = new WorkingTree(root);
  const files = [...ledgerFiles(tree, settings).values()].flat();
  return files.some((file) => versionIn(file) !== undefined && tree.read(file)?.includes('"minReader"'));
}

function hasSchemas({ root, settings }: Project): boolean {
  return schemaFiles(new WorkingTree(root), settings).paths.some((path) => formatOfPath(path) !== undefined);
}

async function holdsEvents(cwd: string, file: string, events: EventNames): Promise<boolean> {
  try {
    for await (const { rows, unreadable } of readRows(file, { cwd }))
      if (rows.length + unreadable.length > 0)
        return rows.some(({ eventType }) => eventType !== undefined && events.named(eventType) !== undefined);
    return true;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

/** Whether the default folder for fixtures holds other things, such as a test suite's data. */
async function fixturesAreForeign(project: Project, events: EventNames): Promise<boolean> {
  for (const file of fixtureFiles(project)) if (!(await holdsEvents(project.root, file, events))) return true;
  return false;
}

/** The project's own settings if it has any. Otherwise the defaults, but for folders that are in other use. */
export async function chooseLayout(
  project: Project,
  events: Iterable<string>,
  schemas = defaultSettings.schemas,
): Promise<Layout> {
  const tree = new WorkingTree(project.root);
  if (tree.read(SETTINGS_FILE) !== undefined) return project;
  const { fixtures, contracts } = defaultSettings;
  const isOtherTools = (file: string): boolean =>
    /\.json$/i.test(file) && !/"(?:events|owner)"\s*:/.test(tree.read(file) ?? "");
  const contractsAreForeign =
    tree.list(`${contracts}/events`).length > 0 ||
    tree.list(`${contracts}/consumers`).some(isOtherTools) ||
    schemas.some((folder) => isInside(contracts, folder));
  const chosen: Partial<Settings> = {
    ...(schemas.join() !== defaultSettings.schemas.join() && { schemas }),
    ...((await fixturesAreForeign(project, new EventNames(events))) && { fixtures: `outbox-${fixtures}` }),
    ...(contractsAreForeign && { contracts: `outbox-${contracts}` }),
  };
  return { root: project.root, settings: { ...defaultSettings, ...chosen }, chosen };
}

/** The settings file, if there is anything to say in it. */
export function settingsFiles(chosen: Partial<Settings> = {}): NewFile[] {
  const written = { formatVersion: FORMAT_VERSION, ...chosen, schemas: chosen.schemas?.map((folder) => folder || ".") };
  return Object.keys(chosen).length > 0 ? [[SETTINGS_FILE, `${formatJson(written)}\n`]] : [];
}

/** For a start from rows or a registry, which would be mixed up with what is there. */
export function requireNoContracts(project: Project): void {
  if (hasLedger(project))
    throw new InputError("this project is set up already, and `init` overwrites nothing.", {
      fix: "Run `outbox-schema capture SOURCE` for more fixtures, or start in an empty folder.",
    });
  if (!hasSchemas(project)) return;
  throw new InputError("this project has schemas already, and `init` overwrites nothing.", {
    fix: "Run `outbox-schema init` to release them, and `outbox-schema capture SOURCE` for fixtures; or start in an empty folder.",
  });
}
