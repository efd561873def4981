import { Code, docComment, get, join, js, literal } from "../emit/code.js";
import { ModuleWriter } from "../emit/module.js";
import { formatFacts } from "../formats/index.js";
import { eventAnnotations } from "../model/annotations.js";
import { type Contract, currentVersion, type EventHistory, type FormatName } from "../model/contract.js";
import { InputError } from "../model/input-error.js";
import { allFields, fieldsAlong, type Shape } from "../model/shape.js";
import { didYouMean } from "../model/suggest.js";
import { plainName } from "../runtime/envelope-values.js";
import { emitDecoding, emittersFor, layoutOf } from "./decoding.js";
import { erasOf } from "./eras.js";
import { type Binding, type ModuleFormat, printDeclarations, printModule } from "./source-file.js";
import { paragraphs, TypePrinter } from "./typescript.js";
import type { Brand } from "./units.js";
import { emitValueChecks } from "./value-checks.js";

export type Role = "producer" | "consumer";

export interface EventJob {
  readonly history: EventHistory;
  readonly identifier: string;
  /** What to type, where that is less than today's shape. */
  readonly shape?: Shape;
  /** Absent for both sides. */
  readonly role: Role | undefined;
  readonly module: ModuleFormat;
  /** The registry's id for each version. */
  readonly ids: Readonly<Record<string, number>>;
}

/** What an event's files need of the shared ones. */
export interface Needs {
  readonly format: FormatName;
  /** The runtime files that it uses, through the one that is named after its format. */
  readonly runtime: readonly string[];
  readonly brands: readonly Brand[];
}

export interface EventModule {
  readonly source: Buffer;
  readonly types: Buffer;
  readonly needs: Needs;
}

/** The `.js` and `.d.ts` of one event. */
export async function emitEventModule(job: EventJob): Promise<EventModule> {
  const { history, identifier, role } = job;
  const module = new ModuleWriter();
  const info = module.constant("info", infoOf(job));
  const members = [
    js`...${info}`,
    ...(role === "consumer" ? [] : await emitProducer(module, history, info)),
    ...(role === "producer" ? [] : await emitConsumer(module, history)),
  ];
  const codec = module.constant("codec", js`{\n${join(members, ",\n")}\n}`);
  const runtime = [...new Set(module.helpers.values())];
  const { format } = currentVersion(history).contract;
  const imports = new Map([[`../runtime/${format}.js`, Array.from(module.helpers.keys(), (name): Binding => [name])]]);
  const source = printModule(
    { imports, declarations: module.declarations, exports: [[identifier, codec.text]], hot: true },
    job.module,
  );
  const { types, brands } = declarationsOf(job);
  return { source, types, needs: { format, runtime, brands } };
}

function infoOf({ history, ids }: EventJob): Code {
  const { version, minReader, contract } = currentVersion(history);
  const { kind = "delta", key } = eventAnnotations(contract);
  const published = Object.entries(ids).filter(([each]) => history.released || Number(each) !== version);
  const members = [
    js`eventType: ${history.event}`,
    js`format: ${contract.format}`,
    js`schemaVersion: ${version}`,
    // The gate has not passed a change that is not released, so no released version may trust its rows.
    js`minReader: ${history.released ? minReader : version}`,
    js`released: ${literal(history.released)}`,
    js`kind: ${kind}`,
    js`key: ${literal(key)}`,
    js`schemaIds: ${literal(Object.fromEntries(published))}`,
  ];
  return js`{\n${join(members, ",\n")}\n}`;
}

/** The encodings that the gate proves for an event. */
function encodingsOf(contract: Contract): { binary: boolean; text: boolean } {
  const { encoding } = contract.format === "protobuf" ? eventAnnotations(contract) : {};
  return { binary: formatFacts[contract.format].hasBinary && encoding !== "json", text: encoding !== "binary" };
}

async function emitProducer(module: ModuleWriter, history: EventHistory, info: Code): Promise<Code[]> {
  const { contract } = currentVersion(history);
  const emitter = (await emittersFor(history))(contract);
  const encoders = emitter.encoders(module, contract);
  const checks = await emitValueChecks(module, contract);
  const check =
    checks.length > 0 && module.function(info, "check", (name) => js`function ${name}(value) {\n${checks}\n}`);
  // The encoder goes first, since the checks take the value's types on trust.
  const checked = (encode: Code | undefined, hint: string): Code | undefined =>
    encode && check
      ? module.function(
          info,
          hint,
          (name) =>
            js`function ${name}(value) {\nconst payload = ${encode}(value);\n${check}(value);\nreturn payload;\n}`,
        )
      : encode;
  const allowed = encodingsOf(contract);
  const binary = allowed.binary && checked(encoders.binary, "checkedBinary");
  const text = allowed.text && checked(encoders.text, "checkedText");
  const keyOf = emitKey(contract);
  const indexes = emitter.messageIndexes?.(contract);
  const members = [
    js`info: ${info}`,
    binary && js`binary: ${binary}`,
    text && js`text: ${text}`,
    keyOf && js`keyOf: ${keyOf}`,
    emitter.layouts && js`layout: ${layoutOf(module, emitter, contract)}`,
    indexes && js`indexes: ${literal(indexes)}`,
  ];
  const writer = module.constant("writer", js`{\n${join(members, ",\n")}\n}`);
  return [
    js`encode: ${binary || text}`,
    js`toRow: (value, options) => ${module.runtime("produce", "outboxRow")}(${writer}, value, options)`,
    js`toKafka: (value, options) => ${module.runtime("produce", "kafkaRecord")}(${writer}, value, options)`,
  ];
}

