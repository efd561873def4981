// Random documents, edits to them, and random values of their messages. `random(n)` gives a whole number below n.
import { ScalarType } from "@bufbuild/protobuf";
import { reflect } from "@bufbuild/protobuf/reflect";
import fc from "fast-check";
import { scalarTypes } from "../../src/formats/protobuf/document.js";

/** A source of choices that fast-check seeds. */
export const choices = fc.infiniteStream(fc.noBias(fc.nat())).map((stream) => (below) => stream.next().value % below);

const pick = (random, list) => list[random(list.length)];

const builtIn = (name, file, fields) => ({
  name: `google.protobuf.${name}`,
  import: `google/protobuf/${file}.proto`,
  fields: Object.entries(fields).map(([name, type], index) => ({ number: index + 1, name, type })),
});
const builtIns = [
  builtIn("Duration", "duration", { seconds: "int64", nanos: "int32" }),
  builtIn("Int32Value", "wrappers", { value: "int32" }),
  builtIn("Int64Value", "wrappers", { value: "int64" }),
];
const named = [".t.M", ".t.N", ".t.N", ".t.E", ".t.E", ".t.E", ".t.F", ...builtIns.map(({ name }) => `.${name}`)];
const types = [...scalarTypes.keys(), ...named];
const fieldNames = ["a", "b_c", "d", "e_f", "g", "h"];
const valueNames = ["A", "B", "C", "D", "X"];

const edits = {
  type: (random) => pick(random, types),
  kind: (random) =>
    pick(random, ["implicit", "implicit", "optional", "optional", "repeated", "map", "o1", "o1", "o2", "required"]),
  key: (random) => pick(random, ["string", "int32", "int64", "uint32", "sint32", "bool"]),
  number: (random) => 1 + random(6),
  name: (random) => pick(random, fieldNames),
  jsonName: (random) => (random(6) === 0 ? pick(random, ["bC", "z", "d"]) : undefined),
  quirk: (random) => random(4) === 0,
  stated: (random) => random(5) === 0,
};

const draftField = (random) => Object.fromEntries(Object.entries(edits).map(([key, make]) => [key, make(random)]));
const draftValue = (random) => ({ name: pick(random, valueNames), number: random(6) - 1 });
const some = (random, make) => Array.from({ length: 1 + random(4) }, () => make(random));

export function draft(random) {
  const enumeration = () => ({ closed: random(2) === 0, values: some(random, draftValue) });
  return { M: some(random, draftField), N: some(random, draftField), E: enumeration(), F: enumeration() };
}

export function mutated(random, original) {
  const copy = structuredClone(original);
  const fields = random(3) === 0 ? copy.N : copy.M;
  const { values } = copy.E;
  const edit = () => {
    const key = pick(random, ["type", "type", "kind", ...Object.keys(edits)]);
    pick(random, fields)[key] = edits[key](random);
  };
  const mutations = [
    ...Array(10).fill(edit),
    () => fields.push(draftField(random)),
    () => fields.length > 1 && fields.splice(random(fields.length), 1),
    () => values.splice(random(values.length + 1), random(2), draftValue(random)),
    () => Object.assign(pick(random, values), { name: pick(random, valueNames) }),
    () => Object.assign(copy.E, { closed: !copy.E.closed }),
  ];
  pick(random, mutations)();
  return copy;
}

const distinct = (list, keysOf) => {
  const taken = new Set();
  return list.filter(
    (item) => !keysOf(item).some((key) => taken.has(key)) && keysOf(item).map((key) => taken.add(key)),
  );
};

/** Leaves out of a draft whatever a compiler would refuse. */
export function documentOf({ M, N, E, F }) {
  const closed = { ".t.E": E.closed, ".t.F": F.closed };
  const field = ({ number, name, jsonName, type, kind, key, quirk, stated }) => {
    const message = type.startsWith(".") && !(type in closed);
    const label =
      kind === "repeated" || (kind === "required" && !/^\.t\.[MN]/.test(type))
        ? kind
        : !message && (kind === "optional" || (kind === "implicit" && closed[type]))
          ? "optional"
          : undefined;
    const mapKey = kind === "map" && !closed[type] ? key : undefined;
    return {
      ...{ number, name, type, mapKey },
      label: label ?? (kind === "map" && !mapKey ? "repeated" : undefined),
      jsonName: jsonName === camel(name) ? undefined : jsonName,
      oneof: /^o\d/.test(kind) ? kind : undefined,
      default: stated && label === "optional" && /\d/.test(type) ? "7" : undefined,
      unpacked: (quirk && label === "repeated" && !message && !/string|bytes/.test(type)) || undefined,
      delimited: (quirk && message && !mapKey) || undefined,
      uncheckedUtf8: (quirk && [type, mapKey].includes("string")) || undefined,
    };
  };
  const camel = (name) => name.replace(/_(.)/, (_, letter) => letter.toUpperCase());
  const message = (name, fields) => ({
    name,
    fields: distinct(fields, (each) => [each.number, each.name, camel(each.name), each.jsonName ?? each.name]).map(
      field,
    ),
  });
  const enumeration = (name, { closed, values }) => ({
    name,
    closed: closed || undefined,
    values: distinct(closed ? values : [{ name: "Z", number: 0 }, ...values], (value) => [value.name]),
  });
  return {
    package: "t",
    messages: [message("t.M", M), message("t.N", N), ...builtIns],
    enums: [enumeration("t.E", E), enumeration("t.F", F)],
  };
}

function scalarValue(random, type) {
  if (type === ScalarType.BOOL) return random(2) === 0;
  if (type === ScalarType.STRING) return pick(random, ["", "7", "é😀", "YQ=="]);
  if (type === ScalarType.BYTES) return Uint8Array.from(pick(random, [[], [8, 1], [0xc3]]));
  if (type === ScalarType.FLOAT) return pick(random, [0, 3, -1.5, Math.fround(0.1), Number.POSITIVE_INFINITY]);
  if (type === ScalarType.DOUBLE) return pick(random, [0, 3, 0.1, 1e300]);
  const name = ScalarType[type];
  const bits = name.endsWith("64") ? 64 : 32;
  const value = pick(random, [0n, 1n, 2n, -1n, 2n ** BigInt(random(64)), 2n ** BigInt(random(64)) + 1n]);
  const held = /^(UINT|FIXED)/.test(name) ? BigInt.asUintN(bits, value) : BigInt.asIntN(bits, value);
  return bits === 64 ? held : Number(held);
}

export function messageValue(random, type, depth = 0) {
  if (type.name === "Duration")
    return reflect(type, { $typeName: type.typeName, seconds: BigInt(random(9)), nanos: 0 });
  const message = reflect(type);
  for (const field of type.fields) {
    const one = () => {
      if (field.message) return messageValue(random, field.message, depth + 1);
      if (!field.enum) return scalarValue(random, field.scalar);
      return field.enum.open && random(4) === 0 ? random(9) - 2 : pick(random, field.enum.values).number;
    };
    const required = field.presence === 3;
    if (!required && (random(3) === 0 || (field.message && depth > 1))) continue;
    const count = 1 + random(2);
    for (let index = 0; index < count; index++) {
      if (field.fieldKind === "list") message.get(field).add(one());
      else if (field.fieldKind === "map") message.get(field).set(scalarValue(random, field.mapKey), one());
      else message.set(field, one());
    }
  }
  return message;
}
