import { fieldAnnotations } from "../model/annotations.js";
import { addTo } from "../model/groups.js";
import { isJsonObject } from "../model/json.js";
import { remembered } from "../model/remembered.js";
import { childPath, type Field, heldShapes, innerShapes, isNull, isNumeric, type Shape } from "../model/shape.js";
import { sameValue } from "../runtime/same.js";
import { type Meaning, meaningOf } from "../semantics/meaning.js";

const NO_FIELDS: ReadonlyMap<string, Site> = new Map();
const WRAPPER = /^google\.protobuf\.(Double|Float|U?Int(32|64)|Bool|String|Bytes)Value$/;

interface Place {
  readonly path: string;
  /** The field that holds the value, and the record that declares that field. */
  readonly field?: Field | undefined;
  readonly holder?: Site | undefined;
  /** From the field's own shape down to this one. */
  readonly chain: readonly Shape[];
  /** What any version, and any branch of a union, has in this place. */
  readonly twins: readonly Shape[];
  readonly sensitive: boolean;
}

/** A place in an event's values, with what it means. Places below it are made when they are first asked for. */
export class Site implements Place {
  readonly path: string;
  readonly field: Field | undefined;
  readonly holder: Site | undefined;
  readonly chain: readonly Shape[];
  readonly twins: readonly Shape[];
  /** Some version marks it, or something that holds it, as `sensitive`. */
  readonly sensitive: boolean;
  #meaning: Meaning | undefined;
  #namesakes: ((field: Field) => Namesakes) | undefined;
  #fields: Map<string, Site> | undefined;
  #inner: Site[] | undefined;

  private constructor(
    readonly shape: Shape,
    place: Place,
    readonly parent?: Site,
  ) {
    ({ path: this.path, field: this.field, holder: this.holder, chain: this.chain, twins: this.twins } = place);
    this.sensitive = place.sensitive;
  }

  static root(shape: Shape, otherVersions: readonly Shape[]): Site {
    const twins = [...new Set([shape, ...otherVersions])].flatMap(heldShapes);
    return new Site(shape, { path: "", chain: [shape], twins, sensitive: twins.some(isMarked) });
  }

  get meaning(): Meaning {
    this.#meaning ??= meaningOf(this.field, { shape: this.shape, step: "", position: "", chain: this.chain });
    return this.#meaning;
  }

  /** A Protobuf wrapper, whose one field stands for the wrapper's own. */
  get isWrapper(): boolean {
    return this.shape.kind === "record" && WRAPPER.test(this.shape.name ?? "");
  }

  /** A wrapper, or a record such as `google.type.Decimal` whose one field has the unit that the record was given. */
  get isBox(): boolean {
    if (this.isWrapper) return true;
    const [only, another] = this.shape.kind === "record" ? this.shape.fields : [];
    if (!only || another || !this.field || this.meaning.unitSource !== "annotation") return false;
    const { unit, scale, currency } = { ...fieldAnnotations(only.shape), ...fieldAnnotations(only) };
    return (unit ?? scale ?? currency) === undefined && heldShapes(only.shape).every(({ kind }) => kind !== "record");
  }

  /** A number, or a string that is declared to hold one. */
  get isNumber(): boolean {
    const { shape } = this;
    if (shape.kind === "scalar" && shape.type === "string") return this.meaning.unitSource === "annotation";
    return isNumeric(shape);
  }

  get fields(): ReadonlyMap<string, Site> {
    if (this.#fields) return this.#fields;
    if (this.shape.kind !== "record") return NO_FIELDS;
    const namesakesOf = this.#sharedNamesakes() ?? namesakesIn(this.twins);
    this.#fields = new Map(this.shape.fields.map((field) => [field.name, this.#fieldSite(field, namesakesOf(field))]));
    return this.#fields;
  }

  /** The sites of `innerShapes`: a list's items, a union's branches, or the values of a map or of undeclared keys. */
  get inner(): readonly Site[] {
    this.#inner ??= innerShapes(this.shape).map(([shape, step]) => this.#within(shape, step));
    return this.#inner;
  }

  /** The site of a list's item. */
  item(index: number): Site {
    return this.inner[Math.min(index, this.inner.length - 1)] as Site;
  }

  /** The branch of a union that holds `value`, and the value without its tag. */
  branch(value: unknown): [site: Site, value: unknown, tag?: string] | undefined {
    const tags = this.shape.kind === "union" ? this.shape.tags : undefined;
    const [tag = "", another] = tags && isJsonObject(value) ? Object.keys(value) : [];
    const tagged = another === undefined ? this.inner[tags?.indexOf(tag) ?? -1] : undefined;
    if (tagged) return [tagged, (value as Record<string, unknown>)[tag], tag];
    let best: Site | undefined;
    let bestFit = 0;
    for (const site of this.inner) {
      const score = fitness(site.shape, value, 2);
      if (score > bestFit) [best, bestFit] = [site, score];
    }
    return best && [best, value];
  }

  /** The branches of a union have the same twins, and there may be thousands. */
  #sharedNamesakes(): ((field: Field) => Namesakes) | undefined {
    const { parent, twins } = this;
    if (parent?.twins !== twins || parent.inner.length < 3) return undefined;
    parent.#namesakes ??= parent.#sharedNamesakes() ?? namesakesIn(twins);
    return parent.#namesakes;
  }

