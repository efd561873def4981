import { existsSync } from "node:fs";
import { dirname, join, posix, relative, resolve, sep } from "node:path";
import { parseStored } from "../io/stored-file.js";
import { InputError } from "../model/input-error.js";
import { isInside } from "../model/paths.js";
import { defaultSettings, type Project, type Settings } from "../model/settings.js";
import { percentDecoded } from "../model/words.js";
import { settingsFile } from "./file-schemas.js";
import { type Tree, WorkingTree } from "./tree.js";

export const SETTINGS_FILE = "outbox-schema.json";

export function openProject(directory = process.cwd()): Project {
  if (!existsSync(directory)) throw new InputError(`there is no folder ${resolve(directory)}.`);
  const tree = new WorkingTree(directory);
  const above = isProject(tree.root) ? undefined : projectAbove(tree.root);
  if (above !== undefined && isKeptBy(above, tree.root))
    throw new InputError(`this folder is part of the project in ${above}.`, { fix: runThere(tree.root, above) });
  return { root: tree.root, settings: readSettings(tree) };
}

function isProject(folder: string): boolean {
  return [SETTINGS_FILE, contractsPath(defaultSettings, "events")].some((path) => existsSync(join(folder, path)));
}

function projectAbove(folder: string): string | undefined {
  const parent = dirname(folder);
  return parent === folder ? undefined : isProject(parent) ? parent : projectAbove(parent);
}

/** Whether `folder` is in one of the project's own. In any other, a second project may begin. */
function isKeptBy(root: string, folder: string): boolean {
  let settings = defaultSettings;
  try {
    settings = readSettings(new WorkingTree(root));
  } catch (error) {
    // Its faults are for a run in that project to report.
    if (!(error instanceof InputError)) throw error;
  }
  const { schemas, fixtures, contracts, generated } = settings;
  const path = relative(root, folder).replaceAll(sep, "/");
  const hasOwnSchemas = defaultSettings.schemas.some((own) => existsSync(join(folder, own)));
  return (
    !hasOwnSchemas && [...schemas, fixtures, contracts, generated].some((own) => own !== "" && isInside(own, path))
  );
}

function runThere(from: string, root: string): string {
  return `Run this in the project's folder: \`cd ${relative(from, root)}\`.`;
}

/** What to do about a folder with no events: go to the project above it, if there is one. */
export function noEventsFix({ root }: Project, otherwise: string): string {
  const above = isProject(root) ? undefined : projectAbove(root);
  return above === undefined ? otherwise : runThere(root, above);
}

/** With forward slashes and no trailing one; the project's root is "". */
export function cleanFolder(folder: string): string {
  return posix.normalize(`${folder.replaceAll("\\", "/")}/`).replace(/^\.\/$|\/$/, "");
}

export function readSettings(tree: Tree): Settings {
  const text = tree.read(SETTINGS_FILE);
  if (text === undefined) return defaultSettings;
  const { $schema, formatVersion, ...written } = parseStored(settingsFile, SETTINGS_FILE, text);
  const { schemas, fixtures, contracts, generated, ...rest } = { ...defaultSettings, ...written };
  return {
    ...rest,
    schemas: [schemas].flat().map(cleanFolder),
    fixtures: cleanFolder(fixtures),
    contracts: cleanFolder(contracts),
    generated: cleanFolder(generated),
  };
}

/** A path below the project's `contracts` folder. */
export function contractsPath({ contracts }: Settings, ...parts: string[]): string {
  return posix.join(contracts, ...parts);
}

/** A name as one file name that is safe on every system. `decodeURIComponent` gives it back. */
export function fileNameOf(name: string): string {
  const escaped = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(name).replace(
    /^\.|\.$|\*|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)|node_modules$)./gi,
    escaped,
  );
}

export const nameOfFile = percentDecoded;

/** The project with the settings that a command line gives. */
export function overriding({ root, settings }: Project, given: Partial<Settings>): Project {
  return {
    root,
    settings: { ...settings, ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)) },
  };
}
