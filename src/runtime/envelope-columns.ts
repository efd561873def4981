import { COLUMN_NAMES, LAYOUTS, type Layout, ROLES, type Role, type RoleValues } from "./envelope-layouts.js";
import { asInteger, asText, asTime, asVersion, isObject, isSet, plainName } from "./envelope-values.js";
import { DecodeError } from "./errors.js";
import { EventNames, shortClassName } from "./event-names.js";
import { type StoredPayload, schemaIdOf, unwrapPayload } from "./payload.js";

/** What a stored record says about its event. */
export interface Envelope {
  eventType?: string;
  eventId?: string;
  /** A CloudEvent's `source`, within which its id is unique. */
  eventSource?: string;
  aggregateId?: string;
  aggregateType?: string;
  aggregateVersion?: number | bigint;
  schemaVersion?: number;
  minReader?: number;
  schemaId?: number;
  /** From the `__value_schema_id` header. */
  schemaGuid?: string;
  writerLayout?: string;
  occurredAt?: string;
  payload?: StoredPayload;
  flat?: boolean;
  published?: boolean;
  kafka?: { topic?: string; partition?: number; offset?: string; key?: string };
}

export interface EnvelopeOptions {
  /** Each known event's top-level fields. They tell a flat row's own `id` or `data` from a column of the outbox. */
  readonly fields?: Readonly<Record<string, readonly string[]>>;
  /** All known events, where `fields` has only some. */
  readonly events?: readonly string[];
  /** The type of records that name none. */
  readonly event?: string;
  /** The column for a role, where its name does not tell. */
  readonly columns?: { readonly [role in Role]?: string };
}

/** Names that events also use for fields of their own. */
const COMMON_WORDS = new Set([
  "type",
  "id",
  "createdat",
  "insertedat",
  "timestamp",
  "data",
  "body",
  ...COLUMN_NAMES.published,
]);
const OUTBOX_WORDS = new Set<string>([...Object.values(COLUMN_NAMES).flat(), "headers", "metadata"]);

// Kept across files, since a project may have thousands of both events and files.
const plainFields = new WeakMap<readonly string[], readonly string[]>();
const allPlainFields = new WeakMap<object, ReadonlySet<string>>();
const eventNames = new WeakMap<object, EventNames>();

function namesOfAll(fields: Readonly<Record<string, readonly string[]>> = {}): ReadonlySet<string> {
  const names = allPlainFields.get(fields) ?? new Set(Object.values(fields).flat().map(plainName));
  allPlainFields.set(fields, names);
  return names;
}

/** Reads records that have these columns, in this order. Throws `DecodeError`. */
export class Columns {
  readonly layout: Layout | undefined;
  /** Where each role's column is, or -1. */
  readonly at: Readonly<Record<Role, number>>;
  /** Some records with these columns may be payloads themselves. */
  readonly mayBeFlat: boolean;
  readonly #plain: readonly string[];

