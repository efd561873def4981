import { fieldAnnotations } from "../model/annotations.js";
import { isJsonObject } from "../model/json.js";
import { childPath, type Field, heldShapes, innerShapes, isNull, isNumeric, type Shape } from "../model/shape.js";
import { sameValue } from "../runtime/same.js";
import { type Meaning, meaningOf } from "../semantics/meaning.js";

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
  readonly meaning: Meaning;
  #fields: Map<string, Site> | undefined;
  #inner: Site[] | undefined;

  private constructor(
    readonly shape: Shape,
    place: Place,
    readonly parent?: Site,
  ) {
    ({ path: this.path, field: this.field, holder: this.holder, chain: this.chain, twins: this.twins } = place);
    this.sensitive = place.sensitive;
    this.meaning = meaningOf(place.field, { shape, step: "", position: "", chain: place.chain });
  }

  static root(shape: Shape, otherVersions: readonly Shape[]): Site {
    const twins = [shape, ...otherVersions].flatMap(heldShapes);
    return new Site(shape, { path: "", chain: [shape], twins, sensitive: twins.some(isMarked) });
  }

  /** A Protobuf wrapper, whose one field stands for the wrapper's own. */
  get isWrapper(): boolean {
    return this.shape.kind === "record" && WRAPPER.test(this.shape.name ?? "");
  }

  /** A number, or a string that is declared to hold one. */
  get isNumber(): boolean {
    const { shape, meaning } = this;
    if (shape.kind === "scalar" && shape.type === "string") return meaning.unitSource === "annotation";
    return isNumeric(shape);
  }

  get fields(): ReadonlyMap<string, Site> {
    if (this.#fields) return this.#fields;
    const namesakesOf = namesakesIn(this.twins);
    const own = this.shape.kind === "record" ? this.shape.fields : [];
    this.#fields = new Map(own.map((field) => [field.name, this.#fieldSite(field, namesakesOf(field))]));
    return this.#fields;
  }

  /** The sites of `innerShapes`: a list's items, a union's branches, or the values of a map or of undeclared keys. */
  get inner(): readonly Site[] {
    this.#inner ??= innerShapes(this.shape).map(([shape, step]) =>
      this.#below(shape, { ...this, path: this.path + step, chain: [...this.chain, shape] }),
    );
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

  #fieldSite(field: Field, namesakes: readonly Field[]): Site {
    const path = childPath(this.path, field.name);
    if (this.isWrapper) return this.#below(field.shape, { ...this, chain: [...this.chain, field.shape] });
    const same = [field, ...namesakes];
    const twins = [...new Set(same.flatMap(({ shape }) => heldShapes(shape)))];
    const sensitive = this.sensitive || same.some(isMarked) || twins.some(isMarked);
    return this.#below(field.shape, { path, field, holder: this, chain: [field.shape], twins, sensitive });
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

/** Finds the fields of these records that share a name, an alias or a number with a given one. */
function namesakesIn(shapes: readonly Shape[]): (field: Field) => Field[] {
  const keysOf = ({ name, number, aliases = [] }: Field): (string | number)[] => [name, number ?? name, ...aliases];
  const index = new Map<string | number, Field[]>();
  for (const field of shapes.flatMap((shape) => (shape.kind === "record" ? shape.fields : []))) {
    for (const key of keysOf(field)) index.get(key)?.push(field) ?? index.set(key, [field]);
  }
  return (field) => [...new Set(keysOf(field).flatMap((key) => index.get(key) ?? []))];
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
