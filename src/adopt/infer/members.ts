import { isCurrency } from "../../runtime/currencies.js";
import { isPlainName } from "../../runtime/json-read.js";
import { Place } from "./place.js";
import { isRare, MISSING_SHARE } from "./rarity.js";
import { valueTypes } from "./traits.js";
import { isMapName } from "./vocabulary.js";

/** So many rows in a row are a producer's version, and no accident. */
const ERA = 10;
const MANY_KEYS = 4;

/** An object's keys, parted into the names that code chose and the keys that are data. */
export interface Members {
  readonly fields: ReadonlyMap<string, Place>;
  /** The values under all other keys, unless those are rare. */
  readonly rest?: Place;
}

function isMap({ fields, rest, traits: { object: objects } }: Place, name: string): boolean {
  const keys = [...fields.keys()];
  const counts = [...fields.values()].map(({ count }) => count);
  const most = Math.max(...counts);
  const named = counts.reduce((sum, count) => sum + count, 0);
  const stems = new Set(keys.map((key) => key.replace(/\d+/g, "")));
  const types = new Set([...fields.values()].map(({ traits }) => valueTypes.find((type) => traits[type] > 0)));
  types.delete(undefined);
  const interchangeable = types.size === 1 && !isRare(objects - most, objects);
  return (
    isMapName(name) ||
    keys.every((key) => isCurrency(key) || /^[A-Z]{2}$|^[a-z]{2}[-_][A-Z]{2}$/.test(key)) ||
    (stems.size === 1 && keys.length > 2) ||
    (interchangeable && (keys.length >= MANY_KEYS || most === 1 || (rest?.count ?? 0) >= named))
  );
}

export function membersOf(place: Place, name: string): Members {
  const { object: objects } = place.traits;
  const isRoot = place.depth === 0;
  const map = !isRoot && isMap(place, name);
  // An unusual name, such as `sha256` or `Order No`, has to recur to be believed.
  const isField = (key: string, { count }: Place): boolean =>
    !map &&
    (isPlainName(key) || (/^[\p{L}\d_]+$/u.test(key) ? count > 1 || objects === 1 : isRoot && count > objects / 2));
  const fields = new Map([...place.fields].filter(([key, field]) => isField(key, field)));
  const others = [...place.fields].flatMap(([key, field]) => (fields.has(key) ? [] : field)).concat(place.rest ?? []);
  const rest = others.length > 0 ? Place.merged(others) : undefined;
  return { fields, rest: rest && (fields.size === 0 || !isRare(rest.count, objects)) ? rest : undefined };
}

/** A field is optional if it is often missing, or only before it was added, or only since it was dropped. */
export function isRequired({ count, present, absent }: Place, objects: number): boolean {
  const missing = objects - count;
  const isEra = missing >= ERA && (absent.to <= present.from || absent.from >= present.to);
  return isRare(missing, objects, MISSING_SHARE) && !isEra;
}
