import { eventAnnotations } from "../../model/annotations.js";
import { readersOf } from "../../model/consumer.js";
import { currentVersion } from "../../model/contract.js";
import { fieldRows, labelsOf, unitPhrases } from "./fields.js";
import { firstSentence } from "./list-page.js";
import { consumerPath, eventPath } from "./paths.js";
import type { CatalogSource } from "./source.js";

/** What `assets/catalog/catalog.js` searches. `terms` are matched and not shown. */
type Entry = [
  name: string,
  path: string,
  about: string,
  terms: string,
  fields: [path: string, about: string, terms: string][],
];

function joined(parts: readonly (string | false | undefined)[], separator = " "): string {
  return parts.filter(Boolean).join(separator).replaceAll("`", "");
}

/** A script rather than JSON, since a page that was opened from a file cannot fetch. */
export async function searchIndex(source: CatalogSource): Promise<string> {
  const entries: Entry[] = [];
  for (const event of source.events.toSorted()) {
    const { contract } = currentVersion(await source.history(event));
    const fields = fieldRows(contract.shape).map((row): Entry[4][number] => [
      row.path,
      joined([...unitPhrases(row), ...labelsOf(row), firstSentence(row.doc)], " · "),
      joined([
        ...row.meanings.flatMap(({ unit, sensitive }) => [unit, sensitive && "sensitive"]),
        ...row.values.flatMap(({ value, label }) => [value, label]),
        row.field.deprecated && "deprecated",
      ]),
    ]);
    const about = joined([eventAnnotations(contract).owner, firstSentence(contract.doc)], " · ");
    entries.push([
      event,
      eventPath(event),
      about,
      joined(readersOf(event, source.consumers).map(({ name }) => name)),
      fields,
    ]);
  }
  for (const { name, owner } of source.consumers)
    entries.push([name, consumerPath(name), `consumer · ${owner}`, "", []]);
  return `window.catalogEntries = JSON.parse(${JSON.stringify(JSON.stringify(entries))});\n`;
}
