import { get, js, local } from "../emit/code.js";
import { isJsonObject } from "../model/json.js";
import { isNull } from "../model/shape.js";
import type { Site } from "./site.js";

export type Values = Readonly<Record<string, unknown>>;

/** Is given a decoded value that is not null, and the record whose field holds it. */
export type Visit = (value: unknown, record: Values) => void;

const ignore: Visit = () => {};

/** Written out as code, since one loop shared by every record type is several times slower. */
function fieldsVisit(fields: readonly (readonly [string, Visit])[], isBox: boolean): Visit {
  if (fields.length === 0) return ignore;
  const holder = isBox ? js`outer` : js`record`;
  const steps = fields.map(
    ([name], index) => js`if ((held = ${get(js`record`, name)}) != null) ${local("visit", index)}(held, ${holder});`,
  );
  const names = fields.map((_, index) => local("visit", index).text);
  const build = new Function(...names, js`return (record, outer) => { let held;\n${steps} };`.text);
  return build(...fields.map(([, visit]) => visit));
}

function isLeaf({ shape: { kind } }: Site): boolean {
  return kind === "scalar" || kind === "enum" || kind === "unknown";
}

/** The one branch of a union that holds all its values but null, with no tag. */
function besideNull(site: Site): Site | undefined {
  if (site.shape.kind !== "union" || site.shape.tags) return undefined;
  const [only, another] = site.inner.filter(({ shape }) => !isNull(shape));
  return only === site || another ? undefined : only;
}

/**
 * A function that takes each scalar, enum or untyped value in a decoded event to the visitor of its site.
 * `visitorFor` is asked once a site, and sites that it has no visitor for cost nothing afterwards.
 */
export function compileWalk(root: Site, visitorFor: (leaf: Site) => Visit | undefined): (value: unknown) => void {
  const visit = compileVisit(root, visitorFor);
  return (value) => {
    if (value != null) visit(value, {});
  };
}

/** `compileWalk`, for a value that is not null, with no call around it. */
export function compileVisit(root: Site, visitorFor: (leaf: Site) => Visit | undefined): Visit {
  const compiled = new Map<Site, Visit>();

  const visitOf = (site: Site): Visit => {
    const known = compiled.get(site);
    if (known) return known;
    const held = besideNull(site) ?? site;
    const visit = isLeaf(held) ? (visitorFor(held) ?? ignore) : onFirstValue(site);
    compiled.set(site, visit);
    return visit;
  };

  const onFirstValue = (site: Site): Visit => {
    let built: Visit | undefined;
    return (value, record) => {
      built ??= container(site);
      built(value, record);
    };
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
    const fields = fieldsVisit(
      wanted.map(([name, field]) => [name, visitOf(field)]),
      site.isBox,
    );
    const rest = site.inner[0] ? visitOf(site.inner[0]) : ignore;
    if (rest === ignore) return fields;
    return (value, outer) => {
      fields(value, outer);
      if (!isJsonObject(value)) return;
      for (const [key, held] of Object.entries(value)) if (held != null && !site.fields.has(key)) rest(held, outer);
    };
  };

  const union = (site: Site): Visit => {
    const only = besideNull(site);
    if (only) return visitOf(only);
    return (value, record) => {
      const [branch, held] = site.branch(value) ?? [];
      if (branch && branch !== site && held != null) visitOf(branch)(held, record);
    };
  };

  const visit = visitOf(root);
  return root.shape.kind === "record" ? container(root) : visit;
}

export interface Leaf {
  readonly site: Site;
  readonly value: unknown;
  readonly record: Values;
}

/** A function that lists an event's values at the `wanted` sites, for work that is not done on every row. */
export function compileLeaves(root: Site, wanted = (_site: Site): boolean => true): (value: unknown) => Leaf[] {
  let leaves: Leaf[] = [];
  const walk = compileWalk(root, (site) =>
    wanted(site) ? (value, record) => void leaves.push({ site, value, record }) : undefined,
  );
  return (value) => {
    leaves = [];
    walk(value);
    return leaves;
  };
}
