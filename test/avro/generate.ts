import fc from "fast-check";

const PRIMITIVES = ["null", "boolean", "int", "long", "float", "double", "bytes", "string"];
const FIELD_NAMES = ["a", "b", "int", "string", "map", "value", "class", "length", "depth", "json"];
const TEXTS = ["", "a", "NaN", "12", "A", 'q"\\\n', "é€", "😀 ok", "x".repeat(70), "ü".repeat(600), "\ufeff\ufffd"];

/** Choices that a seed decides. */
export function dice(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 997 });
  let turn = 0;
  const below = (limit) => (numbers[turn % 997] + Math.floor(turn++ / 997)) % limit;
  const pick = (choices) => choices[below(choices.length)];
  const some = (most, make) => Array.from({ length: below(most + 1) }, (_, index) => make(index));
  return { below, pick, some };
}

const branchName = (type) => (typeof type === "string" ? type : (type.name ?? type.type));
const distinct = (types) => [...new Map(types.toReversed().map((type) => [branchName(type), type])).values()];

/** A schema in which each named type is declared once, and a record may hold itself through a union or an array. */
export function randomSchema({ below, pick, some }, prefix = "T") {
  let count = 0;
  const name = () => `ns.${prefix}${count++}`;
  function type(depth, self, inUnion = false) {
    switch (depth > 3 ? 0 : below(inUnion ? 9 : 12)) {
      case 3:
        return {
          type: "enum",
          name: name(),
          symbols: ["A", "B", "C"].slice(below(3)),
          default: pick([undefined, "C"]),
        };
      case 4:
        return { type: "fixed", name: name(), size: 1 + below(3) };
      case 5:
        return { type: "array", items: self && below(4) === 0 ? self : type(depth + 1, self) };
      case 6:
        return { type: "map", values: type(depth + 1, self) };
      case 7:
      case 8:
        return record(depth + 1);
      case 9:
        return distinct(["null", self && below(3) === 0 ? self : type(depth + 1, self, true)]).reverse();
      case 10:
      case 11:
        return distinct([pick(PRIMITIVES), ...some(3, () => type(depth + 1, self, true))]);
      default:
        return pick(PRIMITIVES);
    }
  }
  function record(depth) {
    const self = name();
    const names = [...new Set(some(5, () => pick(FIELD_NAMES)))];
    return { type: "record", name: self, fields: names.map((field) => ({ name: field, type: type(depth, self) })) };
  }
  return below(4) === 0 ? type(0) : record(0);
}

/** A value of one of avsc's types, in avsc's wrapped form. */
export function randomValue(random, type, depth = 0) {
  const { below, pick, some } = random;
  const inner = (of) => randomValue(random, of, depth + 1);
  const most = depth > 4 ? 0 : 3;
  switch (type.typeName) {
    case "record":
      return Object.fromEntries(type.fields.map((field) => [field.name, inner(field.type)]));
    case "union:wrapped": {
      const branch = (depth > 4 && type.types.find(({ typeName }) => typeName === "null")) || pick(type.types);
      return branch.typeName === "null" ? null : { [branch.branchName]: inner(branch) };
    }
    case "array":
      return some(most, () => inner(type.itemsType));
    case "map":
      return Object.fromEntries(some(most, () => [pick(["k", "é", "int", "string", "7"]), inner(type.valuesType)]));
    case "enum":
      return pick(type.symbols);
    case "fixed":
      return Buffer.from(Array.from({ length: type.size }, () => below(256)));
    case "bytes":
      return Buffer.from(some(4, () => below(256)));
    case "string":
      return pick(TEXTS);
    case "int":
      return pick([0, -1, 63, 64, -65, 8192, 2 ** 24 + 1, 2 ** 31 - 1, -(2 ** 31), below(2 ** 31)]);
    case "abstract:long":
      return pick([0n, -1n, 2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n), BigInt(below(2 ** 31)) << BigInt(below(32))]);
    case "float":
    case "double": {
      const number = pick([0, -0, 1, 0.1, -1e30, 2 ** 60, Number.NaN, -Infinity, below(1e6) / 100]);
      return type.typeName === "float" ? Math.fround(number) : number;
    }
    case "boolean":
      return below(2) === 0;
    default:
      return null;
  }
}

/** A copy with one edit of the kind that people make. It may be invalid. */
export function mutate(random, schema) {
  const { below, pick } = random;
  const top = { type: structuredClone(schema) };
  const places = [[top, "type"]];
  for (const [holder, key] of places) {
    const type = holder[key];
    if (Array.isArray(type)) places.push(...type.map((_, index) => [type, index]));
    else if (type.fields) places.push(...type.fields.map((field) => [field, "type"]));
    else if (type.items ?? type.values) places.push([type, type.items ? "items" : "values"]);
  }
  const [holder, key] = pick(places);
  const type = holder[key];
  const rename = (part, name) => Object.assign(part, { aliases: pick([[part.name], []]), name });
  const edits = Array.isArray(type)
    ? [() => type.reverse(), () => type.push(pick(PRIMITIVES)), () => type.pop(), () => (holder[key] = type[0])]
    : [() => (holder[key] = pick(PRIMITIVES)), () => (holder[key] = [pick(PRIMITIVES), type])];
  const wider = { int: ["long", "float", "double"], long: ["double"], float: ["double"], string: ["bytes"] }[type];
  if (wider) edits.push(() => (holder[key] = pick(wider)));
  if (type.name) edits.push(() => rename(type, "ns.Renamed"));
  if (type.size) edits.push(() => type.size++);
  if (type.symbols)
    edits.push(
      () => type.symbols.push("D"),
      () => type.symbols.reverse(),
    );
  if (type.fields) {
    const added = pick([{ type: "long", default: 7 }, { type: ["null", "int"], default: null }, { type: "string" }]);
    edits.push(
      () => type.fields.splice(below(type.fields.length + 1), 0, { name: "added", ...added }),
      () => type.fields.splice(below(type.fields.length + 1), 1),
      () => type.fields.reverse(),
      () => rename(pick([...type.fields, {}]), "renamed"),
    );
  }
  pick(edits)();
  return top.type;
}
