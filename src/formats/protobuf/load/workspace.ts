import { posix } from "node:path";
import { InputError } from "../../../model/input-error.js";
import { isJsonObject, type Json } from "../../../model/json.js";
import { isInside } from "../../../model/paths.js";
import type { SchemaFiles } from "../../format.js";

interface Module {
  readonly path: string;
  readonly includes: readonly string[];
  readonly excludes: readonly string[];
}

/** What the project's `buf.yaml` and `buf.work.yaml` files say about where imports start and what is left out. */
export interface Workspace {
  readonly modules: readonly Module[];
  readonly configFiles: readonly string[];
}

export function joinPath(folder: string, path: string): string {
  return posix.join(folder, path).replace(/^\.\/?$|(?<=.)\/$/, "");
}

/** The folders that hold `path`, nearest first, down to "". */
export function foldersAbove(path: string): string[] {
  const parts = path.split("/");
  return parts.map((_, index) => parts.slice(0, parts.length - 1 - index).join("/"));
}

export function isExcluded({ modules }: Workspace, path: string): boolean {
  const holds = (folder: string): boolean => isInside(folder, path);
  const leavesOut = ({ includes, excludes }: Module): boolean =>
    excludes.some(holds) || (includes.length > 0 && !includes.some(holds));
  const owners = modules.filter((module) => holds(module.path));
  return owners.length > 0 && owners.every(leavesOut);
}

export async function readWorkspace(files: SchemaFiles): Promise<Workspace> {
  const folders = new Set([
    ...files.folders.flatMap((folder) => [folder, ...foldersAbove(folder)]),
    ...files.paths.filter((path) => /(^|\/)buf(\.work)?\.yaml$/.test(path)).map((path) => joinPath(path, "..")),
  ]);
  const modules: Module[] = [];
  const configFiles: string[] = [];
  const members = new Set<string>();
  const read = async (folder: string, name: string): Promise<Json | undefined> => {
    const file = joinPath(folder, name);
    const text = files.read(file);
    if (text === undefined) return undefined;
    configFiles.push(file);
    return parseYaml(file, text);
  };
  for (const folder of folders) {
    for (const member of pathsAt(await read(folder, "buf.work.yaml"), "directories", folder)) {
      folders.add(member);
      members.add(member);
    }
    const config = await read(folder, "buf.yaml");
    if (config !== undefined) modules.push(...modulesOf(config, folder));
  }
  for (const path of members) {
    if (!configFiles.includes(joinPath(path, "buf.yaml"))) modules.push({ path, includes: [], excludes: [] });
  }
  return { modules, configFiles };
}

function modulesOf(config: Json, folder: string): Module[] {
  const listed = valueAt(config, "modules");
  if (Array.isArray(listed) && listed.length > 0) {
    return listed.map((module: Json) => ({
      path: joinPath(folder, String(valueAt(module, "path") ?? "")),
      includes: pathsAt(module, "includes", folder),
      excludes: pathsAt(module, "excludes", folder),
    }));
  }
  const build = valueAt(config, "build");
  const roots = pathsAt(build, "roots", folder);
  const excludes = pathsAt(build, "excludes", folder);
  return (roots.length > 0 ? roots : [folder]).map((path) => ({ path, includes: [], excludes }));
}

function valueAt(object: Json | undefined, key: string): Json | undefined {
  return isJsonObject(object) ? object[key] : undefined;
}

function pathsAt(object: Json | undefined, key: string, folder: string): string[] {
  const paths = valueAt(object, key);
  return Array.isArray(paths) ? paths.map((path) => joinPath(folder, String(path))) : [];
}

async function parseYaml(file: string, text: string): Promise<Json> {
  const { parse, YAMLError } = await import("yaml");
  try {
    return parse(text, { logLevel: "error" }) as Json;
  } catch (cause) {
    const line = cause instanceof YAMLError ? cause.linePos?.[0].line : undefined;
    const reason = (cause as Error).message.replace(/ at line \d.*/s, "");
    throw new InputError(`not valid YAML: ${reason}.`, { file, line, cause });
  }
}
