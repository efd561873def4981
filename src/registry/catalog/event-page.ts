import { formatFacts } from "../../formats/index.js";
import { eventAnnotations } from "../../model/annotations.js";
import { type Consumer, consumedEvent, readersOf } from "../../model/consumer.js";
import { currentVersion } from "../../model/contract.js";
import { consumerLink, fieldTable } from "./field-table.js";
import { type Content, type Html, html } from "./html.js";
import { commas, facts, layout, prose, tag } from "./layout.js";
import { UP } from "./paths.js";
import type { CatalogEvent } from "./source.js";
import { timeline } from "./timeline.js";

export function eventTags(history: CatalogEvent): Content {
  return [
    history.retired !== undefined && tag("retired", "error"),
    currentVersion(history).contract.deprecated && tag("deprecated", "warning"),
    !history.released && tag("unreleased", "warning"),
  ];
}

export function eventPage(history: CatalogEvent, all: readonly Consumer[]): Html {
  const { event, retired } = history;
  const { contract, version } = currentVersion(history);
  const { owner, key, kind, invariants = [] } = eventAnnotations(contract);
  const consumers = readersOf(event, all);
  const readers = consumers.map(
    (one) => html`${consumerLink(one)} <span class="faint">on v${consumedEvent(one, event)?.version}</span>`,
  );
  return layout(
    { title: event, top: UP, section: "Events" },
    html`<h1>${event} ${eventTags(history)}</h1>
      ${contract.doc && html`<p class="lead doc">${prose(contract.doc)}</p>`}
      ${retired && html`<blockquote>Retired: ${prose(retired)}</blockquote>`}
      ${facts({
        Owner: owner,
        Format: formatFacts[contract.format].title,
        Version: `v${version}`,
        Key: key && html`<code>${key}</code>`,
        Kind: kind === "snapshot" ? "Snapshot: the latest wins" : "Delta: every one counts",
        Consumers: readers.length > 0 ? commas(readers) : "None declared",
      })}
      <div class="columns"><div>
        <h2>Fields</h2>${fieldTable(contract, consumers)}
        ${invariants.length > 0 && html`<h2>Invariants</h2>${invariants.map((text) => html`<pre>${text}</pre>`)}`}
      </div>${timeline(history)}</div>`,
  );
}
