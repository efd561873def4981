import { fieldAnnotations } from "../model/annotations.js";
import { withoutBrackets } from "../model/consumer.js";
import type { Contract } from "../model/contract.js";
import type { Finding } from "../model/finding.js";
import { allFields, type Described, type Field, fieldsAlong, heldShapes } from "../model/shape.js";
import { describeUnit, isEpoch, isMoney, parseUnit } from "../model/units.js";
import { counted, grouped } from "../model/words.js";
import type { Stored, StoredValue } from "../replay/fixtures.js";
import { minorDigits } from "../runtime/currencies.js";
import { fractionOf, tenToThe } from "../runtime/fraction.js";
import type { Meaning } from "../semantics/meaning.js";
import { semanticsRules } from "../semantics/rules.js";
import type { Change } from "./compare.js";

/** A semantic finding, with how many stored rows it affects and one of them. */
export function withEvidence(change: Change, stored: Stored): Finding {
  const { finding, before, after } = change;
  const { path, rule, message, direction } = finding;
  if (!rule.startsWith("semantics/") || direction !== "both") return finding;
  const holding =
    path === undefined ? [] : stored.valuesAt(path + (/(\[\]|\{\})*$/.exec(change.olderPath ?? "")?.[0] ?? ""));
  const { contract } = change.baseline;
  // Yen are the same in major and in minor units.
  const isAffected = (held: StoredValue): boolean => {
    const [was, is] = [before, after].map((meaning) => meaning && reading(held, meaning));
    return rule !== semanticsRules.unitChanged.id || !was || was !== is || Number(held.value) === 0;
  };
  const values = isSensitive(contract, fieldsAlong(contract.shape, change.olderPath ?? ""))
    ? []
    : holding
        .filter(({ value }) => value !== null && (change.value === undefined || value === change.value))
        .filter(isAffected);
  const holders = new Set(values.map(({ row }) => row));
  const isDefault = rule === semanticsRules.defaultChanged.id;
  const rows =
    path === undefined ? stored.rows : isDefault ? stored.rows.filter((row) => !holders.has(row)) : [...holders];
  // Values are read under the new schema, which skips a ProtoJSON field that was renamed.
  const isRenamed =
    contract.format === "protobuf" && withoutBrackets(change.olderPath ?? "") !== withoutBrackets(path ?? "");
  const faithful = isRenamed ? values.filter(({ row }) => row.payload?.kind === "bytes") : values;
  const example = faithful.find(({ value }) => Number(value) !== 0) ?? faithful[0];
  const row = (isDefault ? undefined : example?.row) ?? rows[0];
  if (!row) return finding;

  const name = row.eventId === undefined ? `${row.origin.source}:${row.origin.line}` : `Event ${row.eventId}`;
  const [was, is] = [before, after].map((meaning) => example && meaning && reading(example, meaning));
  const shown =
    !example || isDefault
      ? `One is ${name.replace(/^Event/, "event")}.`
      : was && is && was !== is
        ? `${name}: ${example.value} meant ${was} and would mean ${is}.`
        : `${name} has ${quoted(example.value)}.`;
  const effect = rule === semanticsRules.meaningRemoved.id || path === undefined ? "relied on it" : "would be misread";
  return {
    ...finding,
    count: rows.length,
    message: `${message}\n${counted(rows.length, "stored row")} ${effect}. ${shown}`,
  };
}

function quoted(value: unknown): string {
  return typeof value === "object"
    ? "a value for it"
    : typeof value === "string"
      ? JSON.stringify(value.slice(0, 60))
      : String(value);
}

/** What a stored number stands for: "EUR 100.00", a date, "250 milliseconds". */
function reading(
  { value, currency: stated }: StoredValue,
  { unit, scale = 0, currency = stated }: Meaning,
): string | undefined {
  if (unit === undefined || !(typeof value === "bigint" || (typeof value === "number" && Number.isFinite(value))))
    return undefined;
  const amount = fractionOf(value).times(tenToThe(-scale));
  const digits = isMoney(unit) ? minorDigits(currency ?? "") : undefined;
  if (digits !== undefined)
    return `${currency} ${grouped(amount.times(tenToThe(unit === "money.minor" ? -digits : 0)).toDecimal(digits) ?? "")}`;
  const tick = isEpoch(unit) ? parseUnit(unit)?.factor : undefined;
  const time = tick && new Date((amount.toNumber() * 1000 * Number(tick.times)) / Number(tick.per));
  if (time && !Number.isNaN(time.getTime())) return time.toISOString().replace(".000Z", "Z");
  return `${grouped(amount.toDecimal() ?? "")}${unit === "1" ? "" : ` ${describeUnit(unit)}`}`;
}

function isSensitive(contract: Contract, fields: readonly Field[]): boolean {
  const parts: Described[] = [
    contract,
    contract.shape,
    ...fields.flatMap((field) => [field, ...heldShapes(field.shape)]),
  ];
  return parts.some((part) => fieldAnnotations(part).sensitive);
}

/** Whether a whole stored row of it must not be shown. */
export function hasSecrets(contract: Contract): boolean {
  return isSensitive(
    contract,
    allFields(contract.shape).map(({ field }) => field),
  );
}
