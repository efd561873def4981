import { isJsonObject } from "../../model/json.js";
import { childPath, type EnumShape } from "../../model/shape.js";
import { isCurrency } from "../../runtime/currencies.js";
import { isPlainName } from "../../runtime/json-read.js";
import { sameValue } from "../../runtime/same.js";
import { holdsCurrency } from "../currency.js";
import type { Site } from "../site.js";

/** A value that has to be replaced. `value` starts as the original. */
export type Slot = { secret: boolean } & (
  | { readonly kind: "text"; readonly original: string; value: string }
  | { readonly kind: "number"; readonly original: string; value: string }
  | { readonly kind: "bytes"; readonly original: Uint8Array; value: Uint8Array }
  | { readonly kind: "choice"; readonly original: unknown; value: unknown; readonly choices: readonly unknown[] }
);

/** Builds a value from the slots as they are now. */
export type Build = () => unknown;

export interface Policy {
  isSecret(site: Site): boolean;
  isKey(site: Site): boolean;
  /** Is asked only about a site that is not secret. */
  keeps(site: Site, value: unknown): boolean;
}

export const NUMERAL = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;
const NO_CURRENCY = ["XXX", "XTS", "USD", "EUR"];

export function isDeclared({ values }: EnumShape, value: unknown): boolean {
  return values.some(
    (known) => sameValue(known.value, value) || (known.number !== undefined && known.number === value),
  );
}

/** Avro's JSON has a character for each byte, of which a text's pseudonym would keep all but letters and digits. */
function spellsBytes(site: Site | undefined, text: string): boolean {
  const type = site?.shape.kind === "scalar" ? site.shape.type : undefined;
  return (type === "bytes" || type === "decimal") && /[^ -~]/.test(text);
}

function fieldCalled(site: Site, key: string): Site | undefined {
  const exact = site.fields.get(key);
  if (exact || site.shape.kind !== "record") return exact;
  const inProtoJson = (name: string): string => name.replace(/_+(.)/g, (_, letter: string) => letter.toUpperCase());
  const field = site.shape.fields.find(({ name, number }) => number !== undefined && inProtoJson(name) === key);
  return field && site.fields.get(field.name);
}

/** Takes a value apart into what stays and slots for all else. It may be decoded or plain JSON, and need not be valid. */
export class Draft {
  readonly slots: Slot[] = [];
  /** The paths of undeclared properties that keep their names. */
  readonly undeclared = new Set<string>();
  /** The paths of declared values that do not stay, each with whether it is a secret that would otherwise have stayed. */
  readonly replaced = new Map<string, boolean>();
  /** Equal texts get one pseudonym, so that a key still equals its aggregate id. */
  readonly #texts = new Map<string, Slot & { kind: "text" }>();

  constructor(
    private readonly policy: Policy,
    private readonly isJson: boolean,
  ) {}

  text(original: string, secret = false): () => string {
    if (original === "") return () => "";
    const slot = this.#texts.get(original) ?? { kind: "text", original, value: original, secret };
    if (!this.#texts.has(original)) this.slots.push(slot);
    this.#texts.set(original, slot);
    slot.secret ||= secret;
    return () => slot.value;
  }

  /** Without a site, nothing is known of the value, and all of it is replaced. */
  value(site: Site | undefined, value: unknown, inSecret = false): Build {
    const secret = inSecret || site?.sensitive === true;
    if (value == null) return () => value;
    if (site?.shape.kind === "union") return this.#union(site, value, secret);
    if (site?.shape.kind === "enum" && isDeclared(site.shape, value)) return this.#leaf(site, value, secret);
    if (Array.isArray(value)) {
      const items = value.map((item, index) =>
        this.value(site?.shape.kind === "list" ? site.item(index) : undefined, item, secret),
      );
      return () => items.map((item) => item());
    }
    if (isJsonObject(value)) return this.#object(site, value, secret);
    return site?.isWrapper ? this.value(site.fields.get("value"), value, secret) : this.#leaf(site, value, secret);
  }

  #union(site: Site, value: unknown, secret: boolean): Build {
    // Plain JSON spells some types otherwise, so a nullable value may fit no branch.
    const [only, another] = site.inner.filter(({ shape }) => shape.kind !== "scalar" || shape.type !== "null");
    const [branch = another ? undefined : only, held = value, tag] = site.branch(value) ?? [];
    const inner = this.value(branch === site ? undefined : branch, held, secret);
    return tag === undefined ? inner : () => ({ [tag]: inner() });
  }

