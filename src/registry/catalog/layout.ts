import { type Content, type Html, html } from "./html.js";
import { CONSUMERS_PATH, listPath } from "./paths.js";

const POLICY =
  "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'";

export interface Frame {
  readonly title: string;
  /** The way from the page to the catalog's top. */
  readonly top: string;
  readonly section: "Events" | "Consumers";
}

export function layout({ title, top, section }: Frame, content: Content): Html {
  const tab = (name: Frame["section"], path: string): Html =>
    html`<a href="${top}${path}" aria-current="${String(name === section)}">${name}</a>`;
  return html`<!doctype html>
    <html lang="en">
    <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${POLICY}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${title} · Event catalog</title>
    <link rel="icon" href="${top}icon.svg">
    <link rel="stylesheet" href="${top}catalog.css">
    <script defer src="${top}catalog.js"></script>
    </head>
    <body>
    <a class="skip" href="#content">Skip to content</a>
    <header>
      <a class="brand" href="${top}${listPath(1)}"><img src="${top}icon.svg" alt="" width="22" height="22">Event catalog</a>
      <nav class="tabs" aria-label="Sections">${tab("Events", listPath(1))}${tab("Consumers", CONSUMERS_PATH)}</nav>
      <search hidden>
        <input id="search" type="search" aria-label="Search" placeholder="Search events, fields, units" autocomplete="off" spellcheck="false">
        <kbd aria-hidden="true">/</kbd>
      </search>
    </header>
    <main>
      <section id="results" aria-label="Search results" hidden><p role="status"></p><ul class="hits"></ul></section>
      <div id="content" tabindex="-1">${content}</div>
    </main>
    </body>
    </html>
  `;
}

export type Tone = "plain" | "good" | "warning" | "error" | "accent";

export function tag(text: string, tone: Tone = "plain"): Html {
  return html`<span class="tag ${tone}">${text}</span> `;
}

/** On a narrow screen each row becomes a card, whose cells then name their columns. */
export function table(columns: readonly string[], rows: readonly { id?: string; cells: readonly Content[] }[]): Html {
  const body = rows.map(
    ({ id, cells: [first, ...others] }) =>
      html`<tr${id !== undefined && html` id="${id}"`}><th scope="row">${first}</th>${others.map(
        (cell, index) => html`<td data-column="${columns[index + 1]}">${cell}</td>`,
      )}</tr>\n`,
  );
  return html`<table class="listing"><thead><tr>${columns.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead>
    <tbody>${body}</tbody></table>`;
}

/** The facts that have a value. */
export function facts(all: Readonly<Record<string, Content>>): Html {
  const known = Object.entries(all).filter(([, value]) => value);
  return html`<dl class="facts">${known.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

export function commas(items: readonly Content[]): Content {
  return items.map((item, index) => [index > 0 && ", ", item]);
}

/** Text in which `code` is set apart. */
export function prose(text: string): Content {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));
}
