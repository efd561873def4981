import { type Code, get, join, js, literal, local } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import {
  AVRO_MAX_EMPTY_VALUES,
  avroBranchName,
  avroIsEmpty,
  avroIsTagged,
  avroLogical,
  avroValueKind,
} from "../../../runtime/avro-types.js";
import { logicalTypes } from "../logical.js";
import {
  type CollectionType,
  type EnumType,
  type Field,
  itemStep,
  label,
  type RecordType,
  type Type,
  type UnionType,
} from "../schema.js";
import { defaultOf } from "../values.js";
import { depthCheck, guarded, hintOf } from "./resolve.js";

/**
 * What differs between the encodings. The encoder checks each value, and an output writes it: for bytes, an
 * expression gives the position after what it wrote.
 */
export interface Output {
  readonly verb: string;
  /** What a function takes before its value and depth. */
  readonly parameters: Code | undefined;
  scalar(type: Type, value: Code): Code;
  symbol(type: EnumType, index: Code): Code;
  /** Set if it takes `{ unknown }` for an enum. */
  readonly unknownSymbol?: (name: Code) => Code;
  branch(union: UnionType, index: number, value: Code, written: Code): Code;
  record(fields: readonly { field: Field; before: Code; written: Code }[]): Code;
  /** The statements around a loop over `count` items, and the one that writes `item`, under `key` in a map. */
  collection(type: CollectionType, count: Code, written: Code): { before: Code; each: Code; after: Code };
}

const value = js`value`;

/** Past this many symbols, a lookup beats comparing each. */
const FEW_SYMBOLS = 12;

export class Encoder {
  constructor(
    readonly module: ModuleWriter,
    readonly output: Output,
  ) {}

  /** Names a function that writes a payload. */
  root(type: Type): Code {
    if (type.kind === "record") return this.#declare(type, undefined, () => this.#record(type));
    return this.#declare(type, undefined, () => js`return ${this.#write(type, value, undefined)};`, "Root");
  }

