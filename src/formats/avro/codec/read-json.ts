import { type Code, get, join, js, key, literal, local } from "../../../emit/code.js";
import { decodeWhole, enterStep, reportUndeclared } from "../../../emit/json-plan-writer.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { newList } from "../../../emit/record.js";
import { avroBranchFor, avroBranchName, avroLogical, avroSources } from "../../../runtime/avro-types.js";
import { isReal, jsonKind, namesBranchInJson } from "../json-form.js";
import {
  branchesOf,
  type CollectionType,
  type EnumType,
  type Field,
  innerTypes,
  isNamed,
  itemStep,
  label,
  type RecordType,
  type Type,
  type UnionType,
} from "../schema.js";
import { defaultOf, type Value, valueFrom } from "../values.js";
import {
  depthCheck,
  guarded,
  hintOf,
  promoted,
  type Reading,
  resolve,
  subjectOf,
  unknownSymbol,
  unresolved,
} from "./resolve.js";

const json = js`json`;

export function valueDecoder(module: ModuleWriter, writer: Type, reader: Type): Code {
  const reading = { writer, reader };
  const declare = (verb: string, parameters: Code, result: () => Code): Code =>
    module.function(
      subjectOf(reading),
      hintOf(verb, reader, undefined),
      (name) => js`function ${name}(${parameters}) {\nreturn ${result()};\n}`,
    );
  const root = declare("rootFromJson", js`json, depth`, () => fromJson(module, reading, json));
  const decode = declare("decodeJson", json, () => decodeWhole(module, root));
  if (decimalScales(reading).length === 0) return decode;
  const withDecimals = module.runtime("avro-json-decimal", "avroWithDecimals");
  return declare("decodeWithDecimals", json, () => js`${withDecimals}(${decode}, json)`);
}

/** The scale of each decimal that either side holds. */
export function decimalScales({ writer, reader }: Reading): number[] {
  const types = new Set([writer, reader]);
  for (const type of types) for (const inner of innerTypes(type)) types.add(inner);
  return [...types].flatMap((type) => avroLogical(type)?.digits?.scale ?? []);
}

function holdsRecord(type: Type): boolean {
  return type.kind === "record" || innerTypes(type).some(holdsRecord);
}

/** How one of the reader's fields is found in a JSON object. */
export interface Member extends Reading {
  readonly field: Field;
  readonly keys: readonly string[];
  readonly absent: Value | undefined;
}

export function membersOf({ writer, reader }: Reading<RecordType>): Member[] {
  const sources = avroSources(writer.fields, reader.fields);
  const written = new Set(writer.fields.map(({ name }) => name));
  return reader.fields.map((field, slot) => {
    // JSON names its fields, so one that the writer's schema lacks is still read if it is there.
    const source = sources[slot] ?? field;
    const keys = [source.name, ...source.aliases.filter((alias) => !written.has(alias))];
    const absent = source === field ? defaultOf(field) : valueFrom(field.type, source.json.default, "default");
    return { writer: source.type, reader: field.type, field, keys, absent };
  });
}

function helper(module: ModuleWriter, name: string): Code {
  return module.runtime("avro-json", name);
}

function unexpected(module: ModuleWriter, value: Code, expected: string): Code {
  return js`${helper(module, "avroUnexpected")}(${value}, ${expected})`;
}

/** An expression that decodes `value`, which it may evaluate more than once. */
export function fromJson(module: ModuleWriter, reading: Reading, value: Code, depth = js`depth`): Code {
  const call = (types: Reading, body: () => Code): Code => {
    const shared = plainUnionName(types);
    const hint = shared ?? hintOf("fromJson", types.writer.kind === "union" ? types.writer : types.reader, types.field);
    const name = module.function(
      shared ?? subjectOf(types),
      hint,
      (name) => js`function ${name}(json, depth) {\n${body()}\n}`,
    );
    return js`${name}(${value}, ${depth})`;
  };
  const { writer } = reading;
  if (writer.kind === "union") return call(reading, () => union(module, { ...reading, writer }));
  const types = resolve(reading);
  if (!types) return unresolved(module, reading);
  const { reader, tag = (code: Code): Code => code } = types;
  if (reader.kind === "record") return tag(call(types, () => record(module, types as Reading<RecordType>)));
  if ("item" in reader) return tag(call(types, () => collection(module, types as Reading<CollectionType>)));
  return tag(reader.kind === "enum" ? symbol(module, types as Reading<EnumType>, value) : scalar(module, types, value));
}

