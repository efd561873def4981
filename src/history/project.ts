import { existsSync } from "node:fs";
import { posix, resolve } from "node:path";
import { parseStored } from "../io/stored-file.js";
import { InputError } from "../model/input-error.js";
import { defaultSettings, type Project, type Settings } from "../model/settings.js";
import { percentDecoded } from "../model/words.js";
import { settingsFile } from "./file-schemas.js";
import { type Tree, WorkingTree } from "./tree.js";

export const SETTINGS_FILE = "outbox-schema.json";

export function openProject(directory = process.cwd()): Project {
  if (!existsSync(directory)) throw new InputError(`there is no folder ${resolve(directory)}.`);
  const tree = new WorkingTree(directory);
  return { root: tree.root, settings: readSettings(tree) };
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
