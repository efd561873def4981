import { formatFacts } from "../../formats/index.js";
import { eventAnnotations } from "../../model/annotations.js";
import { readersOf } from "../../model/consumer.js";
import { currentVersion } from "../../model/contract.js";
import { counted } from "../../model/words.js";
import { eventTags } from "./event-page.js";
import { consumerLink } from "./field-table.js";
import { type Content, type Html, html } from "./html.js";
import { commas, layout, prose, table } from "./layout.js";
import { EVENTS_PER_PAGE, eventPath, listPath } from "./paths.js";
import type { CatalogSource } from "./source.js";

export function listPages({ events }: CatalogSource): number[] {
  return Array.from({ length: Math.max(1, Math.ceil(events.length / EVENTS_PER_PAGE)) }, (_, index) => index + 1);
}

export function firstSentence(doc = ""): string {
  return /^.{0,200}?(?:\.(?=\s|$)|$)/s.exec(doc)?.[0] ?? `${doc.slice(0, 200)}…`;
}

async function cellsOf(source: CatalogSource, event: string): Promise<Content[]> {
  const history = await source.history(event);
  const { contract, version } = currentVersion(history);
  return [
    html`<a href="${eventPath(event)}">${event}</a> ${eventTags(history)}${contract.doc && html`<p class="faint">${prose(firstSentence(contract.doc))}</p>`}`,
    eventAnnotations(contract).owner,
    formatFacts[contract.format].title,
    `v${version}`,
    commas(readersOf(event, source.consumers).map((consumer) => consumerLink(consumer, ""))),
  ];
}

export async function listPage(source: CatalogSource, page: number): Promise<Html> {
  const events = source.events.toSorted().slice((page - 1) * EVENTS_PER_PAGE, page * EVENTS_PER_PAGE);
  const rows: { cells: Content[] }[] = [];
  for (const event of events) rows.push({ cells: await cellsOf(source, event) });
  const pages = listPages(source).map(
    (number) => html`<a href="${listPath(number)}" aria-current="${number === page ? "page" : "false"}">${number}</a>`,
  );
  return layout(
    { title: "Events", top: "", section: "Events" },
    html`<h1>Events</h1>
      <p class="lead">${counted(source.events.length, "event")}, and ${counted(source.consumers.length, "declared consumer")}.</p>
      ${rows.length > 0 && table(["Event", "Owner", "Format", "Version", "Read by"], rows)}
      ${pages.length > 1 && html`<nav class="tabs pages" aria-label="Pages">${pages}</nav>`}`,
  );
}
