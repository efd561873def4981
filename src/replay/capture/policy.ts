import { fieldAnnotations } from "../../model/annotations.js";
import { allFields, heldShapes } from "../../model/shape.js";
import { currencyOf, holdsCurrency } from "../currency.js";
import { isEventTime, secondsPerTick } from "../epochs.js";
import type { EventJudge } from "../judge.js";
import { isWithin } from "../privacy.js";
import type { Site } from "../site.js";
import { isDeclared, NUMERAL, type Policy } from "./draft.js";

/** The unit "1" is given to ids as well as to counts, and a number this large may be either. */
const LEAST_SERIAL = 100_000;

/** What stays in the clear in a row of today's type. `kept` are the paths that the user lets through. */
export function todaysPolicy({ privacy }: EventJudge, occurredAt: string | undefined, kept: readonly string[]): Policy {
  return {
    isSecret: (site) => privacy.isSecret(site),
    isKey: (site) => privacy.isKey(site),
    keeps(site: Site, value: unknown): boolean {
      const { shape, meaning } = site;
      if (privacy.isKey(site)) return false;
      if (kept.some((path) => isWithin(site.path, path))) return true;
      if (typeof value === "boolean") return !privacy.isPersonal(site);
      if (shape.kind === "enum") return isDeclared(shape, value) && !privacy.isPersonal(site);
      if (shape.kind === "record")
        return shape.name === "google.protobuf.Timestamp" && isEventTime(Date.parse(String(value)), occurredAt);
      if (!site.isNumber) return typeof value === "string" && holdsCurrency(site) && currencyOf(value).code !== "";
      // Text in a numeric field is a mistake, and could be anything.
      if (!NUMERAL.test(String(value)) || (typeof value === "string" && !mayBeQuoted(site))) return false;
      if (meaning.unit === "1" && Math.abs(Number(value)) >= LEAST_SERIAL && !privacy.inInvariant(site)) return false;
      const tick = secondsPerTick(meaning);
      return tick === undefined ? privacy.shows(site) : isEventTime(Number(value) * tick * 1000, occurredAt);
    },
  };
}

/** `hidden` are the sites at which a row has values that do not stay. */
export function hasSensitiveFields({ root, privacy }: EventJudge, hidden: readonly Site[]): boolean {
  if (hidden.some((site) => privacy.isPersonal(site) && (site.isNumber || !isText(site)))) return true;
  const described = allFields(root.shape).flatMap(({ field }) => [field, ...heldShapes(field.shape)]);
  return described.some((one) => fieldAnnotations(one).sensitive);
}

/**
 * For a row in an older type. An upcaster may move any of its fields into one that is sensitive today, so where there
 * is such a field, only paths that are clear today stay so.
 */
export function olderPolicy(today: Policy, clearToday: ReadonlySet<string>, anySensitive: boolean): Policy {
  return {
    isKey: today.isKey,
    isSecret: (site) =>
      today.isSecret(site) || (anySensitive && !clearToday.has(site.path) && (site.isNumber || !isText(site))),
    keeps: (site, value) =>
      today.keeps(site, value) || (site.isNumber && typeof value !== "string" && clearToday.has(site.path)),
  };
}

/** ProtoJSON quotes any number. Elsewhere only a type that has text for its values does. */
function mayBeQuoted({ shape, field }: Site): boolean {
  return field?.number !== undefined || (shape.kind === "scalar" && shape.type !== "integer" && shape.type !== "float");
}

function isText(site: Site): boolean {
  return site.shape.kind === "scalar" && site.shape.type === "string" && !holdsCurrency(site);
}
