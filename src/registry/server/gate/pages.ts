import { LRUCache } from "lru-cache";
import { schemaFormat } from "../../../formats/index.js";
import { latestRelease } from "../../../history/ledger.js";
import type { Version } from "../../../model/contract.js";
import { compareText } from "../../../model/words.js";
import { parseExactJson } from "../../../runtime/exact-json.js";
import { type CatalogEvent, type CatalogPage, type CatalogSource, catalogPage } from "../../catalog/index.js";
import { marksOf } from "../../catalog/source.js";
import type { Records } from "../../store/records.js";
import { Store } from "../../store/store.js";
import { openLedger } from "./judge-ledger.js";
import type { StoredContract } from "./prepare.js";

export interface PageRequest {
  /** The thread reads the database itself, since the index needs all that is in it. */
  readonly db: string;
  readonly path: string;
}

const CACHE_CHARACTERS = 32 * 2 ** 20;

let store: Store | undefined;
let shown: { readonly revision: string; readonly source: CatalogSource } | undefined;
const pages = new LRUCache<string, CatalogPage>({
  maxSize: CACHE_CHARACTERS,
  sizeCalculation: ({ body }) => body.length + 1,
});

export async function page({ db, path }: PageRequest): Promise<CatalogPage | undefined> {
  store ??= await Store.open(db);
  const revision = await store.read.revision();
  if (shown?.revision !== revision) {
    shown = { revision, source: await sourceOf(store.read) };
    pages.clear();
  }
  const found = pages.get(path) ?? (await catalogPage(shown.source, path));
  pages.set(path, found);
  return found;
}

/** The published events, and as an event each subject that only plain clients have written to. */
async function sourceOf(records: Records): Promise<CatalogSource> {
  const [published, linked] = [await records.documents("event"), await records.documents("links")];
  const plain = (await records.topSubjects()).filter((subject) => !linked.has(subject) && !published.has(subject));
  return {
    events: [...published.keys(), ...plain].sort(compareText),
    consumers: await records.consumers(),
    history: (event) => (published.has(event) ? publishedHistory : subjectHistory)(records, event),
  };
}

async function publishedHistory(records: Records, event: string): Promise<CatalogEvent> {
  const ledger = await openLedger(event, (await records.document("files", event)) ?? {});
  const today = latestRelease(ledger);
  const versions = ledger.releases
    .toSorted((a, b) => Number(a === today) - Number(b === today))
    .map(({ version, minReader, contract, reason, withdrawn }) => ({
      version,
      minReader,
      contract,
      reason,
      withdrawn: withdrawn !== undefined,
    }));
  return { event, versions, released: true, assignVersions: [], ...marksOf(ledger) };
}

/** Of a Protobuf file with several events, the newest version's first. */
async function subjectHistory(records: Records, event: string): Promise<CatalogEvent> {
  const contracts = await records.contracts(event);
  const versions: Version[] = [];
  let wanted: string | undefined;
  for (const { id, version, deleted } of (await records.versions(event)).reverse()) {
    const types = parseExactJson(contracts.get(id) ?? "[]") as StoredContract[];
    const type = types.find((stored) => stored.id === wanted) ?? types[0];
    if (deleted || !type) continue;
    wanted ??= type.id;
    versions.unshift({ version, minReader: 1, contract: (await schemaFormat(type.format)).open(event, type.document) });
  }
  return { event, versions, released: true, assignVersions: [] };
}
