import { type Code, get, js, key, literal, local } from "../../emit/code.js";
import type { Contract } from "../../model/contract.js";
import type { Finding } from "../../model/finding.js";
import { addTo } from "../../model/groups.js";
import {
  allFields,
  childPath,
  type Field,
  fieldAt,
  heldShapes,
  isNull,
  isNumeric,
  type RecordShape,
  type Shape,
} from "../../model/shape.js";
import { align } from "../../semantics/align.js";
import { isQuantity, meaningOf } from "../../semantics/meaning.js";
import { semanticsRules } from "../../semantics/rules.js";
import { CORRECTABLE } from "../prove.js";
import type { Replacement } from "../replacements.js";
import { convertNumber } from "./conversion.js";
import { sourcesIn } from "./sources.js";

export interface Derivation {
  /** An expression over `old` and `tools`. */
  readonly body: Code;
  /** Functions that it calls, one for each nested record that changed. */
  readonly helpers: readonly Code[];
  /** Paths whose whole numbers would be rounded. */
  readonly lossy: readonly string[];
}

export interface DeriveOptions {
  /** What the gate found between the two versions. */
  readonly findings: readonly Finding[];
  /** Older paths with their fields' new names, where the format cannot tell a rename. */
  readonly renames: ReadonlyMap<string, string>;
  /** Fields of the older version whose value some rows hold only in the deprecated field that they replaced. */
  readonly replaced?: readonly Replacement[];
  /** Names the TypeScript type of a record's values. */
  readonly typeOf: (side: "Old" | "New", record: RecordShape) => Code;
}

interface Place {
  readonly older?: Field;
  readonly newer?: Field;
  readonly record?: RecordShape;
  readonly path: string;
  readonly depth: number;
}

// A rescaling answers these, and any conversion a structural finding; nothing can be derived for a new currency, zone, label or default.
const RESCALED = [semanticsRules.unitChanged.id, semanticsRules.scaleChanged.id];
const HARMLESS = [semanticsRules.meaningRemoved.id, semanticsRules.fieldRemoved.id, semanticsRules.numberReused.id];

