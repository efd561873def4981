import { eventAnnotations } from "../../model/annotations.js";
import { type Consumer, consumedEvent, readsPath } from "../../model/consumer.js";
import type { Contract } from "../../model/contract.js";
import { canonicalJson } from "../../model/json.js";
import { grouped } from "../../model/words.js";
import { type FieldRow, fieldRows, labelsOf, MAX_FIELDS, typeName, unitPhrases } from "./fields.js";
import { type Content, type Html, html } from "./html.js";
import { commas, prose, table, tag } from "./layout.js";
import { consumerPath, fieldAnchor, UP } from "./paths.js";

export function consumerLink({ name }: Consumer, top = UP): Html {
  return html`<a href="${top}${consumerPath(name)}">${name}</a>`;
}

function nameCell({ field, path, meanings }: FieldRow, key: string | undefined): Content {
  const parent = path.slice(0, path.length - field.name.length);
  return [
    html`<code>${parent && html`<span class="faint">${parent}</span><wbr>`}${field.name}</code> `,
    path === key && tag("key", "accent"),
    field.deprecated && tag("deprecated", "warning"),
    meanings.some(({ sensitive }) => sensitive) && tag("sensitive", "error"),
  ];
}

function typeCell({ field, type, meanings, values }: FieldRow): Content {
  const remarks = [
    values.length > 0 && meanings.some(({ open }) => open) && "open",
    field.oneof ? `one of ${field.oneof}` : field.optional && "optional",
    field.default !== undefined && `default ${canonicalJson(field.default)}`,
  ].filter(Boolean);
  return html`<code>${type}</code>${remarks.length > 0 && html` <span class="faint">${commas(remarks)}</span>`}`;
}

function meaningCell(row: FieldRow): Content {
  const { doc, values } = row;
  return [
    unitPhrases(row).map((phrase) => html`<span class="unit">${prose(phrase)}</span> `),
    labelsOf(row).map((label) => tag(label)),
    doc && html`<p class="doc">${prose(doc)}</p>`,
    values.length > 0 &&
      html`<ul class="values">${values.map(({ value, label }) => html`<li><code>${value}</code> ${label && tag(label)}</li>`)}</ul>`,
  ];
}

/** A version's fields, and which of `consumers` read each. */
export function fieldTable(contract: Contract, consumers: readonly Consumer[]): Content {
  const rows = fieldRows(contract.shape);
  if (rows.length === 0)
    return html`<p class="faint">The payload is <code>${typeName(contract.shape)}</code>, with no named fields.</p>`;
  const { key } = eventAnnotations(contract);
  const readers = ({ path }: FieldRow): Content =>
    commas(
      consumers.flatMap((consumer) => {
        const consumed = consumedEvent(consumer, contract.event);
        return consumed && readsPath(consumed, path) ? consumerLink(consumer) : [];
      }),
    );
  const read = consumers.length > 0;
  return [
    table(
      ["Field", "Type", "Meaning", ...(read ? ["Read by"] : [])],
      rows.map((row) => ({
        id: fieldAnchor(row.path),
        cells: [nameCell(row, key), typeCell(row), meaningCell(row), ...(read ? [readers(row)] : [])],
      })),
    ),
    rows.length === MAX_FIELDS && html`<p class="faint">No more than ${grouped(MAX_FIELDS)} fields are listed.</p>`,
  ];
}
