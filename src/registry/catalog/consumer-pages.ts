import type { ConsumedEvent, Consumer } from "../../model/consumer.js";
import { currentVersion } from "../../model/contract.js";
import { counted } from "../../model/words.js";
import { consumerLink } from "./field-table.js";
import { type Content, type Html, html } from "./html.js";
import { commas, facts, layout, table, tag } from "./layout.js";
import { eventPath, UP } from "./paths.js";
import type { CatalogSource } from "./source.js";

export function consumersPage({ consumers }: CatalogSource): Html {
  const rows = consumers.map((consumer) => ({
    cells: [consumerLink(consumer, ""), consumer.owner, counted(Object.keys(consumer.events).length, "event")],
  }));
  return layout(
    { title: "Consumers", top: "", section: "Consumers" },
    html`<h1>Consumers</h1>
      <p class="lead">Each says which fields it reads, in a file in <code>contracts/consumers</code>.</p>
      ${rows.length > 0 ? table(["Consumer", "Owner", "Reads"], rows) : html`<p class="faint">None is declared yet.</p>`}`,
  );
}

async function cellsOf(source: CatalogSource, event: string, consumed: ConsumedEvent): Promise<Content[]> {
  const { version, fields, replaysFrom } = consumed;
  const today = source.events.includes(event) ? currentVersion(await source.history(event)) : undefined;
  const behind = today !== undefined && today.version > version;
  return [
    today ? html`<a href="${UP}${eventPath(event)}">${event}</a>` : [event, " ", tag("unknown", "warning")],
    [
      `v${version} `,
      behind &&
        (today.minReader > version ? tag(`cannot read v${today.version}`, "error") : tag(`v${today.version} is newer`)),
    ],
    fields ? commas(fields.map((path) => html`<code>${path}</code>`)) : "All",
    replaysFrom === undefined ? "The whole history" : `From v${replaysFrom}`,
  ];
}

export async function consumerPage(source: CatalogSource, consumer: Consumer): Promise<Html> {
  const { name, owner, events, rejectsUnknownFields } = consumer;
  const rows: { cells: Content[] }[] = [];
  for (const [event, consumed] of Object.entries(events)) rows.push({ cells: await cellsOf(source, event, consumed) });
  return layout(
    { title: name, top: UP, section: "Consumers" },
    html`<h1>${name}</h1>
      ${facts({ Owner: owner, "Unknown fields": rejectsUnknownFields ? "Rejected" : "Skipped" })}
      <h2>Reads</h2>${table(["Event", "Version", "Fields", "Replays"], rows)}`,
  );
}
