import { eventAnnotations } from "../model/annotations.js";
import type { Contract } from "../model/contract.js";
import { once } from "../model/once.js";
import { remembered } from "../model/remembered.js";
import { allFields } from "../model/shape.js";
import { isEpoch, parseUnit } from "../model/units.js";
import { holdsCurrency } from "./currency.js";
import { anyOf, endsIn, holds, inWords } from "./names.js";
import { personalPaths } from "./personal.js";
import type { Site } from "./site.js";

const IDENTIFIER =
  /(^|[_\-. ])(ids?|uuid|key|no|number|seq|sequence|nonce|version|offset|code|hash|seed|pin|otp|(card|issuer)_bin|iin|last_?(4|four)|exp(iry|iration)?_(month|year))$|^bin$/;
const COORDINATE = anyOf(
  "lat lon lng latitude longitude latlng latlon coords? coordinates? gps geo geolocation easting northing utm wgs84 mercator",
);
const DIRECTION = anyOf("heading bearing course azimuth direction angle tilt pitch roll yaw rotation slope phase");
const AXIS = anyOf("x y");
const PLACE = anyOf(
  "locations? loc positions? pos (way)?points? places? spots? sites? origins? destinations? pickups? dropoffs? center centre home grid map",
);
const ANGLES: readonly unknown[] = ["deg", "rad"];

/** Any angle may be one, unless it is named as something else. A speed or a time is none, whatever its name. */
function isCoordinate({ path, field, meaning: { unit = "1" } }: Site): boolean {
  const name = field?.name ?? "";
  if (ANGLES.includes(unit)) return holds(COORDINATE, name) || !holds(DIRECTION, name);
  const dimension = parseUnit(unit)?.dimension ?? "";
  const isOfPlace = holds(AXIS, name) ? holds(PLACE, path) : path.endsWith("[]") && endsIn(PLACE, name);
  if (isOfPlace && dimension === parseUnit("m")?.dimension) return true;
  return holds(COORDINATE, path) && !/\bs-?\d/.test(dimension);
}

/** A number that names something and measures nothing. */
export function isIdentifier({ field, path, meaning }: Site): boolean {
  // In a record of one field, the path ends in another name than the field's that has the unit.
  const names = [field?.name ?? "", path.slice(path.lastIndexOf(".") + 1)];
  return (meaning.unit ?? "1") === "1" && names.some((name) => IDENTIFIER.test(inWords(name)));
}

export function isWithin(path: string, outer: string): boolean {
  return path.startsWith(outer) && /^($|[.[{])/.test(path.slice(outer.length));
}

/** Decides which of an event's values may be seen in a fixture or a report. */
export class Privacy {
  readonly #key: string | undefined;
  readonly #invariants: readonly (readonly string[])[];
  readonly #inInvariants: ReadonlySet<string>;
  /** Paths from which an invariant would give a sensitive value away, as `net = gross - tax` does. */
  readonly #telling: string[] = [];
  readonly #personalPaths: () => (path: string) => boolean;

  constructor(contract: Contract, root: Site, read: readonly (readonly string[])[]) {
    const invariants = read.map((paths) => paths.map((path) => numberPath(root, path)));
    this.#invariants = invariants;
    this.#key = eventAnnotations(contract).key;
    this.#inInvariants = new Set(invariants.flat());
    this.#personalPaths = once(() => {
      const names = allFields(contract.shape).map(({ field }) => field.name);
      return remembered(personalPaths(contract.event, names));
    });
    const tells = (path: string): boolean =>
      this.#telling.includes(path) || sitesAt(root, path).some((site) => site.sensitive);
    const left = new Set(invariants);
    for (let size = -1; size !== left.size; ) {
      size = left.size;
      for (const paths of left) if (paths.some(tells) && left.delete(paths)) this.#telling.push(...paths);
    }
  }

  /** Nothing at all is told of it, not even its order of magnitude. */
  isSecret(site: Site): boolean {
    return site.sensitive || (site.isNumber && this.#telling.includes(site.path));
  }

  /** Unmarked, but named as personal. It is hidden from fixtures and reports, though its scale is still watched. */
  isPersonal(site: Site): boolean {
    const { shape, path } = site;
    const isConstant = shape.kind === "enum" && shape.values.length === 1;
    const isPersonal = this.#personalPaths();
    if (isConstant || (!site.isNumber && holdsCurrency(site))) return false;
    return isPersonal(path) || (site.isNumber && this.#sharingWith(path).some(isPersonal));
  }

  #sharingWith(path: string): string[] {
    return this.#invariants.filter((paths) => paths.includes(path)).flat();
  }

  isKey({ path }: Site): boolean {
    return this.#key !== undefined && isWithin(path, this.#key);
  }

  inInvariant({ path }: Site): boolean {
    return this.#inInvariants.has(path);
  }

  /** A quantity with a unit or in an invariant. A point in time or on a map is none: it can be a birthday or a home. */
  shows(site: Site): boolean {
    if (!site.isNumber || this.isSecret(site) || this.isKey(site) || isIdentifier(site)) return false;
    const { unit } = site.meaning;
    if (this.isPersonal(site) || isCoordinate(site)) return false;
    return !isEpoch(unit) && (unit !== undefined || this.inInvariant(site));
  }
}

/** The path of the numbers that an invariant reads, which it may name by their list, their record of one field, or that field. */
function numberPath(root: Site, path: string): string {
  const sites = sitesAt(root, path);
  if (sites.length === 0) return path.replace(/\.value$/, "");
  const [item] = sites.find(({ shape }) => shape.kind === "list")?.inner ?? [];
  if (item?.isNumber) return item.path;
  const [inner] = [...sites, item].find((site) => site?.isBox)?.fields.values() ?? [];
  return inner?.path ?? path;
}

export function sitesAt(root: Site, path: string): Site[] {
  const sites = new Set([root]);
  for (const site of sites)
    for (const next of [...site.fields.values(), ...site.inner])
      if (next.path === "" || isWithin(path, next.path)) sites.add(next);
  return [...sites].filter((site) => site.path === path);
}
