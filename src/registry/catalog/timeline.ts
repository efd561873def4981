import { currentVersion, type Version } from "../../model/contract.js";
import { type FieldRow, fieldRows, labelsOf, MAX_FIELDS, unitPhrases } from "./fields.js";
import { type Content, type Html, html } from "./html.js";
import { prose, tag } from "./layout.js";
import { UP, versionPath } from "./paths.js";
import type { CatalogEvent } from "./source.js";

const LISTED_CHANGES = 6;

/** The version that this one changed: the newest before it that stands, or the one that was withdrawn with it. */
export function predecessorOf({ versions }: CatalogEvent, { version, withdrawn }: Version): Version | undefined {
  const earlier = versions.filter((other) => other.version < version).sort((a, b) => a.version - b.version);
  return earlier.findLast((other) => withdrawn || !other.withdrawn) ?? earlier.at(-1);
}

export function isUnreleased(history: CatalogEvent, version: Version): boolean {
  return !history.released && version === currentVersion(history);
}

export function versionTags(history: CatalogEvent, entry: Version): Content {
  const { version, minReader, reason, withdrawn } = entry;
  const breaks = minReader === version && predecessorOf(history, entry) !== undefined;
  return [
    isUnreleased(history, entry)
      ? tag("unreleased", "warning")
      : entry === currentVersion(history) && tag("current", "good"),
    breaks ? tag("breaking", "error") : reason !== undefined && tag("correction", "warning"),
    withdrawn && tag("withdrawn"),
  ];
}

export function reasons({ withdrawals }: CatalogEvent, { version, reason }: Version): Content {
  const withdrawal = withdrawals?.get(version);
  return [
    reason && html`<blockquote>${prose(reason)}</blockquote>`,
    withdrawal && html`<blockquote>Withdrawn: ${prose(withdrawal)}</blockquote>`,
  ];
}

/** What is compared to say, in a few words, how a field changed. */
const ASPECTS: readonly ((row: FieldRow) => string)[] = [
  (row) => unitPhrases(row).join(", ") || "no unit",
  ({ type }) => type,
  (row) => labelsOf(row).join(", ") || "no label",
  ({ field }) => (field.optional ? "optional" : "required"),
  ({ field }) => (field.deprecated ? "deprecated" : "in use"),
  ({ values }) => `${values.length} values`,
];

function fieldChanges(older: readonly FieldRow[], newer: readonly FieldRow[]): Html[] {
  const [before, after] = [older, newer].map((rows) => new Map(rows.map((row) => [row.path, row])));
  const item = (kind: string, path: string, detail = ""): Html =>
    html`<li><span class="${kind}">${kind}</span> <code>${path}</code> ${prose(detail)}</li>`;
  // A field that is past the end of a list was neither added nor removed.
  const isWhole = (rows: readonly FieldRow[]): boolean => rows.length < MAX_FIELDS;
  const changed = [...(after ?? [])].flatMap(([path, row]) => {
    const was = before?.get(path);
    const aspect = was && ASPECTS.find((of) => of(was) !== of(row));
    if (!was) return isWhole(older) ? item("added", path) : [];
    return aspect ? item("changed", path, `${aspect(was)} → ${aspect(row)}`) : [];
  });
  return [
    ...changed,
    ...older.flatMap(({ path }) => (after?.has(path) || !isWhole(newer) ? [] : item("removed", path))),
  ];
}

function summary(history: CatalogEvent, version: Version): Content {
  const older = predecessorOf(history, version);
  if (!older) return html`<p class="faint">First version</p>`;
  const changes = fieldChanges(fieldRows(older.contract.shape), fieldRows(version.contract.shape));
  const more = changes.length - LISTED_CHANGES;
  return html`<ul class="changes">${changes.slice(0, LISTED_CHANGES)}${more > 0 && html`<li class="faint">and ${more} more</li>`}</ul>`;
}

/** Each version's page has the whole timeline. */
const details = new WeakMap<Version, Html>();

function detailsOf(history: CatalogEvent, entry: Version): Html {
  const known =
    details.get(entry) ?? html`${versionTags(history, entry)}${reasons(history, entry)}${summary(history, entry)}`;
  details.set(entry, known);
  return known;
}

/** Every version, newest first. */
export function timeline(history: CatalogEvent, shown?: Version): Html {
  const entries = history.versions
    .toSorted((a, b) => b.version - a.version)
    .map(
      (entry) => html`<li>
        <a href="${UP}${versionPath(history.event, entry.version)}" aria-current="${entry === shown ? "page" : "false"}">v${entry.version}</a>
        ${detailsOf(history, entry)}</li>`,
    );
  return html`<nav aria-label="Versions"><h2>Versions</h2><ol class="timeline">${entries}</ol></nav>`;
}