  #fieldSite(field: Field, { twins, isMarked }: Namesakes): Site {
    if (this.isWrapper) return this.#within(field.shape, "");
    const path = childPath(this.path, field.name);
    const sensitive = this.sensitive || isMarked;
    const owner = this.isBox
      ? { field: this.field, holder: this.holder, chain: this.chain.concat(field.shape) }
      : { field, holder: this, chain: [field.shape] };
    return this.#below(field.shape, { path, twins, sensitive, ...owner });
  }

  /** A site in the same field as this one. */
  #within(shape: Shape, step: string): Site {
    const { path, field, holder, chain, twins, sensitive } = this;
    return this.#below(shape, { path: path + step, field, holder, chain: chain.concat(shape), twins, sensitive });
  }

  /** A recursive type leads back to its first site, so that there are only so many. */
  #below(shape: Shape, place: Place): Site {
    for (let above: Site | undefined = this; above; above = above.parent)
      if (above.shape === shape && above.sensitive === place.sensitive) return above;
    return new Site(shape, place, this);
  }
}

function isMarked(described: Field | Shape): boolean {
  return fieldAnnotations(described).sensitive === true;
}

/** What a field, and those that share its name, an alias or its number, have between them. */
interface Namesakes {
  readonly twins: readonly Shape[];
  readonly isMarked: boolean;
}

/** For the fields of the records among `shapes`. */
function namesakesIn(shapes: readonly Shape[]): (field: Field) => Namesakes {
  const keysOf = ({ name, number, aliases = [] }: Field): (string | number)[] =>
    number === undefined ? [name, ...aliases] : [name, number, ...aliases];
  const index = new Map<string | number, Field[]>();
  for (const shape of shapes)
    for (const field of shape.kind === "record" ? shape.fields : [])
      for (const key of keysOf(field)) addTo(index, key, field);
  const among = remembered((fields: readonly Field[]): Namesakes => {
    const twins = distinct(fields.map(({ shape }) => heldShapes(shape)));
    return { twins, isMarked: fields.some(isMarked) || twins.some(isMarked) };
  });
  return (field) => {
    const namesakes = distinct(keysOf(field).map((key) => index.get(key) ?? []));
    return among(namesakes.includes(field) ? namesakes : [field, ...namesakes]);
  };
}

/** The items of all the lists. A lone list is given as it is. */
function distinct<T>(lists: readonly (readonly T[])[]): readonly T[] {
  return lists.length === 1 ? (lists[0] as readonly T[]) : [...new Set(lists.flat())];
}

/** Zero if `shape` cannot hold `value`; otherwise, the more it declares of the value, the higher. */
function fitness(shape: Shape, value: unknown, depth: number): number {
  switch (shape.kind) {
    case "unknown":
      return 0.5;
    case "enum":
      if (shape.values.some((known) => sameValue(known.value, value))) return 2;
      return isJsonObject(value) && "unknown" in value ? 0.5 : 0;
    case "union":
      return depth < 0 ? 0.5 : Math.max(0, ...shape.branches.map((branch) => fitness(branch, value, depth - 1)));
    case "list":
      return Number(Array.isArray(value));
    case "map":
      return Number(isJsonObject(value));
    case "record": {
      if (!isJsonObject(value)) return 0;
      let score = 1;
      for (const field of depth > 0 ? shape.fields : []) {
        const held = Object.hasOwn(value, field.name) ? value[field.name] : undefined;
        if (held === undefined && field.optional) continue;
        const inner = held === undefined ? 0 : fitness(field.shape, held, depth - 1);
        if (inner === 0) return 0.25;
        score += inner;
      }
      return score;
    }
    default:
      if (isNull(shape) || value === null) return Number(isNull(shape) && value === null);
      if (typeof value === "number" || typeof value === "bigint") return Number(isNumeric(shape));
      if (value instanceof Uint8Array) return Number(shape.type === "bytes");
      if (typeof value === "string") return shape.type === "string" ? 1 : Number(shape.type === "decimal") / 2;
      return Number(typeof value === shape.type);
  }
}
