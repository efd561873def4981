import { type Code, js } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { avroLogical } from "../../../runtime/avro-types.js";
import type { Type } from "../schema.js";
import { hintOf } from "./resolve.js";
import { Encoder, type Output } from "./write.js";

const NUMBER_WRITERS: Record<string, string> = {
  int: "writeZigzag32",
  long: "writeZigzag64",
  float: "writeFloat",
  double: "writeDouble",
};

export function binaryEncoder(module: ModuleWriter, root: Type): Code {
  const shared = (name: string): Code => module.runtime("binary-writer", name);
  const own = (name: string): Code => module.runtime("avro-write", name);
  const int = (value: Code | number): Code => js`${shared("writeZigzag32")}(p, ${value})`;
  const byte = (value: Code | number): Code => js`${own("avroWriteByte")}(p, ${value})`;
  const text = (value: Code): Code => js`${shared("writeUtf8")}(p, ${value}, 1, "")`;

  function scalar(type: Type, value: Code): Code {
    const number = NUMBER_WRITERS[type.kind];
    if (number) return js`${shared(number)}(p, ${value})`;
    if (type.kind === "null") return js`p`;
    if (type.kind === "boolean") return byte(js`${value} ? 1 : 0`);
    if (type.kind === "string") return text(value);
    const size = type.kind === "fixed" && js`, ${type.size}`;
    const bytes = avroLogical(type)?.digits
      ? js`${module.runtime("avro-decimal", "avroDecimalBytes")}(${value}${size})`
      : value;
    return js`${size ? shared("writeRawBytes") : own("avroWriteBytes")}(p, ${bytes})`;
  }

  const output: Output = {
    verb: "write",
    parameters: js`p, `,
    scalar,
    symbol: ({ symbols }, index) => (symbols.length <= 64 ? byte(js`2 * ${index}`) : int(index)),
    branch: (_union, index, _value, written) => js`(p = ${index < 64 ? byte(2 * index) : int(index)}), ${written}`,
    record: (fields) => js`${fields.map(({ before, written }) => js`${before}\np = ${written};`)}\nreturn p;`,
    collection: ({ kind }, count, written) => ({
      before: js`if (${count} > 0) p = ${int(count)};`,
      each: js`${kind === "map" && js`p = ${text(js`key`)};\n`}p = ${written};`,
      after: js`return ${byte(0)};`,
    }),
  };
  const write = new Encoder(module, output).root(root);
  return module.function(
    root,
    hintOf("encode", root, undefined),
    (name) =>
      js`function ${name}(value) {\nreturn ${module.runtime("binary-output", "encodeBytes")}(${write}, value);\n}`,
  );
}
