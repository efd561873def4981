import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { posix } from "node:path";
import { JsonFile, type JsonPath } from "../../io/json-file.js";
import { addTo } from "../../model/groups.js";
import { InputError } from "../../model/input-error.js";
import { canonicalJson, isJsonObject, type Json, type JsonObject } from "../../model/json.js";
import { percentDecoded } from "../../model/words.js";
import type { SchemaFiles } from "../format.js";
import { type Draft, draftNamed } from "./keywords.js";

/** A parsed file, or a ledger's document, which has no positions. */
export interface Source {
  readonly file: string;
  readonly value: Json;
  readonly locate?: JsonFile["locate"];
}

/** A value in a source, and the resource whose base its references are resolved against. */
export interface Place {
  readonly value: Json | undefined;
  readonly resource: Resource;
  readonly parent?: Place;
  readonly key?: string | number;
}

/** A file, or a schema inside one that has an `$id`. */
export class Resource {
  readonly top: Place;
  readonly draft: Draft | undefined;
  #index: Index | undefined;

  constructor(
    readonly source: Source,
    readonly uri: string,
    at: Omit<Place, "resource">,
    readonly outer?: Resource,
  ) {
    this.top = { ...at, resource: this };
    this.draft = (isJsonObject(at.value) ? draftNamed(at.value.$schema) : undefined) ?? outer?.draft;
  }

  readonly inner = new Map<JsonObject, Resource>();

  /** Made only when something is looked up by name. */
  get index(): Index {
    this.#index ??= indexOf(this);
    return this.#index;
  }
}

interface Index {
  readonly anchors: Map<string, Place>;
  /** `$recursiveAnchor` has the name "". */
  readonly dynamicAnchors: Map<string, Place>;
  readonly embedded: Resource[];
}

const NO_HOST = "project:///";
const DATA_KEYWORDS = new Set(["enum", "const", "default", "examples", "example", "x-outbox"]);
const SCHEMA_MAPS = new Set([
  "properties",
  "patternProperties",
  "definitions",
  "$defs",
  "dependencies",
  "dependentSchemas",
]);

function idOf(value: Json | undefined, draft: Draft | undefined): string | undefined {
  if (!isJsonObject(value)) return undefined;
  const id = value.$id ?? (draft === 4 || draft === undefined ? value.id : undefined);
  return typeof id === "string" ? id : undefined;
}

function absolute(reference: string, base: string): string {
  const [address = ""] = reference.split("#");
  return URL.canParse(address, base) ? new URL(address, base).href : address;
}

export function inside(parent: Place, key: string | number): Place {
  const container = parent.value as JsonObject | null | undefined;
  const value =
    typeof container === "object" && container && Object.hasOwn(container, key) ? container[key] : undefined;
  const { resource } = parent;
  const id = idOf(value, resource.draft);
  if (!id || id.startsWith("#")) return { value, resource, parent, key };
  let inner = resource.inner.get(value as JsonObject);
  inner ??= new Resource(resource.source, absolute(id, resource.uri), { value, parent, key }, resource);
  resource.inner.set(value as JsonObject, inner);
  return inner.top;
}

export function pathOf(place: Place): JsonPath {
  const path: (string | number)[] = [];
  for (let at: Place | undefined = place; at?.key !== undefined; at = at.parent) path.push(at.key);
  return path.reverse();
}

export function errorAt(place: Place, reason: string, fix?: string): InputError {
  return new InputError(reason, { ...place.resource.source.locate?.(pathOf(place)), fix });
}

function indexOf(resource: Resource): Index {
  const index: Index = { anchors: new Map(), dynamicAnchors: new Map(), embedded: [] };
  const places: [Place, isMap: boolean][] = [[resource.top, false]];
  for (const [place, isMap] of places) {
    const { value } = place;
    if (typeof value !== "object" || value === null) continue;
    if (place.resource !== resource) {
      index.embedded.push(place.resource, ...place.resource.index.embedded);
      continue;
    }
    if (isJsonObject(value) && !isMap) {
      for (const name of [value.$anchor, value.$dynamicAnchor, idOf(value, resource.draft)?.split("#")[1]]) {
        if (typeof name === "string" && !index.anchors.has(name)) index.anchors.set(name, place);
      }
      if (typeof value.$dynamicAnchor === "string") index.dynamicAnchors.set(value.$dynamicAnchor, place);
      if (value.$recursiveAnchor === true && place === resource.top) index.dynamicAnchors.set("", place);
    }
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      if (isMap || !DATA_KEYWORDS.has(`${key}`)) places.push([inside(place, key), !isMap && SCHEMA_MAPS.has(`${key}`)]);
    }
  }
  return index;
}

export function resourceOf(source: Source): Resource {
  const { value, file } = source;
  const location = NO_HOST + file.split("/").map(encodeURIComponent).join("/");
  const id = idOf(value, isJsonObject(value) ? draftNamed(value.$schema) : undefined);
  return new Resource(source, id ? absolute(id, location) : location, { value });
}

function follow(resource: Resource, fragment: string): Place | undefined {
  if (fragment === "" || fragment === "/") return resource.top;
  if (!fragment.startsWith("/")) return resource.index.anchors.get(percentDecoded(fragment));
  let place = resource.top;
  for (const step of fragment.slice(1).split("/")) {
    const key = percentDecoded(step).replaceAll("~1", "/").replaceAll("~0", "~");
    place = inside(place, Array.isArray(place.value) ? Number(key) : key);
  }
  return place.value === undefined ? undefined : place;
}

