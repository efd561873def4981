import { Code, join, js, literal } from "../emit/code.js";
import type { CodecEmitter, Decoders } from "../emit/codec.js";
import type { ModuleWriter } from "../emit/module.js";
import { codecEmitter } from "../formats/index.js";
import { eventAnnotations } from "../model/annotations.js";
import type { Contract, EventHistory, FormatName } from "../model/contract.js";
import { InputError } from "../model/input-error.js";
import { type Era, erasOf } from "./eras.js";
import { mayHoldUnknown } from "./open-enums.js";

export type Emitters = (contract: Contract) => CodecEmitter;

const loaded = new Map<FormatName, CodecEmitter>();

/** Loads the emitter of each format that the event has had. */
export async function emittersFor({ versions }: EventHistory): Promise<Emitters> {
  for (const { contract } of versions)
    if (!loaded.has(contract.format)) loaded.set(contract.format, await codecEmitter(contract.format));
  return ({ format }) => loaded.get(format) as CodecEmitter;
}

export interface Decoding {
  /** Names the event's `Versions`. */
  readonly versions: Code;
  /** Decodes a payload of today's version, with no choice to make. */
  readonly today: Decoders;
  /** A payload with no version can go straight to `today`. */
  readonly unambiguous: boolean;
  /** Bytes with no version need no other decoder if `today` reads them. */
  readonly supersedes: boolean;
}

/** Names an event's decoders, wherever they are to be written. */
export interface DecoderSource {
  decoders(emitter: CodecEmitter, writer: Contract, reader: Contract): Decoders;
  /** Names the function that `emit` writes. */
  function(emit: (module: ModuleWriter) => Code): Code;
}

function writtenInto(module: ModuleWriter): DecoderSource {
  return {
    decoders(emitter, writer, reader): Decoders {
      const { value, binary, text } = emitter.decoders(module, writer, reader);
      return { value, binary, text };
    },
    function: (emit) => emit(module),
  };
}

/** Writes all that reads any version of an event as today's type. `generate` and replay both run this. */
export async function emitDecoding(
  module: ModuleWriter,
  history: EventHistory,
  source = writtenInto(module),
): Promise<Decoding> {
  const emitters = await emittersFor(history);
  const eras = erasOf(history);
  const readings = eras.flatMap((era) => {
    const emitter = emitters(era.head.contract);
    const upcast = emitUpcast(module, emitters, eras, era);
    const others = era.members.filter((member) => member !== era.head).reverse();
    const groups = emitter.layouts ? [era.head, ...others].map((member) => [member]) : [era.members];
    return groups.map((members) => {
      const writer = (emitter.layouts ? (members[0] ?? era.head) : era.head).contract;
      const decoders = source.decoders(emitter, writer, era.head.contract);
      const indexes = emitter.messageIndexes?.(writer);
      const fields = [
        js`versions: ${literal(members.map(({ version }) => version))}`,
        js`era: ${era.since}`,
        js`format: ${writer.format}`,
        indexes && js`messageIndexes: ${literal(indexes)}`,
        decoders.binary && js`binary: ${decoders.binary}`,
        js`text: ${decoders.text}`,
        js`value: ${decoders.value}`,
        emitter.layouts && js`layout: ${layoutOf(module, emitter, writer)}`,
        upcast && js`upcast: ${upcast}`,
      ];
      return { decoders, code: js`{\n${join(fields, ",\n")}\n}` };
    });
  });
  const [{ head }] = eras as [Era];
  const { layouts } = emitters(head.contract);
  const byLayout = layouts && source.function((into) => layouts.decoder(into, head.contract));
  const table = [
    js`event: ${history.event}`,
    js`current: ${head.version}`,
    js`readings: [\n${join(
      readings.map(({ code }) => code),
      ",\n",
    )}\n]`,
    history.foreignNumbers && js`foreignNumbers: ${literal(history.foreignNumbers)}`,
    byLayout && js`byLayout: ${byLayout}`,
    history.assignVersions.length > 0 && js`assignments: [\n${join(await emitAssignments(module, history), ",\n")}\n]`,
  ];
  return {
    versions: module.constant(
      "versions",
      js`new ${module.runtime("versions", "Versions")}({\n${join(table, ",\n")}\n})`,
    ),
    today: readings[0]?.decoders as Decoders,
    unambiguous: readings.length === 1 && history.assignVersions.length === 0,
    supersedes:
      eras.length === 1 &&
      history.assignVersions.length === 0 &&
      history.versions.every(({ contract }) => layouts?.supersedes(head.contract, contract)),
  };
}

