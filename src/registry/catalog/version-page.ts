import { compareWithBaselines } from "../../check/compare.js";
import { schemaFormat } from "../../formats/index.js";
import { readersOf } from "../../model/consumer.js";
import type { Contract, Version } from "../../model/contract.js";
import type { Finding } from "../../model/finding.js";
import { formatJson } from "../../model/json.js";
import { defaultSettings } from "../../model/settings.js";
import { fieldTable } from "./field-table.js";
import { type Content, type Html, html } from "./html.js";
import { layout, prose, tag } from "./layout.js";
import { eventPath, UP } from "./paths.js";
import { type Labelled, sideBySide } from "./side-by-side.js";
import type { CatalogEvent, CatalogSource } from "./source.js";
import { isUnreleased, predecessorOf, reasons, timeline, versionTags } from "./timeline.js";

const MAX_WITNESS_LENGTH = 2000;

const texts = new WeakMap<Contract, string>();

async function printed({ version, contract }: Version): Promise<Labelled> {
  const text = texts.get(contract) ?? (await (await schemaFormat(contract.format)).print(contract));
  texts.set(contract, text);
  return { label: `v${version}`, text };
}

function findingCard({ severity, rule, path, direction, message, witness, fix }: Finding, unreleased: boolean): Html {
  const payload = witness && formatJson(witness.payload);
  return html`<li>
    <p>${tag(rule, severity === "note" ? "plain" : severity)}${path && html`<code>${path}</code>`} <span class="faint">${direction === "both" ? "both ways" : direction}</span></p>
    <p class="doc">${prose(message)}</p>
    ${payload && html`<pre>${payload.slice(0, MAX_WITNESS_LENGTH)}${payload.length > MAX_WITNESS_LENGTH && "…"}</pre>`}
    ${witness?.outcome && html`<p class="faint">The reader: ${witness.outcome}</p>`}
    ${unreleased && fix && html`<p class="faint">${prose(fix)}</p>`}</li>`;
}

async function comparison(
  source: CatalogSource,
  history: CatalogEvent,
  older: Version,
  newer: Version,
): Promise<Content> {
  const { mode = defaultSettings.mode, objects = defaultSettings.objects } = source;
  const [before, after] = [await printed(older), await printed(newer)];
  const baseline = { label: before.label, contract: older.contract, version: older.version };
  const unreleased = isUnreleased(history, newer);
  // Today's consumers say nothing of a past release.
  const consumers = unreleased ? readersOf(history.event, source.consumers) : [];
  const options = { mode, objects, consumers, label: after.label };
  const changes = await compareWithBaselines(newer.contract, [baseline], options);
  const cards = changes.map(({ finding }) => findingCard(finding, unreleased));
  return html`<h2>Findings against ${before.label}</h2>
    ${
      cards.length > 0
        ? html`<ul class="findings">${cards}</ul>`
        : html`<p>${tag(mode === "full" ? "none" : `none ${mode}`, "good")} The fields that they share read the same, and mean the same.</p>`
    }
    <h2>Changes</h2>${sideBySide(before, after)}`;
}

export async function versionPage(source: CatalogSource, history: CatalogEvent, entry: Version): Promise<Html> {
  const { event } = history;
  const { version, minReader, contract } = entry;
  const older = predecessorOf(history, entry);
  return layout(
    { title: `${event} v${version}`, top: UP, section: "Events" },
    html`<h1><a href="${UP}${eventPath(event)}">${event}</a> v${version} ${versionTags(history, entry)}</h1>
      ${!isUnreleased(history, entry) && html`<p class="lead">Its rows need a reader of v${minReader} or later.</p>`}
      ${reasons(history, entry)}
      <div class="columns"><div>
        ${older && (await comparison(source, history, older, entry))}
        <h2>Fields</h2>${fieldTable(contract, [])}
        <details><summary>The whole schema</summary><pre>${(await printed(entry)).text}</pre></details>
      </div>${timeline(history, entry)}</div>`,
  );
}
