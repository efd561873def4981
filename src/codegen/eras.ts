import { currentVersion, type EventHistory, type Upcaster, type Version } from "../model/contract.js";

/** A run of versions without a break between them. */
export interface Era {
  readonly first: Version;
  /** The number of the version that began it, which the ledger may no longer hold. */
  readonly since: number;
  /** The version whose type their payloads are decoded to. */
  readonly head: Version;
  readonly members: readonly Version[];
  /** Absent for today's era. A change of format that has not been released as a break has no upcaster. */
  readonly exit?: { readonly upcaster?: Upcaster; readonly to: Version };
}

/** Today's era first, then the newest first. */
export function erasOf(history: EventHistory): Era[] {
  const today = currentVersion(history);
  const versions = history.versions.toSorted((a, b) => a.version - b.version);
  const live = versions.filter((version) => version === today || !version.withdrawn);
  const starts = live.filter(
    ({ upcaster, contract }, index) => upcaster || contract.format !== live[index - 1]?.contract.format,
  );
  const rolledBack = versions.filter((version) => version !== today && version.rollback);
  const startOf = (member: Version): Version | undefined =>
    rolledBack.includes(member) ? member : (starts.findLast(({ version }) => version <= member.version) ?? starts[0]);
  const eras = [...starts, ...rolledBack].map((first): Era => {
    const members = versions.filter((member) => startOf(member) === first);
    const head = members.findLast((member) => live.includes(member)) ?? first;
    const since = first === starts[0] ? first.minReader : first.version;
    if (head === today) return { first, since, head, members };
    const { rollback } = first;
    const to = rollback ? versions.find(({ version }) => version === rollback.to) : starts[starts.indexOf(first) + 1];
    return { first, since, head, members, exit: { upcaster: to && (rollback ?? to).upcaster, to: to ?? today } };
  });
  return eras.sort((a, b) => Number(b.head === today) - Number(a.head === today) || b.first.version - a.first.version);
}