export function layoutOf(module: ModuleWriter, { layouts }: CodecEmitter, contract: Contract): Code | undefined {
  return layouts && module.constant("layout", literal(layouts.describe(contract)));
}

/** Names a function from a value of the era's head to one of today's version. */
function emitUpcast(module: ModuleWriter, emitters: Emitters, eras: readonly Era[], era: Era): Code | undefined {
  if (!era.exit) return undefined;
  const { upcaster, to } = era.exit;
  const next = eras.find(({ members }) => members.includes(to)) ?? era;
  const from = era.head.version;
  return module.function(era, `upcastV${from}`, (name) => {
    const failure = module.runtime("versions", "upcastError");
    if (!upcaster) {
      const cause = js`new ${module.runtime("errors", "DecodeError")}("upcast", "", "no upcaster was released")`;
      return js`function ${name}() {\nthrow ${failure}(${cause}, ${from}, ${to.version});\n}`;
    }
    const convert = module.constant(`v${from}ToV${to.version}`, new Code(upcaster.javascript));
    const converted = js`${convert}(old, ${module.runtime("upcast", "tools")})`;
    const onward = emitUpcast(module, emitters, eras, next);
    const pass = emitPassage(module, emitters(to.contract), era.head.contract, to.contract, next.head.contract);
    return js`function ${name}(old) {
let value;
try {
value = ${converted};
${pass}
} catch (error) {
throw ${failure}(error, ${from}, ${to.version});
}
return ${onward ? js`${onward}(value)` : js`value`};
}`;
  });
}

/** Going through the new version's codec proves an upcaster's `value` valid, and applies what changed after the break. */
function emitPassage(
  module: ModuleWriter,
  emitter: CodecEmitter,
  old: Contract,
  writer: Contract,
  reader: Contract,
): Code {
  const encoders = emitter.encoders(module, writer);
  const decoders = emitter.decoders(module, writer, reader);
  const form = eventAnnotations(writer).encoding !== "json" && encoders.binary ? "binary" : "text";
  const usual = js`value = ${decoders[form]}(${encoders[form]}(value));`;
  // The gate lets an event that is only binary rename its fields, which JSON would then lose.
  const keepsNames = reader === writer || eventAnnotations(reader).encoding !== "binary";
  if (!keepsNames || !mayHoldUnknown(old.shape)) return usual;
  return js`try {
${usual}
} catch (error) {
if (!(error instanceof ${module.runtime("errors", "EncodeError")})) throw error;
value = ${decoders.text}(${emitter.textWithUnknowns(module, writer)}(value));
}`;
}

async function emitAssignments(module: ModuleWriter, { event, assignVersions }: EventHistory): Promise<Code[]> {
  const { assignmentProblem, assignmentShape, emitPredicate } = await import("../emit/cel.js");
  return assignVersions.map(({ when, version }) => {
    const problem = assignmentProblem(when);
    if (problem)
      throw new InputError(`assignVersions of ${event}, ${JSON.stringify(when)}: ${problem}`, {
        file: "outbox-schema.json",
      });
    const { test, paths } = emitPredicate(module, when, assignmentShape);
    const readsPayload = paths.some((path) => path.startsWith("payload")) || /\bthis\b/.test(when);
    const columns = paths.filter((path) => !path.startsWith("payload"));
    return js`{ when: ${test}, version: ${version}, readsPayload: ${literal(readsPayload)}, columns: ${literal(columns)} }`;
  });
}