function emitKey(contract: Contract): Code | undefined {
  const { key } = eventAnnotations(contract);
  if (key === undefined) return undefined;
  const { shape, event } = contract;
  const direct = shape.kind === "record" && shape.fields.some(({ name }) => name === key);
  const steps = direct ? [key] : key.split(".");
  if (!direct && fieldsAlong(shape, key).length < steps.length) {
    const hint = didYouMean(
      key,
      allFields(shape).map(({ path }) => path),
    );
    throw new InputError(`${event}'s key, "${key}", is not one of its fields.${hint}`, contract.locate?.());
  }
  const [first = key, ...rest] = steps;
  return js`(value) => ${rest.reduce((holder, step) => get(js`(${holder} ?? {})`, step), get(js`value`, first))}`;
}

async function emitConsumer(module: ModuleWriter, history: EventHistory): Promise<Code[]> {
  const { versions, today, unambiguous, supersedes } = await emitDecoding(module, history);
  const { version, contract } = currentVersion(history);
  const direct = join(
    [!history.foreignNumbers && js`written === ${version}`, unambiguous && js`written === undefined`],
    " || ",
  );
  const bare = contract.format === "protobuf" && js` && payload[0] !== 0`;
  // Bytes that begin with "{" may be JSON.
  const usual = today.binary
    ? js`payload instanceof Uint8Array && payload[0] !== 123${bare}`
    : js`typeof payload === "string"`;
  const tryToday =
    supersedes &&
    !unambiguous &&
    js`if (written === undefined && ${usual}) {\ntry {\nreturn ${today.binary}(payload);\n} catch {\n// An earlier version may have written it.\n}\n}`;
  const decode = module.function(
    versions,
    "decode",
    (name) => js`function ${name}(payload, written) {
${direct.text !== "" && js`if ((${direct}) && ${usual}) return ${today.binary ?? today.text}(payload);`}
${tryToday}
return ${versions}.decode(payload, written);
}`,
  );
  const fields = contract.shape.kind === "record" ? contract.shape.fields : [];
  return [
    js`decode: ${decode}`,
    js`reader: { versions: ${versions}, fields: ${literal(fields.flatMap(({ name, jsonName = name }) => (plainName(jsonName) === plainName(name) ? name : [name, jsonName])))} }`,
  ];
}

function declarationsOf({ history, identifier, role, shape }: EventJob): { types: Buffer; brands: Brand[] } {
  const { contract, version } = currentVersion(history);
  const { invariants = [], owner } = eventAnnotations(contract);
  const doc = paragraphs([
    contract.doc,
    `Version ${version}${history.released ? "" : ", not released"}.${owner ? ` Owned by ${owner}.` : ""}`,
    invariants.length > 0 && `Invariants:\n${invariants.map((expression) => `- \`${expression}\``).join("\n")}`,
    contract.deprecated && "@deprecated",
  ]);
  const printer = new TypePrinter({ branded: true, knownValuesOnly: role === "producer" });
  const types = printer.declare(identifier, shape ?? contract.shape, doc).print();
  const face = new Code(role === "producer" ? "EventProducer" : role === "consumer" ? "EventConsumer" : "EventCodec");
  const encoded = role !== "consumer" && (encodingsOf(contract).binary ? js`, Uint8Array` : js`, string`);
  const imports = [
    js`import type { ${face} } from "../runtime/codec.js";`,
    printer.brands.size > 0 && js`import type { Quantity } from "../runtime/units.js";`,
  ];
  const name = new Code(identifier);
  const codec = js`${docComment(doc)}\nexport declare const ${name}: ${face}<${name}, ${history.event}${encoded}>;`;
  return {
    types: printDeclarations([join(imports, "\n").text, types, codec.text]),
    brands: [...new Map([...printer.brands, ...brandsBeforeBreaks(history)]).values()],
  };
}

/** Code that builds or converts a value from before a break still needs its unit. */
function brandsBeforeBreaks(history: EventHistory): ReadonlyMap<string, Brand> {
  const printer = new TypePrinter({ branded: true });
  for (const { head } of erasOf(history).slice(1)) printer.declare(`V${head.version}`, head.contract.shape);
  printer.print();
  return printer.brands;
}
