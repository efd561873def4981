import pMap from "p-map";
import { saysTheSame } from "../../check/sameness.js";
import { registryRules as rules } from "../../history/registry-rules.js";
import type { Contract } from "../../model/contract.js";
import { type Finding, finding } from "../../model/finding.js";
import { groupBy } from "../../model/groups.js";
import { InputError } from "../../model/input-error.js";
import { didYouMean } from "../../model/suggest.js";
import { contextOf, type SchemaEntry } from "../protocol.js";
import { PARALLEL } from "./confluent.js";
import { asEvent, type Member } from "./contents.js";
import { labelOf, type RegistryReader } from "./reader.js";
import { recordName, splitSubject } from "./subjects.js";

export interface FoundVersion {
  readonly entry: SchemaEntry;
  readonly contract: Contract;
  /** The producer's, as the subject's name gives it. */
  readonly minReader: number;
  /** No other event has its id. */
  readonly identifies: boolean;
  readonly frames: boolean;
}

/** An event as a subject, and those of its breaks, hold it. */
export interface FoundEvent {
  readonly event: string;
  readonly base: string;
  /** Oldest first, and never empty. */
  readonly versions: readonly FoundVersion[];
}

export interface Discovery {
  readonly events: FoundEvent[];
  readonly findings: Finding[];
}

/** The bases of subjects that the user named. */
export function basesNamed(reader: RegistryReader, subjects: readonly string[]): string[] {
  const { families } = reader;
  return subjects.map((subject) => {
    const { base } = splitSubject(subject);
    if (families.has(base)) return base;
    throw new InputError(`${reader.client.url} has no subject "${subject}".${didYouMean(subject, families.keys())}`);
  });
}

/** The bases of all subjects but those of keys, of other contexts, and of types that only other schemas use. */
export async function eventBases(reader: RegistryReader, except: ReadonlySet<string>): Promise<string[]> {
  const families = [...reader.families].filter(
    ([base]) => !/-key$|\.proto$/.test(base) && !contextOf(base) && !except.has(base),
  );
  const entries = await pMap(
    families.flatMap(([, subjects]) => subjects),
    (subject) => reader.entries(subject),
    PARALLEL,
  );
  const used = new Set<string>();
  for (const entry of entries.flat().filter(({ references }) => references?.length)) {
    const contents = await reader.contents(entry);
    if (contents instanceof InputError || !contents.union)
      for (const { subject } of entry.references ?? []) used.add(subject);
  }
  return families
    .map(([base]) => base)
    .filter((base) => base.endsWith("-value") || !used.has(base))
    .sort();
}

/** The name for a subject's schema that declares no type. Only one that the user chose for it prevails over a title. */
export interface Expected {
  readonly name: string;
  readonly isChosen: boolean;
}

/** The events of these subjects. Where several hold one record, the longest history stands for it. */
export async function discover(
  reader: RegistryReader,
  bases: readonly string[],
  expected?: (base: string) => Expected | undefined,
): Promise<Discovery> {
  const found = await pMap(new Set(bases), (base) => eventsUnder(reader, base, expected?.(base)), PARALLEL);
  const findings = found.flatMap((one) => one.findings);
  const byName = groupBy(
    found.flatMap(({ events }) => events),
    ({ event }) => event,
  );
  const events = [...byName].flatMap(([event, rivals]) => {
    const [longest, ...others] = rivals.sort((a, b) => b.versions.length - a.versions.length) as [
      FoundEvent,
      ...FoundEvent[],
    ];
    const recordOf = ({ versions }: FoundEvent): string | undefined =>
      versions.map(({ contract }) => recordName(contract)).at(-1);
    if (others.length === 0) return longest;
    const same = others.every((other) => recordOf(other) === recordOf(longest));
    const outcome = same ? `Only ${longest.base} was taken.` : "They are different records, so none was taken.";
    const message = `This event is in ${rivals.map(({ base }) => base).join(" and ")}. ${outcome}`;
    findings.push(
      finding(rules.pulled, {
        event,
        message,
        change: message,
        severity: "warning",
        fix: "Choose one with --subject.",
      }),
    );
    return same ? longest : [];
  });
  return { events, findings };
}

async function eventsUnder(reader: RegistryReader, base: string, expected: Expected | undefined): Promise<Discovery> {
  const findings: Finding[] = [];
  const leaveOut = (entry: SchemaEntry, why: string): void => {
    const message = `The registry's ${labelOf(entry)} was left out: ${why}`;
    findings.push(
      finding(rules.pulled, {
        message,
        change: labelOf(entry),
        severity: "warning",
        fix: "Generated readers will refuse messages with its id.",
      }),
    );
  };
  const held: { entry: SchemaEntry; members: readonly Member[] }[] = [];
  let mixed = false;
  for (const subject of reader.families.get(base) ?? []) {
    for (const entry of await reader.entries(subject)) {
      const contents = await reader.contents(entry);
      if (contents instanceof InputError) leaveOut(entry, contents.message);
      else if (!contents.union) held.push({ entry, members: contents.events });
      else if (contents.union.name !== undefined) held.push({ entry, members: [contents.union] });
      else
        leaveOut(
          entry,
          "it is a union of several events. Those that have subjects of their own can be taken from there.",
        );
    }
    mixed ||= await reader.mixesEvents(subject);
  }
  mixed ||= held.some(({ members }) => members.length > 1);
  const newest = held.flatMap(({ members }) => members.filter(({ name }) => name !== undefined)).at(-1);
  const newestName = newest?.isTitled && expected?.isChosen ? expected.name : newest?.name;
  const guess = base.replace(/-value$/, "").replace(/[^\w-]/g, "-");
  const fix = `If its producer has another name for it, delete its folder in the ledger. Then run \`pull NAME --subject ${base}\` or, after \`init\`, rename its schema's file and run \`release\`.`;
  if (!mixed && held.length > 0 && (newestName ?? expected) === undefined && !/^\w+$/.test(base)) {
    const message = `The schema in ${base} has no title or type, so its event is called ${guess}. Messages that name another type are not read as it.`;
    findings.push(finding(rules.pulled, { event: guess, message, change: base, severity: "warning", fix }));
  }
  if (!mixed && newest?.isTitled && expected?.name !== newest.name) {
    const message = `The schema in ${base} has no type, and its title gives ${newest.name}. Only messages that name ${newestName} are read as it.`;
    findings.push(finding(rules.pulled, { event: newestName, message, change: base, severity: "note", fix }));
  }
  const byEvent = new Map<string, FoundVersion[]>();
  for (const { entry, members } of held) {
    for (const member of members) {
      const event = mixed ? member.name : (newestName ?? expected?.name ?? guess);
      if (!event) {
        leaveOut(entry, "the subject holds several events, and it has no title to say which it is.");
        continue;
      }
      const versions = byEvent.get(event) ?? [];
      const [contract, last] = [await asEvent(event, member.contract), versions.at(-1)];
      const { minReader } = splitSubject(entry.subject);
      const identifies = members.length === 1;
      // Only another event of the same file changed.
      if (!identifies && last?.minReader === minReader && (await saysTheSame(last.contract, contract))) continue;
      byEvent.set(event, [...versions, { entry, contract, minReader, identifies, frames: member.primary }]);
    }
  }
  return { events: [...byEvent].map(([event, versions]) => ({ event, base, versions })), findings };
}
