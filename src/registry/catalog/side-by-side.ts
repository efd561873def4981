import { diffWordsWithSpace, type StructuredPatchHunk, structuredPatch } from "diff";
import { type Content, type Html, html } from "./html.js";

/** Past these, comparing takes long and shows little. */
const MAX_CHANGED_LINES = 3000;
const MAX_CHANGED_WORDS = 30;

function side(kind: "same" | "old" | "new", number: number, text: Content): Html {
  return html`<td class="number ${kind}">${number}</td><td class="${kind}">${text}</td>`;
}

const BLANK = html`<td class="number blank"></td><td class="blank"></td>`;

/** Two lines that stand beside each other, with the words that differ marked. */
function marked(old: string, next: string): [Content, Content] {
  const words = diffWordsWithSpace(old, next, { maxEditLength: MAX_CHANGED_WORDS });
  if (!words) return [old, next];
  return [
    words.map(({ value, added, removed }) => !added && (removed ? html`<del>${value}</del>` : value)),
    words.map(({ value, added, removed }) => !removed && (added ? html`<ins>${value}</ins>` : value)),
  ];
}

function rowsOf({ lines, oldStart, newStart }: StructuredPatchHunk): Html[] {
  const rows: Html[] = [];
  let [oldLine, newLine, at] = [oldStart, newStart, 0];
  const take = (mark: string): string[] => {
    const start = at;
    while (lines[at]?.[0] === mark) at++;
    return lines.slice(start, at).map((line) => line.slice(1));
  };
  while (at < lines.length) {
    for (const text of take(" "))
      rows.push(html`<tr>${side("same", oldLine++, text)}${side("same", newLine++, text)}</tr>`);
    const [removed, added] = [take("-"), take("+")];
    for (let index = 0; index < Math.max(removed.length, added.length); index++) {
      const [old, next] = [removed[index], added[index]];
      const [left, right] = old === undefined || next === undefined ? [old, next] : marked(old, next);
      rows.push(
        html`<tr>${left === undefined ? BLANK : side("old", oldLine++, left)}${right === undefined ? BLANK : side("new", newLine++, right)}</tr>`,
      );
    }
  }
  return rows;
}

export interface Labelled {
  readonly label: string;
  readonly text: string;
}

export function sideBySide(older: Labelled, newer: Labelled): Html {
  const lines = ({ text }: Labelled): string => `${text.trimEnd()}\n`;
  const patch = structuredPatch("", "", lines(older), lines(newer), "", "", {
    context: 4,
    maxEditLength: MAX_CHANGED_LINES,
  });
  if (!patch) return html`<p class="faint">Too many lines differ to show them side by side.</p>`;
  if (patch.hunks.length === 0) return html`<p class="faint">The schema is the same as in ${older.label}.</p>`;
  return html`<table class="diff"><colgroup><col class="number"><col><col class="number"><col></colgroup>
    <thead><tr><th colspan="2" scope="col">${older.label}</th><th colspan="2" scope="col">${newer.label}</th></tr></thead>
    ${patch.hunks.map((hunk) => html`<tbody>${rowsOf(hunk)}</tbody>`)}</table>`;
}