  #object(given: Site | undefined, object: object, secret: boolean): Build {
    const name = given?.shape.kind === "record" ? (given.shape.name ?? "") : "";
    // No pseudonym of an Any's type can be read, so the copy is an empty one.
    if (this.isJson && given && name === "google.protobuf.Any") {
      // An event id may be built from what it held.
      this.value(undefined, object, secret);
      return () => ({});
    }
    // The JSON of a Struct has nothing to do with the message's fields.
    const site = this.isJson && name.startsWith("google.protobuf.") ? undefined : given;
    const rest = site?.shape.kind === "map" || site?.shape.kind === "record" ? site.inner[0] : undefined;
    const members = Object.entries(object).map(([key, held]): [() => string, Build] => {
      const field = site && fieldCalled(site, key);
      if (field) return [() => key, this.value(field, held, secret)];
      // An undeclared property keeps its name, so that a later declaration can be held against it.
      const isProperty = site !== undefined && site.fields.size > 0 && !rest && !secret && isPlainName(key);
      if (isProperty) this.undeclared.add(childPath(site.path, key));
      const isUnknownEnum = !this.isJson && site?.shape.kind === "enum";
      return [isProperty || isUnknownEnum ? () => key : this.text(key, secret), this.value(rest, held, secret)];
    });
    return () => Object.fromEntries(members.map(([key, held]) => [key(), held()]));
  }

  #leaf(site: Site | undefined, value: unknown, inSecret: boolean): Build {
    const secret = inSecret || (site !== undefined && this.policy.isSecret(site));
    if (!secret && (site ? this.policy.keeps(site, value) : typeof value === "boolean")) return () => value;
    if (site)
      this.replaced.set(
        site.path,
        secret && (typeof value !== "string" || site.isNumber || site.shape.kind === "enum"),
      );
    if (site?.shape.kind === "enum" && isDeclared(site.shape, value))
      return this.#choice(
        value,
        site.shape.values.map((known) => known.value),
      );
    if (typeof value === "boolean") return this.#choice(value, [false, true]);
    if (value instanceof Uint8Array) return this.#add({ kind: "bytes", original: value, value, secret });
    const original = String(value);
    if (this.isJson && spellsBytes(site, original)) return this.#spelledBytes(original, secret);
    if (secret && site && holdsCurrency(site) && isCurrency(original)) return this.#choice(value, NO_CURRENCY);
    const typed = (text: unknown): unknown =>
      typeof value === "string" ? text : typeof value === "bigint" ? BigInt(text as string) : Number(text);
    const isNumber = NUMERAL.test(original) && (typeof value !== "string" || site?.isNumber === true);
    // Zero is how Protobuf says that a field is not set. Infinity and NaN are nobody's data.
    if (isNumber ? Number(original) === 0 && !secret : typeof value === "number") return () => value;
    const isText = !isNumber || (site !== undefined && this.policy.isKey(site));
    const build = isText
      ? this.text(original, secret)
      : this.#add({ kind: "number", original, value: original, secret });
    return () => typed(build());
  }

  #spelledBytes(text: string, secret: boolean): Build {
    const bytes = Buffer.from(text, "latin1");
    const build = this.#add({ kind: "bytes", original: bytes, value: bytes, secret });
    return () => Buffer.from(build() as Uint8Array).toString("latin1");
  }

  #choice(original: unknown, choices: readonly unknown[]): Build {
    return this.#add({ kind: "choice", original, value: original, choices, secret: true });
  }

  #add(slot: Slot): Build {
    this.slots.push(slot);
    return () => slot.value;
  }
}
