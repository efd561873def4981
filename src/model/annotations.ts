import { isJsonObject, type Json } from "./json.js";
import type { Encoding } from "./structure.js";

export interface EventAnnotations {
  readonly type?: string;
  readonly owner?: string;
  readonly key?: string;
  readonly kind?: "snapshot" | "delta";
  readonly invariants?: readonly string[];
  readonly encoding?: Encoding;
}

export interface FieldAnnotations {
  readonly unit?: string;
  readonly scale?: number;
  readonly currency?: string;
  readonly currencyField?: string;
  readonly zone?: string;
  readonly meaning?: string;
  readonly values?: Readonly<Record<string, { readonly meaning?: string }>>;
  readonly open?: boolean;
  readonly sensitive?: boolean;
}

export interface AnnotationKey {
  /** What the value must be, to follow "must be". */
  readonly expected: string;
  readonly accepts: (value: Json) => boolean;
}

const text: AnnotationKey = { expected: "a string", accepts: (value) => typeof value === "string" && value !== "" };
const flag: AnnotationKey = { expected: "true or false", accepts: (value) => typeof value === "boolean" };

function oneOf(...choices: string[]): AnnotationKey {
  return {
    expected: `one of ${choices.map((choice) => `"${choice}"`).join(", ")}`,
    accepts: (value) => choices.some((choice) => choice === value),
  };
}

function isValueAnnotation(value: unknown): boolean {
  return (
    isJsonObject(value) && Object.entries(value).every(([key, label]) => key === "meaning" && typeof label === "string")
  );
}

export const eventKeys: Record<keyof EventAnnotations, AnnotationKey> = {
  type: text,
  owner: text,
  key: text,
  kind: oneOf("snapshot", "delta"),
  invariants: {
    expected: "a list of CEL expressions",
    accepts: (value) => Array.isArray(value) && value.every(text.accepts),
  },
  encoding: oneOf("binary", "json", "both"),
};

export const fieldKeys: Record<keyof FieldAnnotations, AnnotationKey> = {
  unit: text,
  scale: {
    expected: "a whole number from -30 to 30",
    accepts: (value) => Number.isInteger(value) && Math.abs(Number(value)) <= 30,
  },
  currency: text,
  currencyField: text,
  zone: text,
  meaning: text,
  values: {
    expected: 'an object such as { "SETTLED": { "meaning": "funds-moved" } }',
    accepts: (value) => isJsonObject(value) && Object.values(value).every(isValueAnnotation),
  },
  open: flag,
  sensitive: flag,
};

/** The well-formed keys of an annotation. The `schema/` rules report the others. */
function wellFormed(written: Json | undefined, keys: Record<string, AnnotationKey>): object {
  if (!isJsonObject(written)) return {};
  const accepted = Object.entries(written).filter(
    ([key, value]) => Object.hasOwn(keys, key) && keys[key]?.accepts(value ?? null),
  );
  return Object.fromEntries(accepted);
}

export function eventAnnotations(of: { readonly annotations?: Json }): EventAnnotations {
  return wellFormed(of.annotations, eventKeys);
}

export function fieldAnnotations(of: { readonly annotations?: Json }): FieldAnnotations {
  return wellFormed(of.annotations, fieldKeys);
}
