import { readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { formatOfPath } from "../formats/index.js";
import { draftNamed } from "../formats/json-schema/keywords.js";
import { git } from "../history/git.js";
import { isListed, type Tree, WorkingTree } from "../history/tree.js";
import { JsonFile } from "../io/json-file.js";
import { InputError } from "../model/input-error.js";
import { isJsonObject } from "../model/json.js";
import { isInside } from "../model/paths.js";

const FOREIGN_FOLDER =
  /^(vendor(ed)?|third[_-]?party|external|deps|venv|site-packages|bower_components|google(apis)?|dist|build|target|out|obj|bin|coverage|gen|generated|tests?|__\w+__|test[_-]?data|e2e|(outbox-)?fixtures|examples?|samples?|mocks?|openapi|swagger)$/i;
const FOREIGN_FILE = /(^|[/._-])(openapi|swagger|test|example|sample)(\.schema)?\.json$/i;
const TOOL_FILE = /(^|[/._-])([tj]s)?(config(uration)?|settings|options|values)(\.schema)?\.json$/i;
const SCHEMA_FOLDER = /^(schemas?|protos?|protobuf|avro|idl|events)$/i;

function isAmongSchemas(path: string): boolean {
  return path.split("/").some((name) => SCHEMA_FOLDER.test(name));
}

/** Whether its path says that a file is test data, a tool's or another project's. An event can be called `settings`. */
export function isForeign(path: string): boolean {
  const inForeignFolder = path.split("/").some((name) => FOREIGN_FOLDER.test(name));
  return inForeignFolder || FOREIGN_FILE.test(path) || (TOOL_FILE.test(path) && !isAmongSchemas(path));
}

function walk(root: string, folder: string): string[] {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = posix.join(folder, entry.name);
    if (entry.isDirectory()) return isListed(entry.name) ? walk(root, path) : [];
    return entry.isFile() ? path : [];
  });
}

/** What git tracks or would track; outside a repository, every file. */
async function repositoryFiles(root: string): Promise<string[]> {
  const listing = await git(root, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).catch(() => {});
  const files = listing?.ok && listing.output ? listing.output.split("\0").slice(0, -1) : walk(root, "");
  return files.filter((path) => path.split("/").every(isListed));
}

function isJsonSchema(tree: Tree, path: string): boolean {
  try {
    const text = tree.read(path) ?? "";
    if (!/"(\$schema|x-outbox|properties|oneOf|anyOf|allOf)"/.test(text)) return false;
    const { value } = new JsonFile(path, text);
    if (!isJsonObject(value) || (value.openapi ?? value.swagger ?? value.asyncapi) !== undefined) return false;
    if (value["x-outbox"] !== undefined || draftNamed(value.$schema) !== undefined) return true;
    if (!isAmongSchemas(path)) return value.type === "object" && isJsonObject(value.properties);
    return (value.properties ?? value.oneOf ?? value.anyOf ?? value.allOf) !== undefined;
  } catch (error) {
    // Among schemas it is a broken one, which the loader reports.
    if (error instanceof InputError) return isAmongSchemas(path);
    throw error;
  }
}

/** The folder that imports start at: the outermost that is named for schemas and holds no others, else the file's own. */
function folderOf(file: string, foreign: readonly string[]): string {
  const parts = file.split("/").slice(0, -1);
  const above = parts.map((_, index) => parts.slice(0, index + 1).join("/"));
  const fits = (folder: string): boolean =>
    SCHEMA_FOLDER.test(posix.basename(folder)) && !foreign.some((other) => isInside(folder, other));
  return above.find(fits) ?? parts.join("/");
}

/** The fewest folders that hold the repository's own schemas. */
export async function discoverSchemas(root: string): Promise<string[]> {
  const tree = new WorkingTree(root);
  const [own, foreign]: [string[], string[]] = [[], []];
  for (const path of await repositoryFiles(root)) {
    const format = formatOfPath(path);
    if (!format || tree.target(path) === undefined || (format === "json-schema" && !isJsonSchema(tree, path))) continue;
    (isForeign(path) ? foreign : own).push(path);
  }
  const folders = [...new Set(own.map((file) => folderOf(file, foreign)))].sort();
  return folders.filter((folder) => !folders.some((outer) => outer !== folder && isInside(outer, folder)));
}