  constructor(
    readonly names: readonly string[],
    private readonly options: EnvelopeOptions,
  ) {
    const plain = names.map(plainName);
    this.#plain = plain;
    this.layout = LAYOUTS.find(({ marks }) => marks.every((mark) => plain.includes(mark)));
    this.at = Object.fromEntries(ROLES.map((role) => [role, this.#find(role)])) as Record<Role, number>;
    const inferred = !this.layout && options.columns?.payload === undefined;
    const isFieldName = namesOfAll(options.fields).has(plain[this.at.payload] ?? "");
    this.mayBeFlat = inferred && (this.at.payload < 0 || isFieldName || this.#ownsPayloadColumn(undefined));
  }

  read(values: readonly unknown[]): Envelope {
    const { at, layout } = this;
    if (this.mayBeFlat) {
      const type = this.#typeOfFlat(values);
      if (at.payload < 0 || this.#isFlat(type, values[at.payload])) return this.#readFlat(type, values);
    }
    const found: RoleValues = {
      eventType: cell(values, at.eventType),
      eventId: cell(values, at.eventId),
      eventSource: cell(values, at.eventSource),
      aggregateId: cell(values, at.aggregateId),
      aggregateType: cell(values, at.aggregateType),
      aggregateVersion: cell(values, at.aggregateVersion),
      schemaVersion: cell(values, at.schemaVersion),
      minReader: cell(values, at.minReader),
      writerLayout: cell(values, at.writerLayout),
      occurredAt: cell(values, at.occurredAt),
      payload: cell(values, at.payload),
      published: at.published < 0 ? undefined : isSet(values[at.published]),
    };
    if (layout?.derive) {
      const derived = layout.derive((name) => cell(values, this.#plain.indexOf(name)));
      for (const role of ROLES)
        if (derived[role] !== undefined && this.options.columns?.[role] === undefined) found[role] = derived[role];
    }
    return envelopeOf(found, this.options, layout?.qualifiedTypes);
  }

  #find(role: Role): number {
    const chosen = this.options.columns?.[role];
    if (chosen !== undefined && this.names.includes(chosen)) return this.names.indexOf(chosen);
    const wanted = chosen ? [plainName(chosen)] : [...(this.layout?.columns[role] ?? []), ...COLUMN_NAMES[role]];
    const name = wanted.find((candidate) => this.#plain.includes(candidate));
    if (name === undefined && chosen) throw new DecodeError("malformed", "", `there is no column "${chosen}"`);
    const vague =
      role === "payload" &&
      name === "data" &&
      !chosen &&
      !this.layout &&
      this.#plain.every((other) => OUTBOX_WORDS.has(other));
    const rivals = this.names.filter(
      (_, index) => this.#plain[index] === name || (vague && this.#plain[index] === "body"),
    );
    if (rivals.length > 1 && !(COMMON_WORDS.has(name ?? "") && role !== "payload"))
      throw new DecodeError("malformed", "", ambiguity(role, rivals));
    return name === undefined ? -1 : this.#plain.indexOf(name);
  }

  #fieldsOf(type: string | undefined): readonly string[] | undefined {
    const { fields } = this.options;
    return fields && type !== undefined && Object.hasOwn(fields, type) ? fields[type] : undefined;
  }

  #declaredBy(type: string | undefined): readonly string[] | undefined {
    const fields = this.#fieldsOf(type);
    if (fields && !plainFields.has(fields)) plainFields.set(fields, fields.map(plainName));
    return fields && plainFields.get(fields);
  }

  /** Whether the column that looks like the payload is one of the event's own fields. */
  #ownsPayloadColumn(type: string | undefined): boolean {
    const name = this.#plain[this.at.payload] ?? "";
    const declared = this.#declaredBy(type);
    if (declared) return declared.includes(name);
    const foreign = this.#plain.some((other) => !OUTBOX_WORDS.has(other));
    return COMMON_WORDS.has(name) && foreign && (this.at.eventId < 0 || this.at.aggregateId < 0);
  }

  #isFlat(type: string | undefined, stored: unknown): boolean {
    const declared = this.#declaredBy(type);
    if (!this.#ownsPayloadColumn(type)) return false;
    if (!declared || this.#plain.some((name) => declared.includes(name) && !OUTBOX_WORDS.has(name))) return true;
    // Only outbox words stand beside it, so it is the payload if it holds the event's fields.
    const payload = unwrapPayload(stored);
    if (payload?.kind === "text") return !this.#fieldsOf(type)?.some((name) => payload.text.includes(`"${name}"`));
    if (payload?.kind !== "value") return this.at.aggregateId < 0;
    return !isObject(payload.value) || !Object.keys(payload.value).some((key) => declared.includes(plainName(key)));
  }

  #typeOfFlat(values: readonly unknown[]): string | undefined {
    const named = asText(cell(values, this.at.eventType));
    const { event, columns } = this.options;
    const type = named && knownType(named, this.options, false);
    const doubtful = this.#plain[this.at.eventType] === "type" && !columns?.eventType && !this.#fieldsOf(type);
    return (doubtful ? event : undefined) ?? type ?? event;
  }

  #readFlat(type: string | undefined, values: readonly unknown[]): Envelope {
    const declared = this.#declaredBy(type);
    const found: RoleValues = {};
    const taken = new Set<number>();
    for (const role of ROLES) {
      const index = this.at[role];
      const name = this.#plain[index];
      if (name === undefined || role === "payload") continue;
      const own = declared?.includes(name) ?? false;
      const isColumn = declared !== undefined && !own && looksGenerated(role, values[index]);
      const common = COMMON_WORDS.has(name) && this.options.columns?.[role] === undefined && !isColumn;
      if (!common && (!own || isSharedWithRow(role, values[index]))) found[role] = values[index];
      if (!own && (!common || (role === "eventType" && declared && values[index] === type))) taken.add(index);
    }
    const entries = this.names.map((name, index) => [name, values[index]] as const);
    found.payload = Object.fromEntries(entries.filter(([, value], index) => value !== undefined && !taken.has(index)));
    found.eventType = type;
    if ("published" in found) found.published = isSet(found.published);
    const envelope = envelopeOf(found, this.options);
    envelope.flat = true;
    return envelope;
  }
}

function cell(values: readonly unknown[], index: number): unknown {
  return index < 0 ? undefined : values[index];
}

/** An event's own field of this name also tells the row's. Its own `schemaVersion` may count something else. */
function isSharedWithRow(role: Role, value: unknown): boolean {
  if (role === "occurredAt")
    return /^(?:\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(?:Z|[+-][\d:]+)?|\d{10,19})$/.test(asText(value) ?? "");
  if (role === "aggregateVersion") return /^\d+$/.test(asText(value) ?? "");
  return role === "eventId" || role === "aggregateId" || role === "aggregateType";
}

/** A day in figures or with its month's name, or a count of days that ends between 1982 and 2091. */
const SPREADSHEET_DATE =
  /^(?:\d{1,4}[-/.]\d\d?[-/.]\d\d|(?:\d\d?[ -][a-z]{3,9}|[a-z]{3,9} \d\d?,?)[ -]\d{4}|[3-6]\d{4}(?:\.\d+)?$)/i;

/** What a database fills in. Any other value under a common name may be a property that the schema fails to declare. */
function looksGenerated(role: Role, value: unknown): boolean {
  if (role === "eventId") return /^(?:\d+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i.test(asText(value) ?? "");
  if (role === "published") return value === null || looksGenerated("occurredAt", value);
  return (
    role === "occurredAt" &&
    (value instanceof Date || isSharedWithRow(role, value) || SPREADSHEET_DATE.test(asText(value) ?? ""))
  );
}

function ambiguity(role: Role, names: readonly string[]): string {
  const list = names.map((name) => JSON.stringify(name)).join(" and ");
  return `${list} could each be the ${role} column; choose one with --column ${role}=NAME`;
}

export function envelopeOf(found: RoleValues, options: EnvelopeOptions, qualifiedTypes = false): Envelope {
  const type = asText(found.eventType);
  const payload = unwrapPayload(found.payload);
  return {
    eventType: type === undefined ? options.event : knownType(type, options, qualifiedTypes),
    eventId: asText(found.eventId),
    eventSource: asText(found.eventSource),
    aggregateId: asText(found.aggregateId),
    aggregateType: asText(found.aggregateType),
    aggregateVersion: asInteger(found.aggregateVersion, "aggregateVersion"),
    schemaVersion: asVersion(found.schemaVersion, "schemaVersion"),
    minReader: asVersion(found.minReader, "minReader"),
    schemaId: schemaIdOf(payload),
    writerLayout: asText(found.writerLayout),
    occurredAt: asTime(found.occurredAt, "occurredAt"),
    payload,
    published: found.published as boolean | undefined,
  };
}

/** The event that a type stands for. Where there is none, a layout of class names gives the short one. */
function knownType(type: string, options: EnvelopeOptions, qualified: boolean): string {
  const events = options.events ?? options.fields;
  let names = events && eventNames.get(events);
  if (events && !names) {
    names = new EventNames(Array.isArray(events) ? events : Object.keys(events));
    eventNames.set(events, names);
  }
  const known = names?.named(type);
  if (known !== undefined || !qualified) return known ?? type;
  const short = shortClassName(type);
  return names?.named(short) ?? short;
}
