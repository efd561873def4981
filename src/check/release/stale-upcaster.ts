import { schemaFormat } from "../../formats/index.js";
import type { Release } from "../../history/ledger.js";
import type { VersionEntry } from "../../history/ledger-file.js";
import { renamesIn } from "../../history/upcasters.js";
import type { Contract } from "../../model/contract.js";
import { InputError } from "../../model/input-error.js";
import { align } from "../../semantics/align.js";
import type { Plan } from "./plan.js";

/** The fields that are not as the author of the draft's upcaster saw them, on either side of it. */
export async function changedSinceDraft(
  plan: Plan,
  from: Release,
  to: Release,
  renames: ReadonlyMap<string, string>,
): Promise<string[]> {
  if (!plan.draftUpcaster) return [];
  const told = new Map(renamesIn(plan.draftUpcaster.text));
  const renamed = [...renames].flatMap(([path, name]) => (told.get(path) === name ? [] : path));
  return [...new Set([...changedInBase(plan, from), ...(await changedInReview(plan, from, to)), ...renamed])];
}

/** What the base added, or changed in a break. */
function changedInBase({ draftUpcaster, drafts, ledger }: Plan, from: Release): string[] {
  const known = Math.min(draftUpcaster?.from ?? from.version, ...drafts.map(({ version }) => version - 1));
  const then = ledger.releases.find(({ version }) => version === known);
  if (!then) return [];
  const breaks = ledger.releases.filter(
    ({ version, kind }) => kind === "breaking" && version > known && version <= from.version,
  );
  const added = align(then.contract.shape, from.contract.shape).added.map(({ path }) => path);
  return [...added, ...breaks.flatMap(({ accepted }) => accepted?.map(({ path }) => path || from.event) ?? from.event)];
}

/** What the new version has lost, has regained, or breaks anew. A field that no older row has needs no code. */
async function changedInReview({ drafts }: Plan, from: Release, to: Release): Promise<string[]> {
  const draft = drafts.findLast(({ kind }) => kind === "breaking");
  const then = draft && (await opened(draft));
  if (!then) return [];
  const { added, removed, pairs } = align(then.shape, to.contract.shape);
  const carried = new Set(align(from.contract.shape, to.contract.shape).pairs.map(({ newer }) => newer.field));
  const broken = to.accepted?.filter(({ path }) => !draft.accepted?.some((known) => known.path === path)) ?? [];
  return [
    ...added.flatMap(({ field, path }) => (carried.has(field) ? path : [])),
    ...removed.map(({ olderPath }) => olderPath),
    ...pairs.flatMap(({ older, newer }) => (older.field?.name === newer.field?.name ? [] : newer.path)),
    ...broken.map(({ path }) => path || to.event),
  ];
}

/** A draft that git has merged may be no schema at all. */
async function opened({ format, event, schema }: VersionEntry): Promise<Contract | undefined> {
  try {
    return (await schemaFormat(format)).open(event, schema);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
