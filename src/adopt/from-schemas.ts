import { statSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import { check } from "../check/check.js";
import { release } from "../check/release/release.js";
import { schemaPatterns } from "../formats/index.js";
import { cleanFolder, openProject, SETTINGS_FILE } from "../history/project.js";
import { loadEvents, type WorkingEvent } from "../history/schemas.js";
import { WorkingTree } from "../history/tree.js";
import { InputError } from "../model/input-error.js";
import { isInside } from "../model/paths.js";
import type { Project } from "../model/settings.js";
import { counted } from "../model/words.js";
import { discoverSchemas, isForeign } from "./discover.js";
import { startProject } from "./journal.js";
import { chooseLayout, hasLedger, settingsFiles } from "./layout.js";
import type { Adoption } from "./outcome.js";

function listed(folders: readonly string[]): string {
  return folders.map((folder) => `${folder || "."}/`).join(", ");
}

function insideProject(root: string, folder: string): string {
  const inner = cleanFolder(relative(root, resolve(root, folder)) || ".");
  if (inner.split("/")[0] === ".." || isAbsolute(inner)) throw new InputError(`${folder} is outside this folder.`);
  if (!statSync(resolve(root, folder), { throwIfNoEntry: false })?.isDirectory())
    throw new InputError(`there is no folder ${folder}.`, { fix: "Name the folders that hold your schemas." });
  return inner;
}

interface Found {
  readonly schemas: readonly string[];
  readonly events: Map<string, WorkingEvent>;
}

async function eventsIn({ root, settings }: Project, schemas: readonly string[]): Promise<Found> {
  return { schemas, events: await loadEvents(new WorkingTree(root), { ...settings, schemas }) };
}

async function discoverEvents(project: Project): Promise<Found> {
  const schemas = await discoverSchemas(project.root);
  const { events } = await eventsIn(project, schemas).catch((error: unknown) => {
    if (!(error instanceof InputError) || schemas.length < 2) throw error;
    throw new InputError(error.message, {
      fix: `${error.fix ?? ""} Schemas were found in ${listed(schemas)}. If not all are events: \`outbox-schema init FOLDER…\`.`.trim(),
      cause: error,
    });
  });
  const records = [...events.values()].map(({ record }) => record);
  const stray = records.map(({ file }) => file).find(isForeign);
  if (stray !== undefined)
    throw new InputError("this looks like test data or another project's schema, but shares a folder with yours.", {
      file: stray,
      fix: "Move your schemas into a folder of their own. Or, to make it an event too, run `outbox-schema init FOLDER`.",
    });
  const used = records.flatMap(({ files }) => Object.keys(files));
  return { schemas: schemas.filter((folder) => used.some((file) => isInside(folder, file))), events };
}

/** Sets a project up around the schemas in `folders`, or else those that it finds, and releases their first versions. */
export async function initFromSchemas(cwd: string, folders: readonly string[] = []): Promise<Adoption> {
  const project = openProject(cwd);
  const { root } = project;
  if (hasLedger(project))
    return { report: await check({ cwd }), remarks: ["This project is set up already; nothing was written."] };
  const configured = new WorkingTree(root).read(SETTINGS_FILE) !== undefined;
  if (configured && folders.length > 0)
    throw new InputError("this file says where the schemas are, and `init` overwrites nothing.", {
      file: SETTINGS_FILE,
      fix: 'Edit its "schemas", and run `outbox-schema init`.',
    });
  const named = configured ? project.settings.schemas : folders.map((folder) => insideProject(root, folder));
  const { schemas, events } = named.length > 0 ? await eventsIn(project, named) : await discoverEvents(project);
  if (events.size === 0)
    throw new InputError(`there are no event schemas (${schemaPatterns}) in ${listed(named) || "this folder"}.`, {
      fix: "Infer them from your outbox with `outbox-schema init --from postgres://user@host/database`, which also takes a dump, a Kafka topic or a registry's URL. If you have some, name their folder: `outbox-schema init FOLDER`.",
    });

  const { chosen, settings } = await chooseLayout(project, events.keys(), schemas);
  const files = settingsFiles(chosen);
  const found = `Found ${counted(events.size, "event")} in ${listed(schemas)}.`;
  const report = await startProject(root, files, () => release({ cwd }, events));
  const remarks = [
    found,
    ...files.map(([path]) => `Wrote ${path}.`),
    report.ok
      ? `Released version 1 into ${settings.contracts}/. Commit it, and run \`outbox-schema check\` in CI.`
      : "Nothing was released. Fix the errors, then run `outbox-schema release`.",
  ];
  return { report, remarks };
}
