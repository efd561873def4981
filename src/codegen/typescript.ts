import { Code, docComment, join, js, key, literal } from "../emit/code.js";
import { canonicalJson } from "../model/json.js";
import {
  type EnumShape,
  type Field,
  isNull,
  isNumeric,
  type RecordShape,
  type ScalarType,
  type Shape,
} from "../model/shape.js";
import { describeUnit } from "../model/units.js";
import { isQuantity, type Meaning, meaningOf } from "../semantics/meaning.js";
import { fieldMeanings } from "./field-meanings.js";
import { indent } from "./layout.js";
import { isUsableName, pascalCase } from "./names.js";
import { type Brand, brandCode, brandConstructor, brandOf } from "./units.js";

export interface TypeOptions {
  /** Numbers with a unit are `Quantity<…>`, which the file then has to import. */
  readonly branded?: boolean;
  /** Leaves `{ unknown }` out of open enums, since only a decoder gives it. */
  readonly knownValuesOnly?: boolean;
}

const SCALARS: Record<ScalarType, Code> = {
  null: js`null`,
  boolean: js`boolean`,
  integer: js`number`,
  int64: js`bigint`,
  float: js`number`,
  decimal: js`string`,
  string: js`string`,
  bytes: js`Uint8Array`,
};

/** Lists, maps and unions that nest deeper get a name, so that shared ones are printed once. */
const MAX_INLINE_DEPTH = 6;

/** Where a shape is used: the field that holds it, the shapes on the way down, and a name to fall back on. */
interface Place {
  readonly field?: Field;
  readonly chain: readonly Shape[];
  readonly hint: string;
}

/** Prints the TypeScript types of decoded values (docs/values.md). */
export class TypePrinter {
  /** The units that the printed types use. */
  readonly brands = new Map<string, Brand>();
  readonly #names = new Map<Shape, string>();
  readonly #taken = new Set<string>();
  readonly #queue: { shape: Shape; name: string; doc: string | undefined }[] = [];

  constructor(readonly options: TypeOptions = {}) {}

  /** Asks for an exported type with exactly this name, which must be an identifier. */
  declare(name: string, shape: Shape, doc?: string): this {
    this.#taken.add(name);
    this.#names.set(shape, name);
    this.#queue.push({ shape, name, doc });
    return this;
  }

  /** The declared types and all that they refer to, as indented source. */
  print(): string {
    const printed: string[] = [];
    for (const { shape, name, doc } of this.#queue) {
      const declaration =
        shape.kind === "record"
          ? js`export interface ${new Code(name)} ${this.#members(shape)}`
          : js`export type ${new Code(name)} = ${this.#inline(shape, { chain: [], hint: name })};`;
      printed.push(
        indent(
          join(
            [doc?.trim() && docComment(doc), declaration].filter((part) => part instanceof Code),
            "\n",
          ),
        ),
      );
    }
    return printed.join("\n\n");
  }

  #named(shape: Shape, hint: string): Code {
    if (!this.#names.has(shape)) {
      const own = "name" in shape ? shape.name?.split(/[./]/).at(-1) : undefined;
      const stem = pascalCase(own || hint);
      let name = isUsableName(stem) ? stem : `${stem}Type`;
      for (let count = 2; this.#taken.has(name); count++) name = `${stem}${count}`;
      this.declare(name, shape, shape.kind === "enum" ? enumDoc(shape) : shape.doc);
    }
    return new Code(this.#names.get(shape) ?? "");
  }

  #members({ fields, rest }: RecordShape): Code {
    const members = fields.map((field) => {
      const doc = this.#fieldDoc(field, fields);
      const type = this.#type(field.shape, { field, chain: [], hint: field.name });
      const member = field.optional ? js`${key(field.name)}?: ${type} | undefined;` : js`${key(field.name)}: ${type};`;
      return [doc !== "" && docComment(doc), member];
    });
    // An index signature has to admit the declared properties too.
    const others = rest && (fields.length > 0 ? js`unknown` : this.#type(rest, { chain: [], hint: "Value" }));
    return js`{\n${[members, others && js`[key: string]: ${others};`]}\n}`;
  }

  #type(shape: Shape, place: Place): Code {
    const { field, chain, hint } = place;
    if (shape.kind === "enum") {
      const known = shape.name ? this.#named(shape, hint) : this.#inline(shape, place);
      const open = shape.keepsUnknown || (meaningAt(shape, place).open && shape.fallback === undefined);
      return open && !this.options.knownValuesOnly ? js`${known} | { unknown: string | number }` : known;
    }
    if (shape.kind === "record") {
      const [inner] = shape.fields;
      const brand = inner && field && isQuantity(shape) ? this.#brand(shape, place) : undefined;
      if (inner?.shape.kind !== "scalar" || !brand) return this.#named(shape, hint);
      return js`{ value: Quantity<${SCALARS[inner.shape.type]}, ${brand}> }`;
    }
    const nested = shape.kind !== "scalar" && (chain.includes(shape) || chain.length > MAX_INLINE_DEPTH);
    return nested ? this.#named(shape, hint) : this.#inline(shape, place);
  }

