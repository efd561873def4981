import { readFileSync } from "node:fs";
import { Code, join, js, key } from "../emit/code.js";
import { packageFile } from "../io/package.js";
import type { FormatName } from "../model/contract.js";
import type { EventEntry } from "./manifest.js";
import type { EventName } from "./names.js";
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
  readonly files: Record<string, Record<ModuleFormat | "types", string> & Record<"imports" | "typeImports", string[]>>;
}

export function readRuntime(): Runtime {
  return JSON.parse(readFileSync(packageFile("dist/runtime.json"), "utf8")) as Runtime;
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
  const files = new Map([...indexModule(events, options), ...unitsModule(events, module)]);
  const used = new Set(["errors", "units", ...(consumes ? ["consume"] : [])]);
  // Node resolves every import of every event anew, so each event has only one.
  for (const [format, names] of runtimeByFormat(events)) {
    const paths = [...names].sort().map((name) => `./${name}.js`);
    files.set(`runtime/${format}.js`, printReExports(paths, module));
    for (const name of names) used.add(name);
  }
  const typed = new Set(["errors", "units", "codec"]);
  for (const name of used) {
    const file = runtimeFile(runtime, name);
    files.set(`runtime/${name}.js`, Buffer.from(`${HEADER}\n${file[module]}`));
    for (const imported of file.imports) used.add(imported);
  }
  for (const name of typed) {
    const file = runtimeFile(runtime, name);
    files.set(`runtime/${name}.d.ts`, Buffer.from(`${HEADER}\n${file.types}`));
    for (const imported of file.typeImports) typed.add(imported);
  }
  return files;
}

function runtimeByFormat(events: Events): Map<FormatName, Set<string>> {
  // Most events use the same files.
  const lists = new Map<FormatName, Set<string>>();
  for (const { format, runtime } of events.values()) lists.set(format, (lists.get(format) ?? new Set<string>()).add(runtime));
  return new Map(Array.from(lists, ([format, each]) => [format, new Set([...each].join(" ").split(" "))]));
}

function runtimeFile({ files }: Runtime, name: string): Runtime["files"][string] {
  const file = files[name];
  if (!file) throw new Error(`this build has no runtime/${name}`);
  return file;
}

const ERRORS = ["CodecError", "DecodeError", "EncodeError"];

function indexModule(byType: Events, { module, consumes }: SharedOptions): [string, Buffer][] {
  const events = [...byType.values()];
  const own = (names: readonly string[]): Binding[] => names.map((name) => [name]);
  const bound = ({ identifier }: EventName): Binding => [identifier, `${identifier}$`];
  const path = ({ stem }: EventName): string => `./events/${stem}.js`;
  const imports = new Map<string, Binding[]>([
    ["./runtime/errors.js", own(ERRORS)],
    ...(consumes ? [["./runtime/consume.js", own(["eventDecoder"])] as const] : []),
    ["./units.js", own(["units"])],
    ...events.map((event) => [path(event), [bound(event)]] as [string, Binding[]]),
  ]);
  const table = (value: (identifier: Code) => Code): Code[] =>
    Array.from(byType, ([event, { identifier }]) => js`${key(event)}: ${value(new Code(identifier))}`);
  const declarations = [
    js`const codecs = {\n${table((identifier) => js`${identifier}$,`)}\n};`,
    ...(consumes ? [js`const decodeEvent = eventDecoder(codecs);`] : []),
  ];
  const exports = [...own([...ERRORS, "units", "codecs", ...(consumes ? ["decodeEvent"] : [])]), ...events.map(bound)];
  const indented = (members: readonly Code[]): string => members.map(({ text }) => `  ${text}\n`).join("");
  const types = printDeclarations([
    join(
      [
        consumes && js`import type { DecodedEvent, DecodeOptions } from "./runtime/codec.js";`,
        events.map((event) => js`import { ${new Code(event.identifier)} } from ${path(event)};`),
      ],
      "\n",
    ).text,
    SHARED_TYPES,
    events.map(({ identifier }) => `export { ${identifier} };`).join("\n"),
    `/** Each event's payload, by its type on the wire. */\nexport interface Events {\n${indented(table((name) => js`${name};`))}}`,
    `/** Each event's codec, by its type on the wire. */\nexport declare const codecs: {\n${indented(table((name) => js`typeof ${name};`))}};`,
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

function unitsModule(events: Events, module: ModuleFormat): [string, Buffer][] {
  const { source, types } = emitUnits([...events.values()].flatMap(({ brands }) => brands));
  const imports = new Map<string, Binding[]>([["./runtime/units.js", [["convert"], ["defineUnit"]]]]);
  return [
    ["units.js", printModule({ imports, declarations: [source], exports: [["units"]] }, module)],
    ["units.d.ts", printDeclarations(['import type { convert, Unit } from "./runtime/units.js";', types])],
  ];
}
