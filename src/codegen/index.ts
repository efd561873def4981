import { resolve } from "node:path";
import { openProject } from "../history/project.js";
import { InputError } from "../model/input-error.js";
import { isInside } from "../model/paths.js";
import type { Project } from "../model/settings.js";
import { type BeforeEmitting, eventFiles } from "./event-files.js";
import type { Role } from "./event-module.js";
import { filesOf, formatManifest, MANIFEST_FILE, type Manifest, parseManifest } from "./manifest.js";
import { OutputFolder, packageJson } from "./output-folder.js";
import { chooseConsumer, chooseSchemaIds } from "./selection.js";
import { readRuntime, sharedModules } from "./shared-modules.js";
import type { ModuleFormat } from "./source-file.js";

export interface GenerateOptions {
  /** The project's folder; by default, the current one. */
  readonly cwd?: string;
  /** Relative to the project; by default, its `generated` setting. */
  readonly out?: string;
  /** Writes one side only. */
  readonly role?: Role;
  /** Writes the consumer's side of what this consumer's file declares. */
  readonly consumer?: string;
  /** By default, as the enclosing `package.json` says; ESM if there is none. */
  readonly module?: ModuleFormat;
  /** Whose schema ids to embed, where `publish` recorded several registries. `"none"` embeds none. */
  readonly registry?: string;
  /** Reads the ledger alone, and not the working schemas. */
  readonly released?: boolean;
  /** Writes nothing, and only reports what would change. */
  readonly check?: boolean;
}

export interface GenerateResult {
  /** The output folder. It and the other paths are relative to the project. */
  readonly out: string;
  readonly events: number;
  /** The files that were written or, with `check`, that are stale or missing. */
  readonly written: readonly string[];
  readonly removed: readonly string[];
  /** Events that were generated from a change that is not in the ledger. */
  readonly unreleased: readonly string[];
}

/** Writes typed codecs for a project's events. Throws `InputError`, with nothing written, if it cannot. */
export function generate(options: GenerateOptions = {}): Promise<GenerateResult> {
  return generateWith(options);
}

export async function generateWith(options: GenerateOptions, beforeEmitting?: BeforeEmitting): Promise<GenerateResult> {
  const project = openProject(options.cwd);
  const folder = outputFolder(project, options.out);
  if (options.consumer !== undefined && options.role === "producer")
    throw new InputError("a consumer's code has no producer side.", { fix: "Leave out --role." });
  const consumer = options.consumer === undefined ? undefined : chooseConsumer(project, options.consumer);
  const role = consumer ? "consumer" : options.role;
  const enclosing = folder.enclosingFormat();
  const module = options.module ?? enclosing ?? "esm";
  const bystander = enclosing && module !== enclosing && folder.foreignScript();
  if (bystander)
    throw new InputError(`generating ${module} here would change how Node loads this file.`, {
      file: folder.label(bystander),
      fix: "Choose a folder of its own with --out.",
    });
  const runtime = readRuntime(module);
  const manifestText = folder.read(MANIFEST_FILE)?.toString();
  const before = parseManifest(folder.label(MANIFEST_FILE), manifestText);
  const ids = chooseSchemaIds(project, options.registry);
  const released = options.released ?? false;
  const plan = { project, folder, role, module, consumer, released, ids, build: runtime.build };
  const { entries, emitted } = await eventFiles(plan, before.events, beforeEmitting);

  const shared = sharedModules(entries, { module, consumes: role !== "producer", runtime });
  if (module !== enclosing) shared.set("package.json", Buffer.from(packageJson(module)));
  const after = { events: entries, shared: [...shared.keys()].sort() };
  for (const [path, bytes] of shared) emitted.set(path, bytes);
  const changes = folder.changes(emitted, obsoletePaths(before, after));
  if (!options.check) {
    const manifest = formatManifest(after);
    const write = new Map(changes.write);
    if (manifest !== manifestText?.replaceAll("\r\n", "\n")) write.set(MANIFEST_FILE, Buffer.from(manifest));
    folder.apply({ ...changes, write });
  }
  return {
    out: folder.label(""),
    events: entries.size,
    written: [...changes.write.keys()].sort().map((path) => folder.label(path)),
    removed: changes.remove.toSorted().map((path) => folder.label(path)),
    unreleased: [...entries.keys()].filter((event) => !entries.get(event)?.released),
  };
}

function obsoletePaths(before: Manifest, after: Manifest): string[] {
  const stems = new Set(Array.from(after.events.values(), ({ stem }) => stem));
  const gone = [...before.events.values()].filter(({ stem }) => !stems.has(stem));
  // A package.json of ours that is left over would make Node load the files as the other format.
  const shared = [...new Set([...before.shared, "package.json"])].filter((path) => !after.shared.includes(path));
  return [...shared, ...gone.flatMap(filesOf)];
}

function outputFolder({ root, settings }: Project, out = settings.generated): OutputFolder {
  const folder = new OutputFolder(resolve(root, out), root);
  const place = folder.label("");
  const input = [settings.contracts, settings.fixtures].find((other) => other !== "" && isInside(other, place));
  if (input !== undefined)
    throw new InputError(`generated code cannot go in ${input}/.`, { fix: "Choose another folder with --out." });
  return folder;
}
