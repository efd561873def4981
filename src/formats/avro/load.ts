import { posix } from "node:path";
import { eventAnnotations, fieldKeys } from "../../model/annotations.js";
import type { Contract } from "../../model/contract.js";
import { InputError } from "../../model/input-error.js";
import { isJsonObject, type Json } from "../../model/json.js";
import { once } from "../../model/once.js";
import { grouped } from "../../model/words.js";
import { avroShortName } from "../../runtime/avro-types.js";
import type { Definition, SchemaFiles } from "../format.js";
import { memoryFiles } from "../memory-files.js";
import { documentOf, fingerprintOf } from "./document.js";
import { Linker, topLevel } from "./link.js";
import { ParsedFile } from "./parse.js";
import { namedReach, type Reach } from "./reach.js";
import { annotationsOf, isNamed, type NamedType, type Type } from "./schema.js";
import { described, isDeprecated, shapeOf } from "./shape.js";

const MAX_FIELDS = 100_000;

export function load(files: SchemaFiles, roots: readonly string[]): Definition[] {
  const linker = new Linker(files);
  const parsed = roots.map((path) => linker.parse(path));
  for (const file of parsed) linker.link(file);
  for (const [type, copies] of linker.copies) {
    for (const copy of copies) linker.link(linker.fileOf(copy));
    for (const copy of copies) requireSame(type, copy);
  }

  // Many projects paste a shared type into each file. It is defined once, by a file of its own if it has one.
  const chosen = new Map<string, { type: Type; file: ParsedFile; top: boolean }>();
  const wholes: Definition[] = [];
  const reach = namedReach();
  for (const file of parsed) {
    const tops = new Set<Type>(topLevel(file));
    const { root } = file;
    const isList = root.kind === "union" && tops.size > 0 && root.branches.every((branch) => tops.has(branch));
    if (isList)
      wholes.push(Object.assign(definition(file.source.file, root, file.source.file, true, reach), { whole: true }));
    if (!isList && !tops.has(root)) chosen.set(file.source.file, { type: root, file, top: true });
    for (const type of file.declared.values()) {
      const top = type === root || (isList && tops.has(type));
      const rival = chosen.get(type.name);
      const isEvent = top || isAnnotated(type);
      if (rival && isEvent && (rival.top || isAnnotated(rival.type))) requireSame(rival.type, type);
      if (!rival || (isEvent && !rival.top)) chosen.set(type.name, { type, file, top });
    }
  }
  return [...chosen]
    .map(([id, { type, file, top }]) => definition(id, type, file.source.file, top, reach))
    .concat(wholes);
}

export function open(event: string, document: Json): Contract {
  const file = new ParsedFile({
    file: event,
    value: document,
    locate: () => undefined,
    error: (path, reason) =>
      new InputError(`the Avro schema of ${event} is not valid at /${path.join("/")}: ${reason}`),
  });
  new Linker(memoryFiles({})).link(file);
  return contractOf(event, file.root, document);
}

function definition(id: string, type: Type, file: string, top: boolean, reach: Reach): Definition {
  const named = once(() => reach(type));
  const name = id !== file && isNamed(type) ? avroShortName(type.name) : posix.basename(file).replace(/\..*/s, "");
  const event = eventAnnotations({ annotations: annotationsOf(type) }).type ?? name;
  return {
    id,
    event,
    file,
    annotated: isAnnotated(type),
    auxiliary: !top,
    get uses(): string[] {
      return [...new Set(named().map((used) => used.name))].filter((used) => used !== id);
    },
    get files(): string[] {
      return [...new Set([file, ...named().map((used) => used.source.file)])];
    },
    contract(): Contract {
      limitFields(type, named());
      const document = documentOf(type);
      const first = new Map<string, NamedType>();
      for (const used of named()) {
        const copy = first.get(used.name);
        if (copy) requireSame(copy, used);
        else first.set(used.name, used);
      }
      return contractOf(event, type, document);
    },
  };
}

/** A released version has no such limit, so that it always opens. */
function limitFields(root: Type, named: readonly NamedType[]): void {
  if (named.reduce((sum, type) => sum + (type.kind === "record" ? type.fields.length : 0), 0) <= MAX_FIELDS) return;
  const reason = `with all that it refers to, this has over ${grouped(MAX_FIELDS)} fields, which is the limit.`;
  throw new InputError(reason, { file: root.source.file });
}

function contractOf(event: string, root: Type, document: Json): Contract & { readonly root: Type } {
  const { doc, annotations, locate } = described(root);
  const shape = shapeOf(root);
  return { format: "avro", event, document, root, shape, doc, annotations, locate, deprecated: isDeprecated(root) };
}

/** An annotation that holds only a field's keys, such as `sensitive`, describes a type and makes no event. */
function isAnnotated(type: Type): boolean {
  const written = annotationsOf(type);
  if (written === undefined || type.kind !== "record") return false;
  const keys = isJsonObject(written) ? Object.keys(written) : [];
  return keys.length === 0 || keys.some((key) => !Object.hasOwn(fieldKeys, key));
}

function requireSame(first: Type, second: NamedType): void {
  if (fingerprintOf(first) === fingerprintOf(second)) return;
  throw second.source.error(
    [...second.path, "name"],
    `"${second.name}" is also declared, differently, in ${first.source.file}.`,
    "Declare it in one file and refer to it by name, or rename one of the two.",
  );
}
