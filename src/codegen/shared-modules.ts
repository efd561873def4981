import { readFileSync } from "node:fs";
import { key } from "../emit/code.js";
import { packageFile } from "../io/package.js";
import type { FormatName } from "../model/contract.js";
import type { Needs } from "./event-module.js";
import type { EventEntry } from "./manifest.js";
import {
  type Binding,
  HEADER,
  type ModuleFormat,
  printDeclarations,
  printModule,
  printReExports,
} from "./source-file.js";
import { emitUnits } from "./units.js";

/** What `scripts/build-runtime.mjs` writes. */
export interface Runtime {
  readonly build: string;
  readonly files: Record<string, Record<"source" | "types", string> & Record<"imports" | "typeImports", string[]>>;
}

export function readRuntime(module: ModuleFormat): Runtime {
  return JSON.parse(readFileSync(packageFile(`dist/runtime-${module}.json`), "utf8")) as Runtime;
}

/** By event type. */
type Events = ReadonlyMap<string, EventEntry>;

export interface SharedOptions {
  readonly module: ModuleFormat;
  readonly consumes: boolean;
  readonly runtime: Runtime;
}

/** The files that no one event decides, by path: the index, the units, and the parts of the runtime that are used. */
export function sharedModules(events: Events, options: SharedOptions): Map<string, Buffer> {
  const { module, consumes, runtime } = options;
  const needs = [...new Set(Array.from(events.values(), (entry) => entry.needs))];
  const files = new Map([...indexModule(events, options), ...unitsModule(needs, module)]);
  const used = new Set(["errors", "units", ...(consumes ? ["consume"] : [])]);
  // Node resolves every import of every event anew, so each event has only one.
  for (const [format, names] of runtimeByFormat(needs)) {
    const paths = [...names].sort().map((name) => `./${name}.js`);
    files.set(`runtime/${format}.js`, printReExports(paths, module));
    for (const name of names) used.add(name);
  }
  const typed = new Set(["errors", "units", "codec"]);
  for (const name of used) {
    const file = runtimeFile(runtime, name);
    files.set(`runtime/${name}.js`, Buffer.from(`${HEADER}\n${file.source}`));
    for (const imported of file.imports) used.add(imported);
  }
  for (const name of typed) {
    const file = runtimeFile(runtime, name);
    files.set(`runtime/${name}.d.ts`, Buffer.from(`${HEADER}\n${file.types}`));
    for (const imported of file.typeImports) typed.add(imported);
  }
  return files;
}

function runtimeByFormat(needs: readonly Needs[]): Map<FormatName, Set<string>> {
  const byFormat = new Map<FormatName, Set<string>>();
  for (const { format, runtime } of needs) {
    const names = byFormat.get(format) ?? new Set();
    for (const name of runtime) names.add(name);
    byFormat.set(format, names);
  }
  return byFormat;
}

function runtimeFile({ files }: Runtime, name: string): Runtime["files"][string] {
  const file = files[name];
  if (!file) throw new Error(`this build has no runtime/${name}`);
  return file;
}

const ERRORS = ["CodecError", "DecodeError", "EncodeError"];

function indexModule(events: Events, { module, consumes }: SharedOptions): [string, Buffer][] {
  const own = (names: readonly string[]): Binding[] => names.map((name) => [name]);
  const imports = new Map<string, Binding[]>([
    ["./runtime/errors.js", own(ERRORS)],
    ...(consumes ? [["./runtime/consume.js", own(["eventDecoder"])] as const] : []),
    ["./units.js", own(["units"])],
  ]);
  const exports = own([...ERRORS, "units", "codecs", ...(consumes ? ["decodeEvent"] : [])]);
  // Identifiers and stems are plain words, so only the event's type needs quoting.
  const lists = { codecs: "", imports: "", exports: "", payloads: "", codecTypes: "" };
  for (const [event, { identifier, stem }] of events) {
    const [path, member] = [`./events/${stem}.js`, `\n  ${key(event).text}:`];
    const binding: Binding = [identifier, `${identifier}$`];
    imports.set(path, [binding]);
    exports.push(binding);
    lists.codecs += `${member} ${identifier}$,`;
    lists.imports += `\nimport { ${identifier} } from "${path}";`;
    lists.exports += `\nexport { ${identifier} };`;
    lists.payloads += `${member} ${identifier};`;
    lists.codecTypes += `${member} typeof ${identifier};`;
  }
  const declarations = [
    `const codecs = {${lists.codecs}\n};`,
    consumes ? "const decodeEvent = eventDecoder(codecs);" : "",
  ];
  const types = printDeclarations([
    `${consumes ? 'import type { DecodedEvent, DecodeOptions } from "./runtime/codec.js";' : ""}${lists.imports}`.trim(),
    SHARED_TYPES,
    lists.exports.trim(),
    `/** Each event's payload, by its type on the wire. */\nexport interface Events {${lists.payloads}\n}`,
    `/** Each event's codec, by its type on the wire. */\nexport declare const codecs: {${lists.codecTypes}\n};`,
    consumes ? CONSUMER_TYPES : "",
  ]);
  return [
    ["index.js", printModule({ imports, declarations, exports }, module)],
    ["index.d.ts", types],
  ];
}

const SHARED_TYPES = `export type {
  DecodedEvent,
  DecodeOptions,
  EventCodec,
  EventConsumer,
  EventInfo,
  EventProducer,
  KafkaOptions,
  KafkaRecord,
  OutboxRow,
  RowOptions,
} from "./runtime/codec.js";
export { CodecError, type CodecErrorCode, DecodeError, EncodeError } from "./runtime/errors.js";
export type { Quantity } from "./runtime/units.js";
export type { Written } from "./runtime/written.js";
export { units } from "./units.js";`;

const CONSUMER_TYPES = `/** Any event. A \`switch\` on \`eventType\` narrows \`payload\`. */
export type AnyEvent = { [Type in keyof Events]: DecodedEvent<Type, Events[Type]> }[keyof Events];

/** Reads an outbox row as \`pg\` returns it, a kafkajs message, or a record of Debezium's. Throws \`DecodeError\`. */
export declare function decodeEvent(record: object, options?: DecodeOptions<keyof Events>): AnyEvent;`;

function unitsModule(needs: readonly Needs[], module: ModuleFormat): [string, Buffer][] {
  const { source, types } = emitUnits(needs.flatMap(({ brands }) => brands));
  const imports = new Map<string, Binding[]>([["./runtime/units.js", [["convert"], ["defineUnit"]]]]);
  return [
    ["units.js", printModule({ imports, declarations: [source], exports: [["units"]] }, module)],
    ["units.d.ts", printDeclarations(['import type { convert, Unit } from "./runtime/units.js";', types])],
  ];
}
