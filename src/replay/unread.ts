import type { EventAnnotations } from "../model/annotations.js";
import { isNull } from "../model/shape.js";
import { currencySite } from "./currency.js";
import type { Site } from "./site.js";

/** Types that are used in many places multiply into more sites than are worth visiting. */
const MAX_SITES = 5000;
const NONE: ReadonlySet<string> = new Set();

/**
 * The names of the fields whose text no check of a judge reads, wherever they stand, so that a scan need only find it
 * valid. In doubt, a field is read.
 */
export function unreadFields(root: Site, { invariants = [] }: EventAnnotations): ReadonlySet<string> {
  if (invariants.some((expression) => root.shape.kind !== "record" || /\bthis\b/.test(expression))) return NONE;
  const names = new Set<string>();
  const read = new Set<string>();
  const sites = new Set([root]);
  /** Anything in these may be read. */
  const exposed = new Set<Site>();
  const expose = (name: string, site: Site): void => {
    read.add(name);
    exposed.add(site);
  };

  for (const [name, site] of root.fields)
    if (invariants.some((expression) => expression.includes(name))) expose(name, site);
  for (const site of sites) {
    if (sites.size > MAX_SITES) return NONE;
    for (const name of site.fields.keys()) (site.isBox ? read : names).add(name);
    for (const below of [...site.fields.values(), ...site.inner]) sites.add(below);
    const name = site.field?.name ?? "";
    if (site.isNumber || site.meaning.zone !== undefined) read.add(name);
    // The branch is told by the values in it.
    if (site.shape.kind === "union" && site.inner.filter(({ shape }) => !isNull(shape)).length > 1) expose(name, site);
    const currency = site.isNumber ? currencySite(site) : undefined;
    if (currency) expose(currency.field?.name ?? "", currency);
  }
  for (const site of exposed) {
    if (site.shape.kind === "unknown") return NONE;
    for (const [name, field] of site.fields) expose(name, field);
    for (const inner of site.inner) exposed.add(inner);
  }
  return new Set([...names].filter((name) => !read.has(name)));
}