/** Works out how a value of `older` becomes one of `newer`. What only a person can know is left as `tools.todo`. */
export function derive(older: Contract, newer: Contract, options: DeriveOptions): Derivation {
  const { findings, renames, replaced = [], typeOf } = options;
  const troubles = new Map<Field, string[]>();
  const unsaid = new Set<Field | undefined>();
  for (const { rule, path = "", direction } of findings) {
    const field = fieldAt(newer.shape, path);
    if (rule === semanticsRules.meaningRemoved.id) unsaid.add(field);
    if (field && direction !== "forward" && !HARMLESS.includes(rule)) addTo(troubles, field, rule);
  }
  const renamed = new Map([...renames].map(([path, name]) => [fieldAt(older.shape, path), name]));
  const forerunners = new Map(replaced.map(({ old, path }) => [fieldAt(older.shape, path), fieldAt(older.shape, old)]));
  const helpers: Code[] = [];
  const lossy: string[] = [];
  const rescaled = new Set<Field | undefined>();
  const padded = new Set<Field | undefined>();
  const declared = new Map<RecordShape, Map<RecordShape, Code>>();
  const todo = (path: string): Code => js`tools.todo(${path || newer.event})`;

  // A field may also have moved into or out of another record.
  const dropped = align(older.shape, newer.shape).removed.flatMap(({ field }) =>
    field.deprecated || renamed.has(field) ? [] : withInner(field),
  );

  function members(was: RecordShape, is: RecordShape, path: string): Code {
    const { sources, rivals } = sourcesIn(was, is, renamed);
    const carried = new Set(sources.values());
    const left = [
      ...was.fields.filter((field) => !field.deprecated && !carried.has(field)),
      ...dropped.filter((field) => !carried.has(field)),
    ];
    const fresh = (field: Field, at: string): Code | undefined => {
      // Left out or given its default, a field that was renamed would lose its stored values.
      const former =
        rivals.get(field) ?? left.find(({ shape }) => withInner(field).some((inner) => mayBecome(shape, inner.shape)));
      if (former) return todo(`${at}, which may be the old ${former.name}`);
      return field.optional ? undefined : (initialValue(field) ?? todo(at));
    };
    const lines = is.fields.flatMap((field) => {
      const [source, at] = [sources.get(field), childPath(path, field.name)];
      const forerunner = source && forerunners.get(source);
      if (forerunner && !carried.has(forerunner))
        return js`${key(field.name)}: ${todo(`${at}, which older rows hold only as ${forerunner.name}`)},`;
      const value = source ? fieldValue(source, field, was, at) : fresh(field, at);
      return value ? js`${key(field.name)}: ${value},` : [];
    });
    return js`{\n${[is.rest && js`...old,`, lines]}\n}`;
  }

  function fieldValue(source: Field, field: Field, record: RecordShape, path: string): Code {
    const value = get(js`old`, source.name);
    const rules = troubles.get(field) ?? [];
    const converted = convert(value, source.shape, field.shape, {
      older: source,
      newer: field,
      record,
      path,
      depth: 0,
    });
    // A rename answers what is structural about the name; with a like type, the value needs nothing.
    const answered = converted !== value || source.name !== field.name;
    const isAnswered = (rule: string): boolean =>
      RESCALED.includes(rule)
        ? rescaled.has(field) || (rule === semanticsRules.scaleChanged.id && padded.has(field))
        : answered && rule.startsWith("structure/");
    if (!converted || !rules.every(isAnswered)) return todo(path);
    if (!source.optional) return converted;
    if (rescaled.has(field) && source.default) return todo(`${path}, whose default counted the old unit`);
    if (!field.optional) return js`${value} === undefined ? ${initialValue(field) ?? todo(path)} : ${converted}`;
    return converted === value ? value : js`${value} === undefined ? undefined : ${converted}`;
  }

  /** Gives `value` itself if it needs no conversion, and undefined if none is known. */
  function convert(value: Code, was: Shape, is: Shape, place: Place): Code | undefined {
    const item = local("item", place.depth);
    const inner = (from: Shape, to: Shape, step: string): Code | undefined =>
      convert(item, from, to, { ...place, path: place.path + step, depth: place.depth + 1 });
    if (place.depth > MAX_DEPTH) return undefined;
    if (was.kind === "union" || is.kind === "union") return convertUnion(value, was, is, place);
    if (was.kind === "record" && is.kind === "record" && isQuantity(was) && isQuantity(is)) {
      const [from, to] = [was.fields[0]?.shape, is.fields[0]?.shape];
      const held = get(value, "value");
      const number = from && to && convert(held, from, to, place);
      return number === held ? value : number && js`{ value: ${number} }`;
    }
    if (was.kind === "record" && is.kind === "record")
      return isSame(was, is) ? value : js`${helper(was, is, place.path)}(${value}, tools)`;
    if (was.kind === "list" && is.kind === "list") {
      if (was.prefix || is.prefix) return isSame(was, is) ? value : undefined;
      const each = inner(was.item, is.item, "[]");
      return each === item ? value : each && js`${value}.map((${item}) => ${each})`;
    }
    if (was.kind === "map" && is.kind === "map") {
      const each = inner(was.value, is.value, "{}");
      return each === item
        ? value
        : each && js`Object.fromEntries(Object.entries(${value}).map(([key, ${item}]) => [key, ${each}]))`;
    }
    if (isNumeric(was) && isNumeric(is)) {
      const [from, to] = [meaningOf(place.older, was), meaningOf(place.newer, is)];
      // Its words may now name a unit that we do not know.
      if (from.unit !== undefined && to.unit === undefined && unsaid.has(place.newer)) return undefined;
      const found = convertNumber({ shape: was, meaning: from }, { shape: is, meaning: to }, place.record);
      if (found?.rescales) rescaled.add(place.newer);
      if (found?.pads) padded.add(place.newer);
      if (found?.lossy) lossy.push(place.path);
      return found && (found.apply?.(value) ?? value);
    }
    return typeName(was) === typeName(is) ? value : undefined;
  }

  function convertUnion(value: Code, was: Shape, is: Shape, place: Place): Code | undefined {
    const [before = [], after = []] = [was, is].map((shape) => (shape.kind === "union" ? shape.branches : [shape]));
    const [[from, ...moreFrom], [to, ...moreTo]] = [
      before.filter((branch) => !isNull(branch)),
      after.filter((branch) => !isNull(branch)),
    ];
    if (!from || !to || moreFrom.length + moreTo.length > 0) return isSame(was, is) ? value : undefined;
    const converted = convert(value, from, to, { ...place, depth: place.depth + 1 });
    if (!before.some(isNull)) return converted;
    if (!after.some(isNull)) return undefined;
    return converted === value ? value : converted && js`${value} === null ? null : ${converted}`;
  }

  /** Whether everything inside is spelt alike and drew no finding, so that a value can be passed on whole. */
  function isSame(was: Shape, is: Shape): boolean {
    const outline = (shape: Shape): string =>
      JSON.stringify([
        heldShapes(shape).map(typeName),
        allFields(shape).map(({ field, path }) => [path, field.optional, heldShapes(field.shape).map(typeName)]),
      ]);
    return outline(was) === outline(is) && !allFields(is).some(({ field }) => troubles.has(field));
  }

  function helper(was: RecordShape, is: RecordShape, path: string): Code {
    const names = declared.get(was) ?? new Map<RecordShape, Code>();
    declared.set(was, names);
    const known = names.get(is);
    if (known) return known;
    const index = helpers.push(js``) - 1;
    const name = local("upcastPart", index + 1);
    names.set(is, name);
    helpers[index] =
      js`function ${name}(old: ${typeOf("Old", was)}, tools: Tools): ${typeOf("New", is)} {\nreturn ${members(was, is, path)};\n}`;
    return name;
  }

  const [was, is] = [older.shape, newer.shape];
  const body =
    was.kind === "record" && is.kind === "record"
      ? members(was, is, "")
      : convert(js`old`, was, is, { path: "", depth: 0 });
  // Values that no field holds, such as a record's undeclared properties, may have changed their unit too.
  const isLeft = findings.some(({ rule, path }) =>
    path
      ? !fieldAt(newer.shape, path) && CORRECTABLE.includes(rule) && !HARMLESS.includes(rule)
      : RESCALED.includes(rule) && !rescaled.has(undefined),
  );
  return body && !isLeft ? { body, helpers, lossy } : { body: todo(""), helpers: [], lossy };
}

