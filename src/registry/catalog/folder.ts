import { existsSync, lstatSync, readdirSync, readFileSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { cleanText } from "../../io/text.js";
import { writeTogether } from "../../io/write.js";
import { digest } from "../../model/hash.js";
import { InputError } from "../../model/input-error.js";
import { type CatalogSource, catalogPage, catalogPaths } from "./index.js";

/** A file ends in a hash of its path and text, so one that a person wrote, edited or copied is never taken for ours. */
function signed(path: string, body: string): string {
  const text = `${cleanText(body).trimEnd()}\n`;
  const mark = `outbox-schema catalog ${digest(`${path}\n${text}`)}`;
  return text + (/\.(css|js)$/.test(path) ? `/* ${mark} */\n` : `<!-- ${mark} -->\n`);
}

/** The text of a file that we wrote, with LF line ends. */
function ownText(folder: string, path: string): string | undefined {
  const file = join(folder, path);
  if (!lstatSync(file).isFile()) return undefined;
  const text = cleanText(readFileSync(file, "utf8"));
  return text === signed(path, text.slice(0, text.lastIndexOf("\n", text.length - 2) + 1)) ? text : undefined;
}

/** What lies where pages go. Links are listed, and not followed. */
function entriesIn(folder: string): string[] {
  const list = (path: string, depth: number): string[] =>
    readdirSync(join(folder, path), { withFileTypes: true }).flatMap((entry) => {
      const inner = path + entry.name;
      const holdsPages = entry.isDirectory() && (depth === 0 ? ["events", "consumers"].includes(inner) : depth === 1);
      return holdsPages ? list(`${inner}/`, depth + 1) : inner;
    });
  return existsSync(folder) ? list("", 0) : [];
}

/** Brings a folder up to date, wholly or not at all, and gives the number of its pages. */
export async function writeCatalog(source: CatalogSource, folder: string): Promise<number> {
  if (existsSync(folder) && !existsSync(`${folder}/.`))
    throw new InputError("this is not a folder.", { file: folder, fix: "Choose another with --out." });
  const paths = new Set(await catalogPaths(source));
  const stale = entriesIn(folder).filter(
    (path) => path.endsWith(".html") && !paths.has(path) && ownText(folder, path) !== undefined,
  );
  const changes = new Map<string, Buffer | undefined>(stale.map((path) => [path, undefined]));
  const staleNames = new Set(stale.map((path) => path.toLowerCase()));
  for (const path of paths) {
    const text = signed(path, (await catalogPage(source, path))?.body ?? "");
    // Where case is ignored, a name that changed only in case leads to its stale file.
    const isThere = exists(join(folder, path)) && !staleNames.has(path.toLowerCase());
    const present = isThere ? ownText(folder, path) : "";
    if (present === undefined)
      throw new InputError("`catalog` did not write this file, or it was edited, so it will not be overwritten.", {
        file: join(folder, path),
        fix: "Move it, or choose another folder with --out.",
      });
    if (present !== text) changes.set(path, Buffer.from(text));
  }
  writeTogether([...changes].map(([path, text]) => [join(folder, path), text]));
  for (const emptied of new Set(stale.map((path) => dirname(join(folder, path)))))
    if (readdirSync(emptied).length === 0) rmdirSync(emptied);
  return [...paths].filter((path) => path.endsWith(".html")).length;
}

/** Also true of a link that leads nowhere. */
function exists(file: string): boolean {
  return existsSync(`${dirname(file)}/.`) && lstatSync(file, { throwIfNoEntry: false }) !== undefined;
}
