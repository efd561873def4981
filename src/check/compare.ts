import { schemaFormat } from "../formats/index.js";
import { sameSchema } from "../history/events.js";
import { eventAnnotations } from "../model/annotations.js";
import type { Consumer } from "../model/consumer.js";
import type { Contract } from "../model/contract.js";
import { type Direction, type Finding, finding } from "../model/finding.js";
import type { Payload } from "../model/row.js";
import type { Mode } from "../model/settings.js";
import { fieldsAlong } from "../model/shape.js";
import { type Encoding, type ObjectModel, type StructuralBreak, structureRules } from "../model/structure.js";
import { align } from "../semantics/align.js";
import type { MeaningChange } from "../semantics/change.js";
import { compareMeaning } from "../semantics/compare.js";
import { removals } from "./removals.js";
import { lostAliases, reusedNumbers } from "./reuse.js";

/** A version that a schema is held to. */
export interface Baseline {
  /** What messages call it: "v2", "main". */
  readonly label: string;
  readonly contract: Contract;
  readonly version?: number;
  /** Its readers are no longer served, so only its rows count. */
  readonly unserved?: boolean;
  /** A field that it has may only go if it deprecates it. The newest version that was merged is such a one. */
  readonly guardsFields?: boolean;
  /** A break has left it behind, so only its Protobuf numbers still bind. */
  readonly superseded?: boolean;
}

export interface CompareOptions {
  readonly mode: Mode;
  readonly objects: ObjectModel;
  /** By default, what each writer's annotation says. */
  readonly encoding?: Encoding;
  /** What messages call the schema; by default, "this change". */
  readonly label?: string;
  /** The event's declared consumers. */
  readonly consumers?: readonly Consumer[];
  readonly consumersComplete?: boolean;
  /** Stored payloads that may be shown as witnesses. */
  readonly stored?: () => readonly Payload[];
}

export interface Change extends MeaningChange {
  /** The newest version that it is a change from. */
  readonly baseline: Baseline;
}

/** Compares a schema with its baselines, given newest first, in structure and meaning. Each cause is reported once. */
export async function compareWithBaselines(
  contract: Contract,
  baselines: readonly Baseline[],
  options: CompareOptions,
): Promise<Change[]> {
  const changes = new Map<string, Change>();
  for (const [index, baseline] of baselines.entries()) {
    if (baseline.contract === contract) continue;
    const alignment = align(baseline.contract.shape, contract.shape);
    const labels = { older: baseline.label, newer: options.label ?? "this change" };
    const later = baselines.slice(0, index);
    const meanings = baseline.superseded ? [] : await compareMeaning(baseline.contract, contract, alignment, labels);
    const findings = baseline.superseded
      ? []
      : [
          ...(await structuralFindings(contract, baseline, options)),
          ...(options.mode === "backward" || baseline.unserved ? [] : removals(contract, baseline, alignment, options)),
          ...(options.mode === "forward" ? [] : lostAliases(contract, baseline, alignment, later)),
        ];
    findings.push(...reusedNumbers(contract, baseline, alignment, later));
    for (const change of [...meanings, ...findings.map((found) => ({ finding: found }))]) {
      if (!changes.has(change.finding.id)) changes.set(change.finding.id, { ...change, baseline });
    }
  }
  return [...changes.values()];
}

async function structuralFindings(newer: Contract, baseline: Baseline, options: CompareOptions): Promise<Finding[]> {
  if (await sameSchema(baseline.contract, newer)) return [];
  const findings: Finding[] = [];
  for (const direction of ["backward", "forward"] as const) {
    if ((options.mode !== "full" && options.mode !== direction) || (direction === "forward" && baseline.unserved))
      continue;
    for (const { rule, path, location, ...details } of await breaks(newer, baseline, direction, options)) {
      const place = location ?? fieldsAlong(newer.shape, path).at(-1)?.locate?.() ?? newer.locate?.();
      findings.push(finding(rule, { event: newer.event, path, direction, ...details, location: place }));
    }
  }
  return findings;
}

async function breaks(
  newer: Contract,
  { contract: older, label }: Baseline,
  direction: Direction,
  options: CompareOptions,
): Promise<StructuralBreak[]> {
  const own = options.label ?? "this change";
  const backward = direction === "backward";
  const [writer, reader] = backward ? [older, newer] : [newer, older];
  const labels = backward ? { writer: label, reader: own } : { writer: own, reader: label };
  if (older.format !== newer.format) {
    const message = `The format is ${writer.format} as ${labels.writer} writes it, and ${reader.format} as ${labels.reader} reads it.`;
    return [{ rule: structureRules.formatChanged, path: "", change: `${older.format} > ${newer.format}`, message }];
  }
  const [written = "both", read = "both"] = [writer, reader].map(
    (contract) => options.encoding ?? eventAnnotations(contract).encoding,
  );
  const found = await (await schemaFormat(newer.format)).read(writer, reader, {
    objects: options.objects,
    encoding: written,
    labels,
    newer: backward ? "reader" : "writer",
    stored: backward ? options.stored : undefined,
  });
  // An old reader was told of one encoding, and unless it is a generated one it has no code for the other.
  if (backward || read === "both" || read === written) return found;
  const message = `${label} is stored only as ${read}; ${own} can write ${read === "json" ? "binary" : "json"}.`;
  const fix = "Keep `encoding`. If every consumer already reads both, waive this.";
  return [{ rule: structureRules.formatChanged, path: "", change: `${read} > ${written}`, message, fix }, ...found];
}
