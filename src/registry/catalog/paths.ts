import { fileNameOf } from "../../history/project.js";
import { digest } from "../../model/hash.js";

export const EVENTS_PER_PAGE = 200;
export const CONSUMERS_PATH = "consumers.html";
export const SEARCH_PATH = "search.js";

/** A name as one step of a path that needs no escaping, in a URL or on any file system. */
export function slugOf(name: string): string {
  if (/^\w[\w.-]{0,99}$/.test(name) && fileNameOf(name) === name) return name;
  return `${name.replace(/\W+/g, "-").slice(0, 60)}~${digest(name).slice(0, 10)}`;
}

export function listPath(page: number): string {
  return page === 1 ? "index.html" : `index-${page}.html`;
}

export function eventPath(event: string): string {
  return `events/${slugOf(event)}/index.html`;
}

export function versionPath(event: string, version: number): string {
  return `events/${slugOf(event)}/v${version}.html`;
}

export function consumerPath(name: string): string {
  return `consumers/${slugOf(name)}/index.html`;
}

/** The way to the top from an event's or a consumer's page. */
export const UP = "../../";

export function fieldAnchor(path: string): string {
  return `field-${path}`;
}
