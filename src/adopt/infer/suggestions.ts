import type { FieldAnnotations } from "../../model/annotations.js";
import { childPath } from "../../model/shape.js";
import { isMoney } from "../../model/units.js";
import { wordsOf } from "../../replay/names.js";
import { unitInName } from "../../semantics/unit-in-name.js";
import { isRequired, membersOf } from "./members.js";
import type { Place } from "./place.js";
import { isRare, isUsual, MISSING_SHARE } from "./rarity.js";
import type { EventSurvey } from "./survey.js";
import { EPOCH_UNITS } from "./traits.js";
import { isCurrencyName, isIdName, isMoneyName, isTimeName } from "./vocabulary.js";

/** Prices are often round, so this share of fractions is enough to tell major units. */
const MAJOR_SHARE = 0.1;

/** A field, and what stands around it. */
export interface Surroundings {
  readonly name: string;
  /** The fields of its own record that hold ISO 4217 codes. */
  readonly currencies: readonly string[];
  /** Whether its record, or one that holds it, names a currency in any spelling. */
  readonly priced: boolean;
  /** How many of its numbers were written with a decimal point. */
  readonly fractions: number;
}

export function holdsCurrency(name: string, { traits }: Place): boolean {
  return isCurrencyName(name) && isUsual(traits.currency, traits.string);
}

/** `fee_currency` for `fee_amount`, else the plain or the only one. */
function currencyOf({ name, currencies }: Surroundings): string | undefined {
  const qualifier = (currency: string): string[] =>
    wordsOf(currency).filter((word) => !/^(currency|ccy|code)$/.test(word));
  const fitting = currencies.filter((currency) => qualifier(currency).every((word) => wordsOf(name).includes(word)));
  const [best] = fitting.sort((a, b) => qualifier(b).length - qualifier(a).length);
  return best ?? (currencies.length === 1 ? currencies[0] : undefined);
}

/** Undefined where the values could be either: small whole numbers, or whole numbers mixed with a few fractions. */
function moneyUnit({ traits }: Place, fractions: number): string | undefined {
  if (traits.string > traits.number) return traits.decimal >= traits.string * MAJOR_SHARE ? "money.major" : undefined;
  const amounts = traits.number - traits.zero;
  if (!isRare(fractions, traits.number)) return fractions >= amounts * MAJOR_SHARE ? "money.major" : undefined;
  return traits.hundreds > amounts / 2 ? "money.minor" : undefined;
}

/** The unit of a field that holds numbers, or decimals as text, from its name and its values. */
export function suggestUnit(place: Place, around: Surroundings): FieldAnnotations {
  const { traits } = place;
  const named = unitInName(around.name);
  const epoch = EPOCH_UNITS.find((unit) => isUsual(traits[unit], traits.number - traits.zero));
  if (epoch && isTimeName(around.name)) return { unit: epoch };
  // `value_micros` beside a currency may be money or time.
  if (named?.orScale && around.priced) return {};
  if (named)
    return {
      unit: named.unit,
      scale: named.scale,
      currencyField: isMoney(named.unit) ? currencyOf(around) : undefined,
    };
  if (!around.priced || !isMoneyName(around.name)) return {};
  return { unit: moneyUnit(place, around.fractions), currencyField: currencyOf(around) };
}

/** The field that equals each row's aggregate id. Where rows name none, the id that the event is named after. */
export function suggestKey({ event, payloads, keyed }: EventSurvey): string | undefined {
  const always = (holder: Place, path: string): { path: string; name: string; field: Place }[] =>
    [...membersOf(holder, path).fields]
      .filter(([name, field]) => !name.includes(".") && isRequired(field, holder.traits.object))
      .filter(([, { traits, count }]) => isRare(traits.null, count, MISSING_SHARE))
      .map(([name, field]) => ({ path: childPath(path, name), name, field }));
  const top = always(payloads, "");
  const candidates = [...top, ...top.flatMap(({ field, path }) => always(field, path))];
  const matching = candidates.filter(({ field }) => isUsual(field.traits.key, keyed));
  if (matching.length > 0) return (matching.find(({ name }) => isIdName(name)) ?? matching[0])?.path;
  if (keyed > 0) return undefined;
  const subject = wordsOf(event).slice(0, -1).join("_");
  return top.find(({ name }) => `_${subject}_id`.endsWith(`_${wordsOf(name).join("_")}`) && name.length > 2)?.path;
}
