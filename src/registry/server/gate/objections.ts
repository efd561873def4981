import { BroadcastChannel } from "node:worker_threads";
import { LRUCache } from "lru-cache";
import { type Baseline, type CompareOptions, compareWithBaselines } from "../../../check/compare.js";
import { lint } from "../../../check/lint.js";
import { schemaFormat } from "../../../formats/index.js";
import { type Consumer, consumedEvent } from "../../../model/consumer.js";
import type { Contract } from "../../../model/contract.js";
import { type Finding, isError } from "../../../model/finding.js";
import { digest } from "../../../model/hash.js";
import { canonicalJson, type Json } from "../../../model/json.js";
import type { Mode } from "../../../model/settings.js";

/** All that a contract is opened from. */
export type Described = Pick<Contract, "format" | "event" | "document">;

/** A version and what it is held to. Baselines are newest first, and are opened only if they have to be compared. */
export interface Succession {
  readonly contract: Contract;
  /** The version before it, whose faults it may keep. */
  readonly before: Described | undefined;
  readonly baselines: readonly (Omit<Baseline, "contract"> & { readonly contract: Described })[];
  /** Absent: nothing is compared. */
  readonly mode: Mode | undefined;
  /** All of the registry's, as JSON. */
  readonly consumers: string;
  readonly label?: string;
}

/**
 * The successions that passed, on any thread. `publish` brings each three times: in a dry run of the ledger, as a
 * registration, and in the ledger.
 */
const passed = new LRUCache<string, true>({ max: 20_000 });
const threads = new BroadcastChannel("passed");
threads.onmessage = (message): unknown => passed.set((message as { data: string }).data, true);
threads.unref();

const digests = new WeakMap<object, string>();

function digestOf(document: Json): string {
  if (typeof document !== "object" || document === null) return canonicalJson(document);
  const known = digests.get(document) ?? digest(canonicalJson(document));
  digests.set(document, known);
  return known;
}

const parsed = new LRUCache<string, Consumer[]>({ max: 2, memoMethod: (text) => JSON.parse(text) });

function readersOf({ contract, baselines, consumers }: Succession): Consumer[] {
  const events = [...new Set([contract.event, ...baselines.map((baseline) => baseline.contract.event)])];
  return parsed.memo(consumers).filter((consumer) => events.some((event) => consumedEvent(consumer, event)));
}

/** Labels only word a finding. Names and numbers matter only to consumers. */
function keyOf({ contract, before, baselines, mode }: Succession, readers: readonly Consumer[]): string {
  const isRead = readers.length > 0;
  const about = ({ format, event, document }: Described): unknown => [format, digestOf(document), isRead && event];
  const held = baselines.map(({ contract: older, version, unserved = false, guardsFields = false }) => [
    about(older),
    isRead && version,
    unserved,
    guardsFields,
  ]);
  return digest(JSON.stringify([about(contract), before && about(before), held, mode, readers]));
}

async function opened(described: Described): Promise<Contract> {
  if ("shape" in described) return described as Contract;
  return (await schemaFormat(described.format)).open(described.event, described.document);
}

/** The errors that stand against a version. */
export async function objections(succession: Succession): Promise<Finding[]> {
  const { contract, before, mode, label } = succession;
  const consumers = readersOf(succession);
  const key = keyOf(succession, consumers);
  // The format's own rules also see what the document has left out.
  if (passed.get(key) && !(await schemaFormat(contract.format)).lint(contract).some(isError)) return [];
  const findings = await newFaults(contract, before);
  if (mode) {
    const baselines = succession.baselines.map(async (one) => ({ ...one, contract: await opened(one.contract) }));
    const options = { mode, objects: "declared", consumers, label } as const;
    findings.push(...(await unsettledChanges(contract, await Promise.all(baselines), options)));
  }
  if (findings.length === 0) {
    passed.set(key, true);
    threads.postMessage(key);
  }
  return findings;
}

/**
 * The errors of a schema against its baselines, newest first. A history may already hold a break, which an
 * administrator let in or an import brought along: what the newest version has wrong with older ones is not this
 * schema's doing.
 */
async function unsettledChanges(
  contract: Contract,
  baselines: readonly Baseline[],
  options: CompareOptions,
): Promise<Finding[]> {
  const [newest, ...older] = baselines;
  const errors = (await compareWithBaselines(contract, baselines, options)).filter(({ finding }) => isError(finding));
  const inherits = newest?.guardsFields && errors.some(({ baseline }) => baseline !== newest);
  const inherited = inherits ? await compareWithBaselines(newest.contract, older, options) : [];
  const settled = new Set(inherited.map(({ finding }) => finding.id));
  return errors.flatMap(({ finding, baseline }) => (baseline !== newest && settled.has(finding.id) ? [] : finding));
}

/** The `schema/` errors that the version before did not have. */
async function newFaults(contract: Contract, before: Described | undefined): Promise<Finding[]> {
  const faults = (await lint(contract)).filter(isError);
  const older = before && faults.length > 0 ? await lint(await opened(before)) : [];
  const known = new Set(older.map(({ id, message }) => id + message));
  return faults.filter(({ id, message }) => !known.has(id + message));
}