  #inline(shape: Exclude<Shape, RecordShape>, place: Place): Code {
    const inner = (held: Shape): Code => this.#type(held, { ...place, chain: [...place.chain, shape] });
    const grouped = (held: Shape): Code => {
      const type = inner(held);
      return type.text.includes(" | ") ? js`(${type})` : type;
    };
    switch (shape.kind) {
      case "scalar": {
        const brand = isNumeric(shape) ? this.#brand(shape, place) : undefined;
        return brand ? js`Quantity<${SCALARS[shape.type]}, ${brand}>` : SCALARS[shape.type];
      }
      case "enum":
        return union(
          shape.values.map(({ value }) => (typeof value === "object" && value !== null ? js`object` : literal(value))),
        );
      case "list":
        if (!shape.prefix?.length) return js`${grouped(shape.item)}[]`;
        return js`[${join(
          shape.prefix.map((item) => js`${grouped(item)}?`),
          ", ",
        )}, ...${grouped(shape.item)}[]]`;
      case "map":
        return js`{ [key: string]: ${inner(shape.value)} }`;
      case "union":
        return union(
          shape.branches.map((branch, index) => {
            const tag = isNull(branch) ? undefined : shape.tags?.[index];
            return tag === undefined ? inner(branch) : js`{ ${key(tag)}: ${inner(branch)} }`;
          }),
        );
      default:
        return js`unknown`;
    }
  }

  #brand(shape: Shape, place: Place): string | undefined {
    const brand = this.options.branded ? brandOf(meaningAt(shape, place)) : undefined;
    if (brand) this.brands.set(brandCode(brand), brand);
    return brand && brandCode(brand);
  }

  #fieldDoc(field: Field, siblings: readonly Field[]): string {
    const meanings = [...fieldMeanings(field).values()];
    const meaning = meanings.find(({ unit }) => unit !== undefined) ?? meanings[0];
    const rivals =
      field.oneof === undefined ? [] : siblings.filter((other) => other !== field && other.oneof === field.oneof);
    const brand = meaning && this.options.branded ? brandOf(meaning) : undefined;
    return paragraphs([
      field.doc ?? (field.shape.kind === "scalar" ? field.shape.doc : undefined),
      meaning?.unit && `${unitDoc(meaning)}${brand ? ` Make one with \`${brandConstructor(brand)}\`.` : ""}`,
      meaning?.label && `Means: ${meaning.label}.`,
      meaning?.zone && `Local to ${meaning.zone}.`,
      meaning?.sensitive && "Sensitive: keep it out of logs.",
      rivals.length > 0 && `Excludes ${rivals.map(({ name }) => `\`${name}\``).join(", ")}.`,
      field.default !== undefined && `@default ${canonicalJson(field.default)}`,
      field.deprecated && "@deprecated",
    ]);
  }
}

function meaningAt(shape: Shape, { field, chain }: Place): Meaning {
  return (
    (field && fieldMeanings(field).get(shape)) ??
    meaningOf(field, { shape, step: "", position: "", chain: [...chain, shape] })
  );
}

function unitDoc({ unit = "", scale, currency, currencyField }: Meaning): string {
  const of = currency ?? (currencyField && `the currency in \`${currencyField}\``);
  return `In ${describeUnit(unit, scale)}${of ? ` of ${of}` : ""}.`;
}

function enumDoc({ doc, values }: EnumShape): string {
  const described = values.filter((value) => value.doc?.trim());
  return paragraphs([
    doc,
    described.map((value) => `- ${canonicalJson(value.value)}: ${value.doc?.trim()}`).join("\n"),
  ]);
}

export function paragraphs(texts: readonly (string | false | undefined)[]): string {
  return texts
    .map((text) => (text || "").trim())
    .filter(Boolean)
    .join("\n\n");
}

function union(types: readonly Code[]): Code {
  const distinct = [...new Map(types.map((type) => [type.text, type])).values()];
  return distinct.length === 0 ? js`never` : join(distinct, " | ");
}
