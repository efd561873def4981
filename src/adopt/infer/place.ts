import { addTo } from "../../model/groups.js";
import { countNumber, noTraits, TRAITS, textTrait } from "./traits.js";
import { isDataKey } from "./vocabulary.js";

const MAX_DEPTH = 32;
const MAX_FIELDS = 1000;
const MAX_SYMBOLS = 64;
/** A field that is missing this often is optional, whenever that was. */
const MAX_WATCHED_ABSENCES = 10_000;
const SYMBOL = /^[A-Za-z][A-Za-z_.-]{0,38}\d{0,2}(?:[A-Za-z_.-]{1,20})?$/;

/** The row that is being observed. */
export interface Sighting {
  /** When it occurred, or else its position. */
  at: number;
  aggregateId: string | undefined;
  /** How many more nested fields its event may have. */
  room: number;
}

class Period {
  from = Infinity;
  to = -Infinity;

  cover(from: number, to: number): void {
    if (from < this.from) this.from = from;
    if (to > this.to) this.to = to;
  }
}

/** A summary of every value that was seen at one path. Its size does not depend on how many there were. */
export class Place {
  count = 0;
  readonly traits = noTraits();
  /** The texts that could be an enum's values, while they are few. */
  symbols: Map<string, number> | undefined = new Map();
  readonly fields = new Map<string, Place>();
  /** The values under keys that are data. */
  rest: Place | undefined;
  items: Place | undefined;
  readonly present = new Period();
  readonly absent = new Period();
  readonly #watched = new Set<Place>();
  /** Its parent's count of objects when it was last seen. */
  #lastSeenIn = 0;

  constructor(readonly depth = 0) {}

  /** Nothing below this depth is looked at. */
  get isOpaque(): boolean {
    return this.depth >= MAX_DEPTH;
  }

  observe(value: unknown, row: Sighting): void {
    const { traits } = this;
    if (typeof value === "string") {
      this.#observeText(value);
      if (value === row.aggregateId) traits.key++;
    } else if (typeof value === "number" || typeof value === "bigint") {
      countNumber(traits, value);
      if (row.aggregateId !== undefined && String(value) === row.aggregateId) traits.key++;
    } else if (typeof value === "boolean") traits.boolean++;
    else if (value === null || value === undefined) traits.null++;
    else if (Array.isArray(value)) this.#observeList(value, row);
    else this.#observeObject(value as Record<string, unknown>, row);
    this.count++;
    this.present.cover(row.at, row.at);
  }

  /** One summary of several, such as the values under all keys of a map. */
  static merged(places: readonly Place[]): Place {
    const all = new Place(places[0]?.depth);
    const fields = new Map<string, Place[]>();
    for (const place of places) {
      all.count += place.count;
      for (const trait of TRAITS) all.traits[trait] += place.traits[trait];
      if (!place.symbols) all.symbols = undefined;
      for (const [symbol, count] of place.symbols ?? [])
        all.symbols?.set(symbol, (all.symbols.get(symbol) ?? 0) + count);
      for (const [name, field] of place.fields) addTo(fields, name, field);
    }
    for (const [name, same] of fields) all.fields.set(name, Place.merged(same));
    for (const part of ["rest", "items"] as const) {
      const parts = places.flatMap((place) => place[part] ?? []);
      if (parts.length > 0) all[part] = Place.merged(parts);
    }
    return all;
  }

  #observeText(text: string): void {
    const trait = textTrait(text);
    this.traits.string++;
    if (trait) this.traits[trait]++;
    const { symbols } = this;
    const count = symbols?.get(text);
    if (count !== undefined) symbols?.set(text, count + 1);
    else if (symbols?.size === MAX_SYMBOLS) this.symbols = undefined;
    else if (symbols && (trait === undefined || trait === "currency") && SYMBOL.test(text)) symbols.set(text, 1);
  }

  #observeList(items: readonly unknown[], row: Sighting): void {
    this.traits.array++;
    if (this.isOpaque || items.length === 0) return;
    this.items ??= new Place(this.depth + 1);
    for (const item of items) this.items.observe(item, row);
  }

  #observeObject(object: Record<string, unknown>, row: Sighting): void {
    const ordinal = ++this.traits.object;
    if (this.isOpaque) return;
    let named = 0;
    for (const key of Object.keys(object)) {
      const place = this.fields.get(key) ?? this.#placeFor(key, row);
      place.observe(object[key], row);
      place.#lastSeenIn = ordinal;
      if (place !== this.rest) named++;
    }
    if (named === this.fields.size) return;
    for (const field of this.#watched) {
      if (field.#lastSeenIn === ordinal) continue;
      field.absent.cover(row.at, row.at);
      if (ordinal - field.count > MAX_WATCHED_ABSENCES) this.#watched.delete(field);
    }
  }

  #placeFor(key: string, row: Sighting): Place {
    if (this.fields.size >= MAX_FIELDS || (this.depth > 0 && row.room <= 0) || isDataKey(key)) {
      this.rest ??= new Place(this.depth + 1);
      return this.rest;
    }
    const field = new Place(this.depth + 1);
    field.absent.cover(this.present.from, this.present.to);
    this.fields.set(key, field);
    this.#watched.add(field);
    row.room--;
    return field;
  }
}
