import * as v from "valibot";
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
  readonly schema: v.GenericSchema;
  readonly accepts: (value: Json) => boolean;
}

const someText = v.pipe(v.string(), v.minLength(1));

function key(description: string, expected = "a string", type: v.GenericSchema = someText): AnnotationKey {
  const schema = v.pipe(type, v.description(description));
  return { expected, schema, accepts: (value) => v.is(schema, value) };
}

function choice(description: string, choices: string[]): AnnotationKey {
  return key(description, `one of ${choices.map((one) => `"${one}"`).join(", ")}`, v.picklist(choices));
}

export const eventKeys: Record<keyof EventAnnotations, AnnotationKey> = {
  type: key("The event's name on the wire."),
  owner: key("The team that owns it."),
  key: key("The field that holds the aggregate id, which is the Kafka key."),
  kind: choice("snapshot: the latest wins. delta (the default): every one counts.", ["snapshot", "delta"]),
  invariants: key("CEL conditions over the payload's fields.", "a list of CEL expressions", v.array(someText)),
  encoding: choice("How a Protobuf event is stored; by default, both.", ["binary", "json", "both"]),
};

export const fieldKeys: Record<keyof FieldAnnotations, AnnotationKey> = {
  unit: key(
    "money.minor, money.major, epoch.d, epoch.s, epoch.ms, epoch.us, epoch.ns, or a UCUM code such as ms, kg or %.",
  ),
  scale: key(
    "The value counts 10^-scale of the unit.",
    "a whole number from -30 to 30",
    v.pipe(v.number(), v.integer(), v.minValue(-30), v.maxValue(30)),
  ),
  currency: key("A fixed ISO 4217 code."),
  currencyField: key("The sibling field that holds the ISO 4217 code."),
  zone: key("The IANA zone of a local date or time."),
  meaning: key("A stable label. A new label says that the field means something else."),
  values: key(
    "The meaning of each enum value.",
    'an object such as { "SETTLED": { "meaning": "funds-moved" } }',
    v.record(v.string(), v.strictObject({ meaning: v.optional(someText) })),
  ),
  open: key("The enum may gain values, and readers expect them.", "true or false", v.boolean()),
  sensitive: key("It never reaches a fixture or a report in the clear.", "true or false", v.boolean()),
};

const NONE = Object.freeze({});

/** Reads the well-formed keys of annotations, once each. The `schema/` rules report the others. */
function wellFormed(keys: Record<string, AnnotationKey>): (of: { readonly annotations?: Json }) => object {
  const known = new WeakMap<object, object>();
  return ({ annotations }) => {
    if (!isJsonObject(annotations)) return NONE;
    let accepted = known.get(annotations);
    if (accepted) return accepted;
    accepted = Object.fromEntries(
      Object.entries(annotations).filter(
        ([key, value]) => Object.hasOwn(keys, key) && keys[key]?.accepts(value ?? null),
      ),
    );
    known.set(annotations, accepted);
    return accepted;
  };
}

export const eventAnnotations: (of: { readonly annotations?: Json }) => EventAnnotations = wellFormed(eventKeys);

export const fieldAnnotations: (of: { readonly annotations?: Json }) => FieldAnnotations = wellFormed(fieldKeys);
