import { posix } from "node:path";
import type { SchemaFiles } from "../formats/format.js";
import { formatOfPath, schemaFormat } from "../formats/index.js";
import { memoryFiles } from "../formats/memory-files.js";
import { eventDefinitions } from "../history/event-definitions.js";
import { eventAnnotations } from "../model/annotations.js";
import type { Contract, FormatName } from "../model/contract.js";
import { type Finding, isError } from "../model/finding.js";
import { InputError } from "../model/input-error.js";
import type { Mode } from "../model/settings.js";
import { type Encoding, type ObjectModel, structureRules } from "../model/structure.js";
import { didYouMean } from "../model/suggest.js";
import { compareWithBaselines } from "./compare.js";
import { withoutConsequences } from "./consequences.js";
import { eventRemoved } from "./lifecycle.js";
import { lint } from "./lint.js";

/** A schema and the files that it refers to. */
export interface SchemaSource {
  /** By default, what the ending of `root` says; JSON Schema if it says nothing. */
  readonly format?: FormatName;
  /** Texts, by path. */
  readonly files: Readonly<Record<string, string>>;
  readonly root: string;
  /** Picks a Protobuf message or an Avro record, by its full or short name. By default, each event in `root` counts. */
  readonly name?: string;
}

export interface DiffOptions {
  /** By default, "full". */
  readonly mode?: Mode;
  /** By default, "declared". */
  readonly objects?: ObjectModel;
  /** For Protobuf and Avro. By default, the event's annotation, else "both". */
  readonly encoding?: Encoding;
}

export interface DiffResult {
  readonly verdict: "compatible" | "breaking" | "undecided";
  readonly findings: Finding[];
}

export async function diffSources(older: SchemaSource, newer: SchemaSource, options: DiffOptions): Promise<DiffResult> {
  const load = (source: SchemaSource): Promise<Contract[]> => contractsIn(memoryFiles(source.files), source);
  const [before, after] = await Promise.all([load(older), load(newer)]);
  return diffContracts(before, after, options);
}

/** The events of one schema file, or the one definition that `name` picks. */
export async function contractsIn(
  files: SchemaFiles,
  { root, name, format = formatOfPath(root) ?? "json-schema" }: Omit<SchemaSource, "files">,
): Promise<Contract[]> {
  const file = posix.normalize(root.replaceAll("\\", "/"));
  if (files.read(file) === undefined) throw new InputError("there is no such file.", { file });
  const loaded = await (await schemaFormat(format)).load(files, [file]);
  const definitions = loaded.map((definition) => Object.assign(definition, { format }));
  if (name === undefined) {
    const whole = definitions.find((definition) => definition.whole);
    const own = eventDefinitions(definitions.filter((definition) => definition !== whole)).events;
    // Several Avro records that no annotation makes events are the branches of one union.
    const events = whole && own.length > 1 && !own.some(({ annotated }) => annotated) ? [whole] : own;
    if (events.length === 0) throw new InputError("the file defines no event.", { file, line: 1 });
    return events.map((definition) => definition.contract());
  }
  const named =
    definitions.find(({ id }) => id === name.replace(/^\./, "")) ??
    definitions.find(({ id, event }) => event === name || id.endsWith(`.${name}`));
  if (!named)
    throw new InputError(
      `the file defines no "${name}".${didYouMean(
        name,
        definitions.flatMap(({ id, event }) => [event, id]),
      )}`,
      { file, line: 1 },
    );
  return [named.contract()];
}

/** A lone event is compared whatever it is called, unless both declare a type; others are matched by type. */
export async function diffContracts(
  before: readonly Contract[],
  after: readonly Contract[],
  options: DiffOptions,
): Promise<DiffResult> {
  const { mode = "full", objects = "declared", encoding } = options;
  const successors = new Map(after.map((contract) => [contract.event, contract]));
  const isLone =
    before.length === 1 && after.length === 1 && [...before, ...after].some((one) => !eventAnnotations(one).type);
  const findings: Finding[] = [];
  for (const older of before) {
    const newer = isLone ? after[0] : successors.get(older.event);
    if (!newer) {
      findings.push(eventRemoved(older.event, "The old schema"));
      continue;
    }
    const baseline = { label: "the old schema", contract: older, guardsFields: true };
    const changes = await compareWithBaselines(newer, [baseline], { mode, objects, encoding, label: "the new schema" });
    findings.push(
      ...withoutConsequences([...(await newFaults(older, newer)), ...changes.map((change) => change.finding)]),
    );
  }
  const errors = findings.filter(isError);
  const proven = errors.some(({ rule }) => rule !== structureRules.undecided.id && !rule.startsWith("schema/"));
  return { verdict: proven ? "breaking" : errors.length > 0 ? "undecided" : "compatible", findings };
}

async function newFaults(older: Contract, newer: Contract): Promise<Finding[]> {
  const faults = await lint(newer);
  const known = new Set(
    faults.length > 0 ? (await lint(older)).map(({ rule, path, message }) => `${rule} ${path} ${message}`) : [],
  );
  return faults.filter(({ rule, path, message }) => !known.has(`${rule} ${path} ${message}`));
}