/** A union of bare primitives that is read as itself is the same in every field, so one function serves them all. */
function plainUnionName({ writer, reader }: Reading): string | undefined {
  const isPlain = (type: Type): boolean => !isNamed(type) && !("item" in type) && !avroLogical(type);
  if (writer.kind !== "union" || !writer.branches.every(isPlain) || label(writer) !== label(reader)) return undefined;
  return `fromJson_${writer.branches.map(({ kind }) => kind).join("_or_")}`;
}

function record(module: ModuleWriter, reading: Reading<RecordType>): Code {
  const members = membersOf(reading);
  const steps = members.map((member, slot) => {
    const value = local("f", slot);
    const [first = "", ...aliases] = member.keys;
    const decoded = fromJson(module, member, value);
    return [
      js`at = ${member.field.name};`,
      holdsRecord(member.writer) && enterStep(module, `.${member.field.name}`),
      js`let ${value} = ${get(json, first)};`,
      aliases.map((alias) => js`if (${value} === undefined) ${value} = ${get(json, alias)};`),
      member.absent === undefined
        ? js`${value} = ${decoded};`
        : js`${value} = ${value} === undefined ? ${literal(member.absent)} : ${decoded};`,
    ];
  });
  const known = members.flatMap(({ keys }) => keys);
  const properties = members.map(({ field }, slot) => js`${key(field.name)}: ${local("f", slot)}`);
  return js`${depthCheck(module.runtime("avro-read", "avroRejectDepth"))}
if (!${helper(module, "avroIsObject")}(json)) ${unexpected(module, json, "an object")};
${reportUndeclared(module, known)}
let at = "";
${guarded(module, js`at`, join([steps, js`return {\n${join(properties, ",\n")}\n};`], "\n"))}`;
}

function collection(module: ModuleWriter, { writer, reader, field }: Reading<CollectionType>): Code {
  const item = fromJson(module, { writer: writer.item, reader: reader.item, field }, js`item`);
  const isArray = writer.kind === "array";
  const loop = isArray
    ? js`for (const item of json) items.push(${item});`
    : js`for (const [key, item] of Object.entries(json)) ${module.runtime("json-read", "setJsonMember")}(items, key, ${item});`;
  return js`${depthCheck(module.runtime("avro-read", "avroRejectDepth"))}
if (!${isKind(module, writer, json)}) ${unexpected(module, json, isArray ? "an array" : "an object")};
const items = ${isArray ? newList(module, ["int", "float", "double"].includes(reader.item.kind)) : js`{}`};
${[holdsRecord(writer) && enterStep(module, itemStep(writer)), guarded(module, itemStep(writer), loop)]}
return items;`;
}

function symbolsOf(module: ModuleWriter, type: EnumType): Code {
  return module.constant(hintOf("knownTo", type, undefined), js`new Set(${literal(type.symbols)})`);
}

/** A symbol that the writer lacks too may come from a version newer than either. */
function symbol(module: ModuleWriter, reading: Reading<EnumType>, value: Code): Code {
  const other = js`typeof ${value} === "string" ? ${unknownSymbol(module, reading, value)} : ${unexpected(module, value, "a symbol")}`;
  return js`(${symbolsOf(module, reading.reader)}.has(${value}) ? ${value} : ${other})`;
}

