import { DRAFT_07 } from "../../formats/json-schema/keywords.js";
import type { FieldAnnotations } from "../../model/annotations.js";
import type { JsonObject } from "../../model/json.js";
import { childPath } from "../../model/shape.js";
import { isSensitiveName, personalPaths } from "../../replay/personal.js";
import { isRequired, membersOf } from "./members.js";
import type { Place } from "./place.js";
import { isRare, isUsual, MISSING_SHARE } from "./rarity.js";
import { holdsCurrency, type Surroundings, suggestKey, suggestUnit } from "./suggestions.js";
import type { EventSurvey } from "./survey.js";
import { enumValues } from "./symbols.js";
import { DECIMAL, type JsonType, type Traits, valueTypes } from "./traits.js";
import { isCategoryPath, isCurrencyName } from "./vocabulary.js";

export interface InferOptions {
  readonly owner?: string | undefined;
  /** Paths whose suggested unit, or whose use as a currency, the rows did not bear out. */
  readonly doubted: ReadonlySet<string>;
}

/** Where a value stands. A list's items stand where the list does; a map's values have no name. */
interface Position extends Omit<Surroundings, "fractions"> {
  readonly path: string;
  /** The names of its record's fields. */
  readonly siblings: readonly string[];
}

function typesOf({ traits, count }: Place): JsonType[] {
  const values = count - traits.null;
  const types = valueTypes.filter((type) => traits[type] > 0 && !isRare(traits[type], values));
  return types.length > 0 && !isRare(traits.null, count, MISSING_SHARE) ? [...types, "null"] : types;
}

function integerFormat({ wide, unsigned, negative }: Traits): string | undefined {
  return wide === 0 ? undefined : unsigned > 0 && negative === 0 ? "uint64" : "int64";
}

function textKeywords(traits: Traits): JsonObject {
  const format = (["uuid", "date-time", "date", "email", "uri"] as const).find((one) =>
    isUsual(traits[one], traits.string),
  );
  if (format) return { format };
  if (isUsual(traits["date-time"] + traits["iso-date-time"], traits.string)) return { format: "iso-date-time" };
  return {};
}

function isDecimalText({ decimal, digits, string }: Traits): boolean {
  return decimal > 0 && isUsual(decimal + digits, string);
}

function annotated(annotations: object): JsonObject {
  const stated = Object.entries(annotations).filter(([, value]) => value !== undefined);
  return stated.length > 0 ? { "x-outbox": Object.fromEntries(stated) } : {};
}

function namesIn({ fields, items, rest }: Place): string[] {
  return [...fields.keys(), ...[...fields.values(), items, rest].flatMap((inner) => (inner ? namesIn(inner) : []))];
}

class Inference {
  readonly #isPersonal: (path: string) => boolean;

  constructor(
    private readonly survey: EventSurvey,
    private readonly doubted: ReadonlySet<string>,
  ) {
    this.#isPersonal = personalPaths(survey.event, namesIn(survey.payloads));
  }

  schemaOf(place: Place, at: Position): JsonObject {
    const { traits } = place;
    const types = typesOf(place);
    if (types.length === 0 || place.isOpaque) return {};
    const fractions =
      traits.fraction + Math.min(this.survey.pointed.get(at.name) ?? 0, traits.number - traits.fraction);
    const whole = isRare(fractions + traits.huge, traits.number);
    const names = types.map((type) => (type === "number" && whole ? "integer" : type));
    const [only] = types.length === (types.includes("null") ? 2 : 1) ? types : [];

    const isCategory = only === "string" && isCategoryPath(at.path, at.name, at.siblings) && !this.#isPersonal(at.path);
    const values = isCategory ? enumValues(place) : undefined;
    const isQuantity = only === "number" || (only === "string" && isDecimalText(traits));
    const unit = isQuantity && !this.doubted.has(at.path) ? suggestUnit(place, { ...at, fractions }) : {};
    const sensitive = only !== "array" && only !== "boolean" && at.name !== "" && isSensitiveName(at.path);
    return {
      type: names.length === 1 ? names[0] : names,
      ...(only === "string" && textKeywords(traits)),
      ...(only === "string" && unit.unit && { pattern: DECIMAL.source }),
      ...(names.includes("integer") && { format: integerFormat(traits) }),
      ...(values && { enum: types.includes("null") ? [...values, null] : values }),
      ...annotated({ ...unit, open: values && true, sensitive: sensitive || undefined } satisfies FieldAnnotations),
      ...(types.includes("object") && this.#objectKeywords(place, at)),
      ...(types.includes("array") &&
        place.items && { items: this.schemaOf(place.items, { ...at, path: `${at.path}[]` }) }),
    };
  }

  #objectKeywords(place: Place, { name: own, path, priced: inherited }: Position): JsonObject {
    // A list of `users` holds records, though an object of that name is a map.
    const { fields, rest } = membersOf(place, path.endsWith("[]") ? "" : own);
    const currencies = [...fields]
      .filter(([name, field]) => holdsCurrency(name, field) && !this.doubted.has(childPath(path, name)))
      .map(([name]) => name);
    const siblings = [...fields.keys()];
    const priced = inherited || siblings.some(isCurrencyName);
    const properties = [...fields].map(([name, field]) => [
      name,
      this.schemaOf(field, { name, path: childPath(path, name), siblings, currencies, priced }),
    ]);
    const required = [...fields].flatMap(([name, field]) => (isRequired(field, place.traits.object) ? name : []));
    return {
      properties: fields.size > 0 ? Object.fromEntries(properties) : undefined,
      required: required.length > 0 ? required : undefined,
      additionalProperties:
        rest && this.schemaOf(rest, { name: "", path: `${path}{}`, siblings: [], currencies: [], priced }),
    };
  }
}

/** The JSON Schema that an event's rows keep, but for a rare few. */
export function inferSchema(survey: EventSurvey, { owner, doubted }: InferOptions): JsonObject {
  const root = { name: "", path: "", siblings: [], currencies: [], priced: false };
  return {
    $schema: DRAFT_07,
    ...annotated({ type: survey.event, owner, key: suggestKey(survey) }),
    ...new Inference(survey, doubted).schemaOf(survey.payloads, root),
  };
}
