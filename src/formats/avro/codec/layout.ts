import { type Code, join, js, literal, local } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { AVRO_LAYOUT_VERSION, avroLayoutLetters } from "../../../runtime/avro-layout.js";
import { avroIsEmpty } from "../../../runtime/avro-types.js";
import { allTypes, type Field, isNamed, isOpen, type Type } from "../schema.js";
import { defaultOf } from "../values.js";
import { hintOf } from "./resolve.js";

/** All that decides a version's bytes, in the notation of runtime/avro-layout.ts. */
export function describeLayout(root: Type): string {
  const numbers = new Map<string, number>();
  function describe(type: Type): unknown {
    if (isNamed(type)) {
      if (numbers.has(type.name)) return numbers.get(type.name);
      numbers.set(type.name, numbers.size);
    }
    switch (type.kind) {
      case "record":
        return ["r", type.name, ...type.fields.flatMap((field) => [field.name, describe(field.type)])];
      case "enum":
        return ["e", type.name, ...type.symbols];
      case "fixed":
        return ["x", type.name, type.size];
      case "union":
        return ["u", ...type.branches.map(describe)];
      case "array":
      case "map":
        return [type.kind[0], describe(type.item)];
      default:
        return avroLayoutLetters[type.kind];
    }
  }
  return JSON.stringify([AVRO_LAYOUT_VERSION, describe(root)]);
}

/** Whether `newer` is `older` with any new fields at its end, so that its bytes are the same or go on after `older`'s stop. */
export function extendsLayout(newer: Type, older: Type): boolean {
  if (newer.kind !== "record" || older.kind !== "record") return false;
  const added = newer.fields.slice(older.fields.length);
  const kept = { ...newer, fields: newer.fields.slice(0, older.fields.length) };
  const isRecursive = kept.fields.some(({ type }) => allTypes(type).includes(newer));
  const longer = added.length === 0 || (!isRecursive && added.some(({ type }) => !avroIsEmpty(type)));
  return longer && describeLayout(kept) === describeLayout(older);
}

/** Names `(bytes, layout) => value`. The reader's schema is built only if a layout is ever met. */
export function layoutDecoder(module: ModuleWriter, root: Type): Code {
  const records = allTypes(root).filter((type) => type.kind === "record");
  const names = new Map<Type, Code>(records.map((record, index) => [record, local("record", index)]));

  function describe(type: Type, field?: Field): Code {
    const { kind } = type;
    const record = names.get(type);
    if (record) return record;
    if (kind === "union") {
      const branches = type.branches.map((branch) => describe(branch, field));
      return js`{ kind: "union", branches: [${join(branches, ", ")}] }`;
    }
    if ("item" in type) return js`{ kind: ${kind}, item: ${describe(type.item, field)} }`;
    const { json: _json, source: _source, path: _path, ...parts } = type;
    const open = kind === "enum" && isOpen(type, field) ? true : undefined;
    return literal(Object.fromEntries(Object.entries({ ...parts, open }).filter(([, part]) => part !== undefined)));
  }

  function describeField(field: Field): Code {
    const value = defaultOf(field);
    const absent = value !== undefined && js`, absent: () => (${literal(value)})`;
    return js`{ name: ${field.name}, aliases: ${literal(field.aliases)}, type: ${describe(field.type, field)}${absent} }`;
  }

  const schema = module.function(
    root,
    hintOf("schemaOf", root, undefined),
    (name) => js`function ${name}() {
${records.map((record) => js`const ${describe(record)} = ${literal({ kind: "record", name: record.name, aliases: record.aliases })};`)}
${records.map((record) => js`${describe(record)}.fields = [\n${join(record.fields.map(describeField), ",\n")}\n];`)}
return ${describe(root)};
}`,
  );
  const decoder = js`${module.runtime("avro-layout", "avroLayoutDecoder")}(${schema})`;
  return module.constant(hintOf("decodeNewer", root, undefined), decoder);
}
