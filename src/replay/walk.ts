import { isJsonObject } from "../model/json.js";
import { isNull } from "../model/shape.js";
import type { Site } from "./site.js";

export type Values = Readonly<Record<string, unknown>>;

/** Is given a decoded value that is not null, and the record whose field holds it. */
export type Visit = (value: unknown, record: Values) => void;

const ignore: Visit = () => {};

/**
 * A function that takes each scalar, enum or untyped value in a decoded event to the visitor of its site.
 * `visitorFor` is asked once a site, and sites that it has no visitor for cost nothing afterwards.
 */
export function compileWalk(root: Site, visitorFor: (leaf: Site) => Visit | undefined): (value: unknown) => void {
  const compiled = new Map<Site, Visit>();

  const visitOf = (site: Site): Visit => {
    const known = compiled.get(site);
    if (known) return known;
    const isLeaf = ["scalar", "enum", "unknown"].includes(site.shape.kind);
    let built: Visit | undefined;
    const visit: Visit = isLeaf
      ? (visitorFor(site) ?? ignore)
      : (value, record) => {
          built ??= container(site);
          built(value, record);
        };
    compiled.set(site, visit);
    return visit;
  };

  const container = (site: Site): Visit => {
    if (site.shape.kind === "union") return union(site);
    if (site.shape.kind === "list") {
      const items = site.inner.map(visitOf);
      return (list, record) => {
        if (!Array.isArray(list)) return;
        for (let index = 0; index < list.length; index++)
          if (list[index] != null) (items[Math.min(index, items.length - 1)] as Visit)(list[index], record);
      };
    }
    const wanted = [...site.fields].filter(([, field]) => visitOf(field) !== ignore);
    const names = wanted.map(([name]) => name);
    const visits = wanted.map(([, field]) => visitOf(field));
    const rest = site.inner[0] ? visitOf(site.inner[0]) : ignore;
    const { isWrapper } = site;
    return (value, outer) => {
      const record = value as Values;
      for (let index = 0; index < names.length; index++) {
        const held = record[names[index] as string];
        if (held != null && typeof held !== "function") (visits[index] as Visit)(held, isWrapper ? outer : record);
      }
      if (rest === ignore || !isJsonObject(record)) return;
      for (const [key, held] of Object.entries(record)) if (held != null && !site.fields.has(key)) rest(held, outer);
    };
  };

  const union = (site: Site): Visit => {
    const [only, another] = site.inner.filter(({ shape }) => !isNull(shape));
    if (only && only !== site && !another && !("tags" in site.shape && site.shape.tags)) return visitOf(only);
    return (value, record) => {
      const [branch, held] = site.branch(value) ?? [];
      if (branch && branch !== site && held != null) visitOf(branch)(held, record);
    };
  };

  const visit = visitOf(root);
  return (value) => {
    if (value != null) visit(value, {});
  };
}

export interface Leaf {
  readonly site: Site;
  readonly value: unknown;
  readonly record: Values;
}

/** A function that lists an event's values, for work that is not done on every row. */
export function compileLeaves(root: Site): (value: unknown) => Leaf[] {
  let leaves: Leaf[] = [];
  const walk = compileWalk(root, (site) => (value, record) => void leaves.push({ site, value, record }));
  return (value) => {
    leaves = [];
    walk(value);
    return leaves;
  };
}
