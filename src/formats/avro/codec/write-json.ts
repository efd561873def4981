import { type Code, js, literal } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { avroBranchName, avroLogical } from "../../../runtime/avro-types.js";
import { hidesNaN, isReal, namesBranchInJson } from "../json-form.js";
import type { Type, UnionType } from "../schema.js";
import { hintOf } from "./resolve.js";
import { Encoder, type Output } from "./write.js";

export function textEncoder(module: ModuleWriter, root: Type): Code {
  const quote = (value: Code): Code => js`${module.runtime("json-write", "quoteJson")}(${value})`;

  function scalar(type: Type, value: Code): Code {
    if (type.kind === "null") return js`"null"`;
    if (type.kind === "string" || avroLogical(type)?.digits) return quote(value);
    if (isReal(type)) return js`${module.runtime("avro-json", "avroNumberJson")}(${value})`;
    const isBytes = type.kind === "bytes" || type.kind === "fixed";
    return isBytes ? js`${module.runtime("avro-json", "avroBytesJson")}(${value})` : js`String(${value})`;
  }

  const output: Output = {
    verb: "toJson",
    parameters: undefined,
    scalar,
    symbol(type, index): Code {
      const quoted = literal(type.symbols.map((symbol) => JSON.stringify(symbol)));
      return js`${module.constant(hintOf("quoted", type, undefined), quoted)}[${index}]`;
    },
    branch,
    record: (fields) => js`let text = "{";
${fields.map(
  ({ field, before, written }, slot) =>
    js`${before}\ntext += ${`${slot === 0 ? "" : ","}${JSON.stringify(field.name)}:`} + ${written};`,
)}
return text + "}";`,
    collection: ({ kind }, _count, written) => ({
      before: js`let text = ${kind === "map" ? "{" : "["};`,
      each: js`if (index > 0) text += ",";\ntext += ${kind === "map" && js`${quote(js`key`)} + ":" + `}${written};`,
      after: js`return text + ${kind === "map" ? "}" : "]"};`,
    }),
  };
  const write = new Encoder(module, output).root(root);
  return module.function(
    root,
    hintOf("encodeJson", root, undefined),
    (name) => js`function ${name}(value) {\nreturn ${write}(value, 0);\n}`,
  );
}

function branch(union: UnionType, index: number, value: Code, written: Code): Code {
  const type = union.branches[index];
  if (!type || type.kind === "null") return written;
  const named = js`${`{${JSON.stringify(avroBranchName(type))}:`} + ${written} + "}"`;
  if (namesBranchInJson(union)) return named;
  return isReal(type) && hidesNaN(union) ? js`Number.isFinite(${value}) ? ${written} : ${named}` : written;
}