  #declare(type: Type, field: Field | undefined, body: () => Code, role = ""): Code {
    const { verb, parameters } = this.output;
    const hint = hintOf(verb + role, type, field);
    return this.module.function(type, hint, (name) => js`function ${name}(${parameters}value, depth) {\n${body()}\n}`);
  }

  /** An expression that checks and writes `item`, which it may evaluate more than once. */
  #write(type: Type, item: Code, field: Field | undefined): Code {
    const call = (body: () => Code): Code =>
      js`${this.#declare(type, field, body)}(${this.output.parameters}${item}, depth)`;
    if (type.kind === "record") return call(() => this.#record(type));
    if (type.kind === "union") return call(() => this.#union(type, field));
    if ("item" in type) return call(() => this.#collection(type, field));
    if (type.kind !== "enum") return this.#scalar(type, item);
    const symbol = this.output.symbol(type, js`${this.#indexOf(type)}(${item})`);
    const unknown = this.output.unknownSymbol?.(js`${item}.unknown`);
    return unknown ? js`(${this.#isUnknown(item)} ? ${unknown} : ${symbol})` : symbol;
  }

  #isUnknown(item: Code): Code {
    return js`(${this.module.runtime("avro-json", "avroOnlyKey")}(${item}) === "unknown" && typeof ${item}.unknown === "string")`;
  }

  #refuse(item: Code, expected: string): Code {
    return js`${this.module.runtime("avro-write", "avroRefuse")}(${item}, ${expected})`;
  }

  #refuseAs(item: Code, type: string, expected: string, code: string): Code {
    return js`${this.module.runtime("avro-write", "avroRefuseAs")}(${item}, ${type}, ${expected}, ${code})`;
  }

  #opening(type: Type, expected: string): Code {
    return js`${depthCheck(this.module.runtime("avro-write", "avroRefuseDepth"))}
if (!${this.#isKind(type, value)}) ${this.#refuse(value, expected)};`;
  }

  #record(type: RecordType): Code {
    const fields = type.fields.map((field, slot) => {
      const item = local("f", slot);
      const absent = defaultOf(field);
      const take =
        absent === undefined
          ? js`const ${item} = ${get(value, field.name)};`
          : js`let ${item} = ${get(value, field.name)};\nif (${item} === undefined) ${item} = ${literal(absent)};`;
      return { field, before: js`at = ${field.name};\n${take}`, written: this.#write(field.type, item, field) };
    });
    return js`${this.#opening(type, "an object")}
let at = "";
${guarded(this.module, js`at`, this.output.record(fields))}`;
  }

  #collection(type: CollectionType, field: Field | undefined): Code {
    const isArray = type.kind === "array";
    const { before, each, after } = this.output.collection(type, js`count`, this.#write(type.item, js`item`, field));
    const loop = js`for (let index = 0; index < count; index++) {
${isArray ? js`const item = value[index];` : js`const key = keys[index];\nconst item = value[key];`}
${each}
}`;
    const most = `at most ${AVRO_MAX_EMPTY_VALUES} items that take no bytes`;
    return join(
      [
        this.#opening(type, isArray ? "an array" : "a plain object"),
        isArray ? js`const count = value.length;` : js`const keys = Object.keys(value);\nconst count = keys.length;`,
        isArray &&
          avroIsEmpty(type.item) &&
          js`if (count > ${AVRO_MAX_EMPTY_VALUES}) ${this.#refuseAs(value, "object", most, "range")};`,
        before,
        guarded(this.module, itemStep(type), loop),
        after,
      ],
      "\n",
    );
  }

  #union(type: UnionType, field: Field | undefined): Code {
    const tagged = avroIsTagged(type);
    const cases = type.branches.map((branch, index) => {
      const isNamed = tagged && branch.kind !== "null";
      const name = avroBranchName(branch);
      const item = isNamed ? js`inner` : value;
      const written = branch.kind === "null" ? this.output.scalar(branch, item) : this.#write(branch, item, field);
      const test = isNamed ? js`tag === ${name}` : this.#takes(type, branch);
      return js`if (${test}) return ${this.output.branch(type, index, item, written)};`;
    });
    const names = type.branches.map(avroBranchName);
    const expected = tagged
      ? `${names.includes("null") ? "null, or " : ""}an object with one key of ${names.filter((name) => name !== "null").join(", ")}`
      : `one of ${label(type)}`;
    return join(
      [
        tagged && js`const tag = ${this.module.runtime("avro-json", "avroOnlyKey")}(value);`,
        tagged && js`const inner = tag === undefined ? undefined : value[tag];`,
        cases,
        js`return ${this.#refuse(value, expected)};`,
      ],
      "\n",
    );
  }

  /** Whether `value` belongs to a branch of a union without tags. */
  #takes({ branches }: UnionType, branch: Type): Code {
    const isKind = this.#isKind(branch, value);
    const isRival = (other: Type): boolean =>
      other.kind === "map" || (other.kind === "record" && other.fields.some(({ name }) => name === "unknown"));
    if (!this.output.unknownSymbol || !branches.some(({ kind }) => kind === "enum") || branches.some(isRival))
      return isKind;
    return js`${this.#isUnknown(value)} ? ${literal(branch.kind === "enum")} : ${isKind}`;
  }

  #indexOf(type: EnumType): Code {
    const { symbols } = type;
    return this.module.function(type, hintOf("indexIn", type, undefined), (name) => {
      const refusal = this.#refuseAs(value, "string", `a symbol of ${type.name}`, "enum");
      if (symbols.length > FEW_SYMBOLS) {
        const entries = literal(symbols.map((symbol, index) => [symbol, index]));
        const table = this.module.constant(hintOf("indexes", type, undefined), js`new Map(${entries})`);
        return js`function ${name}(value) {\nreturn ${table}.get(value) ?? ${refusal};\n}`;
      }
      return js`function ${name}(value) {
switch (value) {
${symbols.map((symbol, index) => js`case ${symbol}: return ${index};`)}
default: return ${refusal};
}
}`;
    });
  }

  #scalar(type: Type, item: Code): Code {
    const logical = avroLogical(type);
    if (logical?.digits) {
      const { precision, scale } = logical.digits;
      const expected = `decimal text of at most ${precision - scale} digits before the point and ${scale} after`;
      const exact = js`${this.module.runtime("avro-decimal", "avroDecimalExact")}(${item}, ${precision}, ${scale})`;
      return this.output.scalar(type, js`(${exact} ?? ${this.#refuseAs(item, "string", expected, "range")})`);
    }
    const [limit, expected] = this.#limit(type, item);
    const kind = avroValueKind(type);
    const refusal = limit
      ? this.#refuseAs(item, kind === "bytes" ? "object" : kind, expected, kind === "string" ? "constraint" : "range")
      : this.#refuse(item, expected);
    return js`(${join([this.#isKind(type, item), limit], " && ")} ? ${this.output.scalar(type, item)} : ${refusal})`;
  }

  /** What a value of the right JavaScript type must also meet, and the words for it all. */
  #limit(type: Type, item: Code): [Code | undefined, string] {
    const logical = avroLogical(type);
    const day = logical && logicalTypes.get(logical.name)?.dayLength;
    const inDay = day && js`${item} >= 0 && ${item} < ${day}`;
    switch (type.kind) {
      case "int": {
        const whole = js`(${item} | 0) === ${item}`;
        return inDay ? [js`${whole} && ${inDay}`, `a whole number from 0 to ${day - 1}`] : [whole, "a 32-bit integer"];
      }
      case "long":
        return inDay
          ? [inDay, `a bigint from 0 to ${day - 1}`]
          : [js`BigInt.asIntN(64, ${item}) === ${item}`, "a 64-bit bigint"];
      case "float":
        return [js`${this.module.runtime("avro-json", "avroFitsFloat")}(${item})`, "a number that a float can hold"];
      case "fixed":
        return [js`${item}.length === ${type.size}`, `a Uint8Array of ${type.size} bytes`];
      case "string":
        return logical
          ? [js`${this.module.runtime("avro-types", "avroIsUuid")}(${item})`, "a UUID"]
          : [undefined, "a string"];
      default:
        return [
          undefined,
          type.kind === "null" ? "null" : type.kind === "bytes" ? "a Uint8Array" : `a ${avroValueKind(type)}`,
        ];
    }
  }

  #isKind(type: Type, item: Code): Code {
    const kind = avroValueKind(type);
    if (kind === "null") return js`${item} === null`;
    if (kind === "array") return js`Array.isArray(${item})`;
    if (kind === "bytes") return js`${this.module.runtime("binary-values", "isByteArray")}(${item})`;
    if (type.kind === "map") return js`${this.module.runtime("avro-write", "avroIsMap")}(${item})`;
    if (kind === "object") return js`${this.module.runtime("avro-json", "avroIsObject")}(${item})`;
    return js`typeof ${item} === ${kind}`;
  }
}
