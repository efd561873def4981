import { type Code, js, literal, type Part } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { avroBranchName, avroLogical } from "../../../runtime/avro-types.js";
import { hidesNaN, isReal, namesBranchInJson } from "../json-form.js";
import type { Type, UnionType } from "../schema.js";
import { hintOf } from "./resolve.js";
import { Encoder, type Output } from "./write.js";

const PRINTERS: Record<string, string> = {
  null: "printNull",
  boolean: "printBoolean",
  int: "printInteger",
  long: "printBigInt",
};

export function textEncoder(module: ModuleWriter, root: Type, { withUnknowns = false } = {}): Code {
  const stream = (name: string, argument?: Part): Code => js`${module.runtime("json-stream", name)}(${argument})`;
  const mark = (name: string): Code => stream("streamMark", module.runtime("json-buffer", name));
  const tokens = (texts: readonly string[], ending?: Code): Code =>
    module.constant("printed", stream("quotedTokens", js`${literal(texts)}${ending}`));

  function scalar(type: Type, value: Code): Code {
    if (type.kind === "string" || avroLogical(type)?.digits) return stream("streamString", value);
    if (isReal(type)) return stream("streamDouble", value);
    const printer = PRINTERS[type.kind];
    if (printer) return js`${module.runtime("json-print", printer)}(${value})`;
    return stream("streamString", js`${module.runtime("avro-json", "avroBytesJson")}(${value})`);
  }

  function branch(union: UnionType, index: number, value: Code, written: Code): Code {
    const type = union.branches[index];
    if (!type || type.kind === "null") return written;
    const named = (): Code =>
      js`(${stream("streamText", `{${JSON.stringify(avroBranchName(type))}:`)}, ${written}, ${mark("CLOSE_BRACE")})`;
    if (namesBranchInJson(union)) return named();
    return isReal(type) && hidesNaN(union) ? js`Number.isFinite(${value}) ? ${written} : ${named()}` : written;
  }

  const output: Output = {
    verb: withUnknowns ? "passOn" : "toJson",
    parameters: undefined,
    scalar,
    symbol: ({ symbols }, index) => stream("streamToken", js`${tokens(symbols)}[${index}]`),
    unknownSymbol: withUnknowns ? (name): Code => stream("streamString", name) : undefined,
    branch,
    record(fields): Code {
      const keys =
        fields.length > 0 &&
        tokens(
          fields.map(({ field }) => field.name),
          js`, ":"`,
        );
      const members = fields.map(
        ({ before, written }, slot) => js`${before}\n${stream("streamKey", js`${keys}[${slot}]`)}; ${written};`,
      );
      return js`${[js`${mark("OPEN_BRACE")};`, members, js`${mark("CLOSE_BRACE")};`]}`;
    },
    collection: ({ kind }, _count, written) => ({
      before: js`${mark(kind === "map" ? "OPEN_BRACE" : "OPEN_BRACKET")};`,
      each: js`${kind === "map" ? stream("streamMapKey", js`key`) : stream("streamItem")}; ${written};`,
      after: js`${mark(kind === "map" ? "CLOSE_BRACE" : "CLOSE_BRACKET")};`,
    }),
  };
  const write = new Encoder(module, output).root(root);
  return module.function(
    root,
    hintOf(withUnknowns ? "encodeWithUnknowns" : "encodeJson", root, undefined),
    (name) => js`function ${name}(value) {\nreturn ${stream("streamJson", js`${write}, value, 0`)};\n}`,
  );
}