function scalar(module: ModuleWriter, { writer, reader, field }: Reading, value: Code): Code {
  const isText = (type: Type): boolean => type.kind === "string";
  // As in binary, the reader's logical type applies.
  const spelt = writer.kind === reader.kind || avroLogical(reader)?.digits ? reader : writer;
  if (spelt.kind === "null") return js`(${value} === null ? null : ${unexpected(module, value, "null")})`;
  const isWide = spelt.kind === "long" || spelt.kind === "double";
  const named = isWide && js` ?? ${probe(module, spelt, js`${helper(module, "avroNamedNumber")}(${value})`)}`;
  const read = probe(module, spelt, value, () => module.runtime("avro-json-decimal", "avroPayloadDecimal"));
  const written = js`(${read}${named} ?? ${unexpected(module, value, expectation(spelt))})`;
  if (isText(spelt) === isText(reader)) return promoted(module, { writer: spelt, reader, field }, written);
  return js`${helper(module, isText(reader) ? "avroTextOfBytes" : "avroBytesOfText")}(${written})`;
}

function expectation(type: Type): string {
  const logical = avroLogical(type);
  if (logical?.digits || type.kind === "fixed") return label(type);
  if (type.kind === "int" || type.kind === "long") return `an exact ${type.kind === "int" ? 32 : 64}-bit integer`;
  return type.kind === "bytes" ? "bytes, as one character each" : logical ? "a UUID" : `a ${type.kind}`;
}

const PROBES: Record<string, string> = {
  int: "avroJsonInt",
  long: "avroJsonLong",
  float: "avroJsonFloat",
  double: "avroJsonDouble",
  bytes: "avroJsonBytes",
  fixed: "avroJsonBytes",
};

/** An expression for the value of a scalar type or an enum, or `undefined` if the JSON is none. */
function probe(
  module: ModuleWriter,
  type: Type,
  value: Code,
  decimal = (): Code => helper(module, "avroJsonDecimal"),
): Code {
  const logical = avroLogical(type);
  const size = type.kind === "fixed" && js`, ${type.size}`;
  if (logical?.digits) return js`${decimal()}(${value}, ${logical.digits.precision}, ${logical.digits.scale}${size})`;
  const reader = PROBES[type.kind];
  if (reader) return js`${helper(module, reader)}(${value}${size})`;
  const isUuid = logical && js` && ${module.runtime("avro-types", "avroIsUuid")}(${value})`;
  const fits =
    type.kind === "enum" ? js`${symbolsOf(module, type)}.has(${value})` : js`${isKind(module, type, value)}${isUuid}`;
  return js`(${fits} ? ${value} : undefined)`;
}

function isKind(module: ModuleWriter, type: Type, value: Code): Code {
  const kind = jsonKind(type);
  if (kind === "null") return js`${value} === null`;
  if (kind === "array") return js`Array.isArray(${value})`;
  if (kind === "object") return js`${helper(module, "avroIsObject")}(${value})`;
  if (isReal(type)) return js`${helper(module, "avroJsonDouble")}(${value}) !== undefined`;
  return kind === "number" ? js`["number", "bigint"].includes(typeof ${value})` : js`typeof ${value} === ${kind}`;
}

function union(module: ModuleWriter, reading: Reading<UnionType, Type>): Code {
  const { branches } = reading.writer;
  const take = (writer: Type, value = json): Code => js`return ${fromJson(module, { ...reading, writer }, value)};`;
  const values = branches.filter(({ kind }) => kind !== "null");
  const [only] = values;
  const signs = module.runtime("avro-json-decimal", "avroSigns");
  const named = [...namesOf(values)].map(([name, branch]) => {
    const inner = js`json[${name}]`;
    const isPlain = namesBranchInJson(reading.writer) ? undefined : couldBePlain(module, values, name, inner);
    // Plain JSON names these too, if a newer producer has more of their kind.
    const tells = !namesBranchInJson(reading.writer) && !["number", "object"].includes(jsonKind(branch));
    const taken = tells ? js`{\n${signs}.named = true;\n${take(branch, inner)}\n}` : take(branch, inner);
    return js`if (tag === ${name}${isPlain && js` && !(${isPlain})`}) ${taken}`;
  });
  return join(
    [
      branches.filter(({ kind }) => kind === "null").map((branch) => js`if (json === null) ${take(branch)}`),
      js`const tag = ${helper(module, "avroOnlyKey")}(json);`,
      named,
      js`${signs}.plain = true;`,
      only && values.length === 1
        ? take(only)
        : [
            plainBranches(module, values, take),
            js`return ${unexpected(module, json, `one of ${label(reading.writer)}`)};`,
          ],
    ],
    "\n",
  );
}

