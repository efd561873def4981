import { html } from "./html.js";
import type { CatalogSource } from "./source.js";

export type { CatalogEvent, CatalogSource } from "./source.js";

export interface CatalogPage {
  /** The `Content-Type`. */
  readonly type: string;
  readonly body: string;
}

/** The file at `path`, which is relative to the catalog's top ("" is the index). Undefined if there is none. */
export async function catalogPage(source: CatalogSource, path: string): Promise<CatalogPage | undefined> {
  if (path !== "" && path !== "index.html") return undefined;
  const page = html`<!doctype html><title>Events</title><ul>${source.events.map((event) => html`<li>${event}</li>`)}</ul>`;
  return { type: "text/html; charset=utf-8", body: page.markup };
}
