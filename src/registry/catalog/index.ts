import { readFileSync } from "node:fs";
import { packageFile } from "../../io/package.js";
import { consumerPage, consumersPage } from "./consumer-pages.js";
import { eventPage } from "./event-page.js";
import type { Html } from "./html.js";
import { listPage, listPages } from "./list-page.js";
import { CONSUMERS_PATH, consumerPath, eventPath, listPath, SEARCH_PATH, slugOf, versionPath } from "./paths.js";
import { searchIndex } from "./search-index.js";
import type { CatalogSource } from "./source.js";
import { versionPage } from "./version-page.js";

export type { CatalogEvent, CatalogSource } from "./source.js";

export interface CatalogPage {
  /** The `Content-Type`. */
  readonly type: string;
  readonly body: string;
}

const SCRIPT = "text/javascript; charset=utf-8";
const ASSETS = new Map([
  ["catalog.css", "text/css; charset=utf-8"],
  ["catalog.js", SCRIPT],
  ["icon.svg", "image/svg+xml"],
]);

const slugTables = new WeakMap<CatalogSource, ReadonlyMap<string, string>>();

function eventAt(source: CatalogSource, slug: string): string | undefined {
  const table = slugTables.get(source) ?? new Map(source.events.map((event) => [slugOf(event), event]));
  slugTables.set(source, table);
  return table.get(slug);
}

async function htmlAt(source: CatalogSource, path: string): Promise<Html | undefined> {
  const [folder, slug = ""] = path.split("/");
  const event = folder === "events" ? eventAt(source, slug) : undefined;
  if (event !== undefined) {
    const history = await source.history(event);
    if (path === eventPath(event)) return eventPage(history, source.consumers);
    const version = history.versions.find((one) => path === versionPath(event, one.version));
    return version && versionPage(source, history, version);
  }
  if (path === CONSUMERS_PATH) return consumersPage(source);
  const consumer = source.consumers.find(({ name }) => path === consumerPath(name));
  if (consumer) return consumerPage(source, consumer);
  const page = listPages(source).find((number) => path === listPath(number));
  return page === undefined ? undefined : listPage(source, page);
}

/** The file at `path`, which is relative to the catalog's top ("" is the index). Undefined if there is none. */
export async function catalogPage(source: CatalogSource, path: string): Promise<CatalogPage | undefined> {
  const type = ASSETS.get(path);
  if (type) return { type, body: readFileSync(packageFile(`assets/catalog/${path}`), "utf8") };
  if (path === SEARCH_PATH) return { type: SCRIPT, body: await searchIndex(source) };
  const page = await htmlAt(source, path.replace(/(?<=^|\/)$/, "index.html"));
  return page && { type: "text/html; charset=utf-8", body: page.markup };
}

/** Every path that has a file. */
export async function catalogPaths(source: CatalogSource): Promise<string[]> {
  const paths = [...ASSETS.keys(), SEARCH_PATH, CONSUMERS_PATH, ...listPages(source).map(listPath)];
  for (const event of source.events) {
    const { versions } = await source.history(event);
    paths.push(eventPath(event), ...versions.map(({ version }) => versionPath(event, version)));
  }
  return [...paths, ...source.consumers.map(({ name }) => consumerPath(name))];
}
