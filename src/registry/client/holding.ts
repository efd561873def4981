import { saysTheSame } from "../../check/sameness.js";
import { formatFacts } from "../../formats/index.js";
import { sameSchema } from "../../history/events.js";
import type { Ledger, Release } from "../../history/ledger.js";
import type { Contract } from "../../model/contract.js";
import { InputError } from "../../model/input-error.js";
import { align } from "../../semantics/align.js";
import { compareMeaning } from "../../semantics/compare.js";
import type { SchemaEntry } from "../protocol.js";
import { withoutSpaces } from "../protocol-schema.js";
import type { Registry } from "./connect.js";
import { asEvent, type Contents, type Member } from "./contents.js";
import { ignoring } from "./http.js";
import { type Naming, recordName } from "./subjects.js";

/** A registered schema that is a release. */
export interface Match {
  readonly entry: SchemaEntry;
  /** Its id can frame the messages that generated code writes. */
  readonly frames: boolean;
}

/** A registered version of the event that the ledger does not account for. */
export interface Stranger {
  readonly entry: SchemaEntry;
  /** An error says why it does not load. */
  readonly contract: Contract | InputError;
}

/** What one subject holds of one event. */
export interface SubjectHolding {
  readonly subject: string;
  /** What the ending of its name says. */
  readonly minReader: number;
  /** By the release's version. */
  readonly matches: ReadonlyMap<number, Match>;
  /** Oldest first. */
  readonly strangers: readonly Stranger[];
  /** Versions that may be of this event and that nothing ties to it. */
  readonly unclaimed: readonly SchemaEntry[];
}

export interface Sought {
  readonly ledger: Ledger;
  /** The working schema and the released ones. */
  readonly contracts: readonly Contract[];
  readonly naming: Naming;
  /** By version, the ids that were recorded for this registry. */
  readonly ids: Readonly<Record<string, number>>;
  /** Those that are known to be of some event, the project's or another's. */
  readonly allIds: ReadonlySet<number>;
}

export interface Place extends Pick<SubjectHolding, "subject" | "minReader"> {
  /** It is meant for this event alone, whatever its versions call themselves. */
  readonly alone: boolean;
}

export async function holdingOf(registry: Registry, place: Place, sought: Sought): Promise<SubjectHolding> {
  const { subject, minReader, alone } = place;
  const { ledger, ids, allIds } = sought;
  const entries = await registry.reader.entries(subject);
  const matches = await printedMatches(registry, place, entries, ledger);
  const printed = new Set([...matches.values()].map(({ entry }) => entry.version));
  const strangers: Stranger[] = [];
  const unclaimed: SchemaEntry[] = [];
  for (const entry of entries.filter(({ version }) => !printed.has(version))) {
    const contents = await registry.reader.contents(entry);
    if (contents instanceof InputError) {
      strangers.push({ entry, contract: contents });
      continue;
    }
    const isRecorded = Object.values(ids).includes(entry.id);
    const member =
      namedIn(contents, sought) ??
      (isRecorded ? contents.events.find(({ name }) => name === undefined) : undefined) ??
      (alone ? await renamedIn(registry, subject, contents, sought) : undefined);
    if (!member) {
      if (!allIds.has(entry.id) && contents.events.some(({ name }) => name === undefined)) unclaimed.push(entry);
      continue;
    }
    const contract = await asEvent(ledger.event, member.contract);
    let known = false;
    for (const release of ledger.releases) {
      if (!(await covers(release, contract))) continue;
      known = true;
      const before = matches.get(release.version);
      // A recorded id is kept, since messages were framed with it.
      const better = !before || (member.primary && (!before.frames || ids[release.version] === entry.id));
      if (better && (await saysTheSame(release.contract, contract)))
        matches.set(release.version, { entry, frames: member.primary });
    }
    if (!known) strangers.push({ entry, contract });
  }
  return { subject, minReader, matches, strangers, unclaimed };
}

/** The versions that `publish` registered, found without compiling them. */
async function printedMatches(
  { client, printer }: Registry,
  { subject, minReader }: Place,
  entries: readonly SchemaEntry[],
  { releases }: Ledger,
): Promise<Map<number, Match>> {
  const matches = new Map<number, Match>();
  const belonging = releases.filter((release) => release.minReader === minReader);
  const byText = new Map(entries.map((entry) => [entry.schema.trim(), entry]));
  const keep = (release: Release, entry: SchemaEntry | undefined): void => {
    if (entry) matches.set(release.version, { entry, frames: true });
  };
  for (const release of belonging) {
    const text = (await printer.text(release.contract)).trim();
    keep(
      release,
      byText.get(text) ?? (formatFacts[release.format].isJson ? byText.get(withoutSpaces(text)) : undefined),
    );
  }
  // Confluent reprints what it stores, and only it knows how.
  for (const release of belonging.filter(({ version }) => !matches.has(version))) {
    const body = entries.length > 0 && (await printer.body(release.contract));
    const found = body ? await client.lookup(subject, body).catch(ignoring(401, 403)) : undefined;
    keep(
      release,
      entries.find(({ version }) => version === found?.version),
    );
  }
  return matches;
}

/** The release is this schema, and says at least as much. Confluent drops the comments of a `.proto`. */
async function covers({ contract: released }: Release, contract: Contract): Promise<boolean> {
  if (!(await sameSchema(released, contract))) return false;
  const alignment = align(contract.shape, released.shape);
  return (await compareMeaning(contract, released, alignment, { older: "", newer: "" })).length === 0;
}

function namedIn({ events, parts, union }: Contents, { ledger, contracts }: Sought): Member | undefined {
  const records = new Set(contracts.flatMap((contract) => recordName(contract) ?? []));
  const members = [...events, ...(union ? [union] : []), ...parts];
  return (
    members.find(({ name }) => name === ledger.event) ??
    events.find(({ contract }) => contract.format !== "json-schema" && records.has(recordName(contract) ?? ""))
  );
}

async function renamedIn(
  { reader }: Registry,
  subject: string,
  { events, union }: Contents,
  { naming, contracts }: Sought,
): Promise<Member | undefined> {
  if (union) return contracts.some(({ shape }) => shape.kind === "union") ? union : undefined;
  const [first] = events;
  if (!first || (first.name !== undefined && naming.events.has(first.name))) return undefined;
  const titled = contracts.some((contract) => recordName(contract) === recordName(first.contract));
  return first.name === undefined || titled || !(await reader.mixesEvents(subject)) ? first : undefined;
}