function withInner(field: Field): Field[] {
  return [field, ...allFields(field.shape).map((inner) => inner.field)];
}

// Lists of lists can refer to themselves with no record between.
const MAX_DEPTH = 20;

function typeName(shape: Shape): string {
  return shape.kind === "scalar" ? shape.type : shape.kind;
}

/** Whether both hold the same kind of value, such as a number or text. */
function mayBecome(was: Shape, is: Shape): boolean {
  const [before = [], after = []] = [was, is].map((shape) =>
    (shape.kind === "union" ? shape.branches : [shape])
      .filter((branch) => !isNull(branch))
      .map((branch) => (isNumeric(branch) ? "number" : branch.kind === "enum" ? "string" : typeName(branch))),
  );
  return before.some((kind) => after.includes(kind));
}

/** What a new field holds for old rows: its default, or the zero value of a Protobuf field. */
function initialValue({ shape, number, default: stated }: Field): Code | undefined {
  const type = shape.kind === "union" ? shape.branches[0] : shape;
  if (stated !== undefined) {
    const isPlain = typeof stated !== "object" || stated === null || Object.keys(stated).length === 0;
    if (!isPlain || (type?.kind === "scalar" && ["bytes", "decimal"].includes(type.type))) return undefined;
    return literal(
      type?.kind === "scalar" && type.type === "int64" && stated !== null ? BigInt(stated as number) : stated,
    );
  }
  if (number === undefined) return undefined;
  const zeros: Readonly<Record<string, unknown>> = {
    boolean: false,
    integer: 0,
    float: 0,
    int64: 0n,
    string: "",
    bytes: new Uint8Array(),
    list: [],
    map: {},
  };
  const zero = shape.kind === "enum" ? shape.values[0]?.value : zeros[typeName(shape)];
  return zero === undefined ? undefined : literal(zero);
}