/** Each name that JSON may give a branch: its own, a former one, or that of a number which promotes to it. */
function namesOf(branches: readonly Type[]): Map<string, Type> {
  const names = new Map(branches.map((branch) => [avroBranchName(branch), branch]));
  for (const branch of branches.filter(isNamed))
    for (const alias of branch.aliases) if (!names.has(alias)) names.set(alias, branch);
  for (const kind of ["int", "float"] as const) {
    const branch = branches.length > 1 && avroBranchFor({ kind }, branches);
    if (branch) names.set(kind, branch);
  }
  return names;
}

/** Whether an object whose only key is `name` could be the union's record or map as it stands. */
function couldBePlain(module: ModuleWriter, branches: readonly Type[], name: string, inner: Code): Code | undefined {
  const object = branches.find((branch) => jsonKind(branch) === "object");
  const field = object?.kind === "record" ? object.fields.find((known) => known.name === name) : undefined;
  const held = object?.kind === "map" ? object.item : field?.type;
  if (!held) return undefined;
  // An inner union's own values may name their branch.
  const tags = held.kind === "union" && namesBranchInJson(held) && [...namesOf(held.branches).keys()];
  const isWrapped = tags && js`${literal(tags)}.includes(${helper(module, "avroOnlyKey")}(${inner}))`;
  return join([...branchesOf(held).map((branch) => couldBe(module, branch, inner)), isWrapped, js`false`], " || ");
}

/** An object with none of a record's fields is not that record, but the entries in `{ "map": { "key": … } }`. */
function couldBe(module: ModuleWriter, type: Type, value: Code): Code {
  if (type.kind !== "record" || type.fields.length === 0) return isKind(module, type, value);
  const names = module.constant("fieldNames", literal(type.fields.flatMap(({ name, aliases }) => [name, ...aliases])));
  return js`(${isKind(module, type, value)} && ${names}.some((name) => Object.hasOwn(${value}, name)))`;
}

/** Statements that take the first branch that plain JSON fits. */
function plainBranches(module: ModuleWriter, branches: readonly Type[], take: (branch: Type) => Code): Code[] {
  const records = branches.filter((branch) => branch.kind === "record");
  const map = branches.find((branch) => branch.kind === "map");
  const array = branches.find((branch) => branch.kind === "array");
  const scalars = branches.filter((branch) => branch.kind !== "record" && !("item" in branch));
  const steps = [
    ...[...scalars.filter((branch) => !isReal(branch)), ...scalars.filter(isReal)].map(
      (branch) => js`if (${probe(module, branch, json)} !== undefined) ${take(branch)}`,
    ),
    ...scalars
      .filter(({ kind }) => kind === "enum")
      .slice(0, 1)
      .map((branch) => js`if (typeof json === "string") ${take(branch)}`),
  ];
  const isObject = js`${helper(module, "avroIsObject")}(json)`;
  if (array) steps.push(js`if (Array.isArray(json)) ${take(array)}`);
  if (records.length + (map ? 1 : 0) > 1) {
    const keys = records.map(({ fields }) => [
      fields.filter((field) => field.json.default === undefined && field.aliases.length === 0).map(({ name }) => name),
      fields.flatMap(({ name, aliases }) => [name, ...aliases]),
    ]);
    const table = module.constant("recordKeys", literal(keys));
    steps.push(js`switch (${isObject} && ${helper(module, "avroPickRecord")}(json, ${table}, ${literal(Boolean(map))})) {
${records.map((branch, index) => js`case ${index}: ${take(branch)}`)}
}`);
  }
  const object = map ?? (records.length === 1 ? records[0] : undefined);
  return object ? [...steps, js`if (${isObject}) ${take(object)}`] : steps;
}