/** Where ajv keeps its copy of a meta-schema, which a schema may refer to without having it. */
function metaSchemaFile(uri: string): string | undefined {
  const [, early, late, part] =
    /^https?:\/\/json-schema\.org\/(?:draft-(0[467])\/schema|draft\/(2019-09|2020-12)\/(schema|meta\/[a-z-]+))$/.exec(
      uri,
    ) ?? [];
  if (early) return `${early === "04" ? "ajv-draft-04" : "ajv"}/dist/refs/json-schema-draft-${early}.json`;
  return late && `ajv/dist/refs/json-schema-${late}/${part}.json`;
}

/** Finds what references point at, among the given files alone. */
export class Resources {
  readonly #opened = new Map<string, Resource | undefined>();
  #byId: Map<string, Resource[]> | undefined;

  constructor(readonly files?: SchemaFiles) {}

  open(path: string): Resource | undefined {
    if (!this.#opened.has(path)) {
      const text = /^(\.\.(\/|$)|\/|\.?$)/.test(path) ? undefined : this.files?.read(path);
      this.#opened.set(path, text === undefined ? undefined : parse(path, text));
    }
    return this.#opened.get(path);
  }

  /** The target of the reference written at `at`. */
  resolve(at: Place): Place {
    const reference = String(at.value);
    const [address = "", ...fragments] = reference.split("#");
    for (const resource of this.#candidates(address, at)) {
      const target = resource && follow(resource, fragments.join("#"));
      if (target) return target;
    }
    const fix = /^https?:/.test(address)
      ? "Nothing is fetched from the network: copy that schema into the project, keeping its `$id`."
      : "Refer to a schema in the project by its `$id`, or by its path from this file.";
    throw errorAt(at, `the reference ${JSON.stringify(reference)} does not resolve.`, fix);
  }

  *#candidates(address: string, at: Place): Generator<Resource | undefined> {
    const from = at.resource;
    let file = from;
    while (file.outer) file = file.outer;
    // Generators give every subschema an `$id`, and still mean `#/definitions/…` from the top of the file.
    if (address === "") return yield* [from, file];

    const uri = absolute(address, from.uri);
    const paths = this.#paths(address, from);
    const beside = paths[0] === undefined ? undefined : this.open(paths[0]);
    if (beside?.uri === uri) yield beside;
    yield [file, ...file.index.embedded].find((resource) => resource.uri === uri);
    const named = this.#withId(uri);
    if (named.length === 1) yield named[0];
    for (const path of paths) yield this.open(path) ?? this.open(`${path}.json`);
    if (new Set(named.map(({ top }) => canonicalJson(top.value))).size > 1) {
      const where = named.map(({ source }) => source.file).join(", ");
      throw errorAt(
        at,
        `different schemas have the id ${JSON.stringify(address)}: ${where}.`,
        "Give each its own `$id`.",
      );
    }
    yield named[0];
    yield this.#metaSchema(uri);
  }

  /** The files that an address may mean, likeliest first. */
  #paths(address: string, from: Resource): string[] {
    const folder = posix.dirname(from.source.file);
    const path = percentDecoded(address.replace(/^file:(\/\/)?/, ""));
    const iglu = /^iglu:(.+)/.exec(path)?.[1];
    if (iglu) return (this.files?.paths ?? []).filter((file) => `/${file}`.endsWith(`/${iglu}`));
    if (URL.canParse(path)) {
      const [target, base] = [new URL(path), new URL(from.uri, NO_HOST)];
      if (target.host === "" || target.host !== base.host) return [];
      return [posix.join(folder, percentDecoded(posix.relative(posix.dirname(base.pathname), target.pathname)))];
    }
    const folders = [...(path.startsWith("/") ? [] : [folder]), ...(this.files?.folders ?? []), ""];
    return folders.map((start) => posix.join(start || ".", path));
  }

  #withId(uri: string): Resource[] {
    if (!this.#byId) {
      this.#byId = new Map();
      for (const path of this.files?.paths ?? []) {
        const file = /\.json$|(^|\/)[^.]+$/i.test(path) ? this.#openIfJson(path) : undefined;
        for (const resource of file ? [file, ...file.index.embedded] : []) {
          addTo(this.#byId, resource.uri, resource);
        }
      }
    }
    return this.#byId.get(uri) ?? [];
  }

  /** A file that does not parse is reported when it is loaded or referred to, not while another is looked for. */
  #openIfJson(path: string): Resource | undefined {
    try {
      return this.open(path);
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
  }

  #metaSchema(uri: string): Resource | undefined {
    const name = metaSchemaFile(uri);
    if (name && !this.#opened.has(uri)) {
      try {
        const value = JSON.parse(readFileSync(createRequire(import.meta.url).resolve(name), "utf8"));
        this.#opened.set(uri, resourceOf({ file: "", value }));
      } catch {
        return undefined;
      }
    }
    return name ? this.#opened.get(uri) : undefined;
  }
}

function parse(path: string, text: string): Resource {
  const json = new JsonFile(path, text);
  return resourceOf({ file: path, value: json.value, locate: (keys) => json.locate(keys) });
}
