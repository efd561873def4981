import { LRUCache } from "lru-cache";
import { eventRemoved } from "../../../check/lifecycle.js";
import type { Definition } from "../../../formats/format.js";
import { schemaFormat } from "../../../formats/index.js";
import { eventAnnotations } from "../../../model/annotations.js";
import { type Finding, finding } from "../../../model/finding.js";
import { isJsonObject, type Json } from "../../../model/json.js";
import type { Mode } from "../../../model/settings.js";
import { structureRules } from "../../../model/structure.js";
import { parseExactJson } from "../../../runtime/exact-json.js";
import { semanticsRules } from "../../../semantics/rules.js";
import { definitionsOf, type ResolvedSchema } from "../../protocol-schema.js";
import { type Described, objections, type Succession } from "./objections.js";
import { payloadTypes, type StoredContract, UNNAMED } from "./prepare.js";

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
  /** As `prepare` gave them. */
  readonly contracts: string;
  /** It has no comments, as generated code sends it. */
  readonly bare: boolean;
  /** The event's name, where the schema gives none. */
  readonly name: string;
  /** Newest first. */
  readonly precedents: readonly Precedent[];
  /** Absent: nothing is compared. */
  readonly mode?: Mode;
  readonly consumers: Succession["consumers"];
}

type Type = Pick<Definition, "id" | "event" | "contract">;

/** A schema's types: those that payloads may have, the events among them, and all. */
type Types = Readonly<Record<"payloads" | "events" | "all", readonly Type[]>>;

/** A subject's versions are read again for each new one. */
const parsed = new LRUCache<string, StoredContract[]>({
  maxSize: 2 * 2 ** 20,
  sizeCalculation: (_, text) => text.length,
  memoMethod: (text) => parseExactJson(text) as StoredContract[],
});

/** The errors that stand against registering a schema. */
export async function judge(judged: Case): Promise<Finding[]> {
  const { schema, name } = judged;
  const prepared = schema.format === "protobuf" && (await preparedTypes(judged));
  // Only a refusal needs the compiler again, for the places of its findings.
  if (prepared && (await errorsIn(judged, prepared, (document) => document)).length === 0) return [];
  const definitions = await definitionsOf(schema, schema.format === "protobuf" ? UNNAMED : name);
  const types = { ...definitions, payloads: payloadTypes(schema.format, definitions) };
  const findings = await errorsIn(judged, types, (document) => document);
  const unsaid = ({ rule }: Finding): boolean => rule === semanticsRules.meaningRemoved.id;
  if (!judged.bare || !findings.some(unsaid)) return findings;
  // A descriptor cannot repeat a unit that only a comment gave. It still may not contradict one.
  const standing = new Set((await errorsIn(judged, types, withoutDocs)).map(({ id }) => id));
  return findings.filter((found) => !unsaid(found) || standing.has(found.id));
}

/** Undefined if an earlier version has a type that these lack, since it may now be a part of another. */
async function preparedTypes({ schema, contracts, precedents }: Case): Promise<Types | undefined> {
  const format = await schemaFormat(schema.format);
  const payloads = parsed.memo(contracts).map((type) => {
    const contract = format.open(type.event, type.document);
    return { ...type, contract: () => contract };
  });
  const ids = new Set(payloads.map(({ id }) => id));
  const isWhole = precedents.every((older) => parsed.memo(older.contracts ?? "[]").every(({ id }) => ids.has(id)));
  return isWhole ? { payloads, events: payloads.filter(({ isEvent }) => isEvent), all: payloads } : undefined;
}

function withoutDocs(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutDocs);
  if (!isJsonObject(value)) return value;
  const kept = Object.entries(value).filter(([key, item]) => key !== "doc" || typeof item !== "string");
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutDocs(item ?? null)]));
}

async function errorsIn(
  { precedents, mode, consumers }: Case,
  types: Types,
  read: (document: Json) => Json,
): Promise<Finding[]> {
  const histories = new Map(types.payloads.map((type) => [type, [] as Succession["baselines"][number][]]));
  const losses: Finding[] = [];
  for (const [index, { label, version, contracts }] of precedents.entries()) {
    const newest = index === 0;
    if (contracts === undefined) {
      const message = `${label} was imported and does not load, so nothing can be proven against it.`;
      if (newest) losses.push(finding(structureRules.undecided, { message, change: label }));
      continue;
    }
    const olders = parsed.memo(contracts);
    for (const older of olders) {
      const successor = successorOf(older, olders.length === 1 ? types.events : [], types);
      const event = successor && older.event === UNNAMED ? successor.event : older.event;
      const contract = { format: older.format, event, document: read(older.document) };
      if (newest && older.isEvent && (!successor || (await isRenamed(older, successor))))
        losses.push(eventRemoved(event, label));
      if (!successor) continue;
      const history = histories.get(successor) ?? [];
      history.push({ label, version, contract, guardsFields: newest });
      histories.set(successor, history);
    }
  }
  const findings = mode ? losses : [];
  for (const [type, baselines] of histories) {
    const before = baselines[0]?.contract;
    findings.push(...(await objections({ contract: type.contract(), before, baselines, mode, consumers })));
  }
  return findings;
}

/** Its annotation gave it a type on the wire, and its successor has another. */
async function isRenamed({ format, event, document }: Described, successor: Type): Promise<boolean> {
  if (event === successor.event) return false;
  const { type = successor.event } = eventAnnotations((await schemaFormat(format)).open(event, document));
  return type !== successor.event;
}

/** A Protobuf message is found by name. In the other formats, a subject's one type is compared whatever it is called. */
function successorOf(older: StoredContract, lone: readonly Type[], { events, all }: Types): Type | undefined {
  if (older.format !== "protobuf" && lone.length === 1) return lone[0];
  return all.find(({ id }) => id === older.id) ?? events.find(({ event }) => event === older.event);
}
