import type { Baseline } from "../../../check/compare.js";
import { eventRemoved } from "../../../check/lifecycle.js";
import type { Definition } from "../../../formats/format.js";
import { schemaFormat } from "../../../formats/index.js";
import { eventAnnotations } from "../../../model/annotations.js";
import type { Consumer } from "../../../model/consumer.js";
import { type Finding, finding } from "../../../model/finding.js";
import { isJsonObject, type Json } from "../../../model/json.js";
import type { Mode } from "../../../model/settings.js";
import { structureRules } from "../../../model/structure.js";
import { parseExactJson } from "../../../runtime/exact-json.js";
import { semanticsRules } from "../../../semantics/rules.js";
import type { ResolvedSchema, SchemaDefinitions } from "../../protocol-schema.js";
import { load, payloadTypes, type StoredContract, UNNAMED } from "./prepare.js";
import { newFaults, unsettledChanges } from "./unsettled.js";

export interface Precedent {
  readonly label: string;
  /** As consumers count. */
  readonly version: number;
  /** As `prepare` gave them; absent if the version does not load. */
  readonly contracts?: string;
}

export interface Case {
  /** Protobuf is `.proto` text. */
  readonly schema: ResolvedSchema;
  /** It has no comments, as generated code sends it. */
  readonly bare: boolean;
  /** The event's name, where the schema gives none. */
  readonly name: string;
  /** Newest first. */
  readonly precedents: readonly Precedent[];
  /** Absent: nothing is compared. */
  readonly mode?: Mode;
  readonly consumers: readonly Consumer[];
}

/** The errors that stand against registering a schema. */
export async function judge(judged: Case): Promise<Finding[]> {
  const findings = await errorsIn(judged, (document) => document);
  const unsaid = ({ rule }: Finding): boolean => rule === semanticsRules.meaningRemoved.id;
  if (!judged.bare || !findings.some(unsaid)) return findings;
  // A descriptor cannot repeat a unit that only a comment gave. It still may not contradict one.
  const standing = new Set((await errorsIn(judged, withoutDocs)).map(({ id }) => id));
  return findings.filter((found) => !unsaid(found) || standing.has(found.id));
}

function withoutDocs(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutDocs);
  if (!isJsonObject(value)) return value;
  const kept = Object.entries(value).filter(([key, item]) => key !== "doc" || typeof item !== "string");
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutDocs(item ?? null)]));
}

async function errorsIn(
  { schema, name, precedents, mode, consumers }: Case,
  read: (document: Json) => Json,
): Promise<Finding[]> {
  const definitions = await load(schema, name);
  const histories = new Map(payloadTypes(schema.format, definitions).map((type) => [type, [] as Baseline[]]));
  const losses: Finding[] = [];
  for (const [index, { label, version, contracts }] of precedents.entries()) {
    const newest = index === 0;
    if (contracts === undefined) {
      const message = `${label} was imported and does not load, so nothing can be proven against it.`;
      if (newest) losses.push(finding(structureRules.undecided, { message, change: label }));
      continue;
    }
    const olders = parseExactJson(contracts) as StoredContract[];
    for (const older of olders) {
      const successor = successorOf(older, olders.length === 1 ? definitions.events : [], definitions);
      const event = successor && older.event === UNNAMED ? successor.event : older.event;
      const contract = (await schemaFormat(older.format)).open(event, read(older.document));
      const renamed = successor && (eventAnnotations(contract).type ?? successor.event) !== successor.event;
      if (newest && older.isEvent && (!successor || renamed)) losses.push(eventRemoved(event, label));
      if (!successor) continue;
      const history = histories.get(successor) ?? [];
      history.push({ label, version, contract, guardsFields: newest });
      histories.set(successor, history);
    }
  }
  const findings = mode ? losses : [];
  for (const [definition, baselines] of histories) {
    const contract = definition.contract();
    findings.push(...(await newFaults(contract, baselines[0]?.contract)));
    if (mode) findings.push(...(await unsettledChanges(contract, baselines, { mode, objects: "declared", consumers })));
  }
  return findings;
}

/** A Protobuf message is found by name. In the other formats, a subject's one type is compared whatever it is called. */
function successorOf(
  older: StoredContract,
  lone: readonly Definition[],
  { events, all }: SchemaDefinitions,
): Definition | undefined {
  if (older.format !== "protobuf" && lone.length === 1) return lone[0];
  return all.find(({ id }) => id === older.id) ?? events.find(({ event }) => event === older.event);
}
