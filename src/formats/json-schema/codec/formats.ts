import ajvFormats from "ajv-formats/dist/formats.js";
import { Code, js } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import type { JsonRule } from "../../../runtime/json-rule.js";
import type { SchemaNode } from "../node.js";

const runtimeFormats = new Map([
  ["date", "dateFormat"],
  ["time", "timeFormat"],
  ["date-time", "dateTimeFormat"],
  ["iso-time", "isoTimeFormat"],
  ["iso-date-time", "isoDateTimeFormat"],
  ["uri", "uriFormat"],
  ["byte", "byteFormat"],
  ["regex", "regexFormat"],
]);

const referenceFormats = new Map<string | undefined, unknown>(Object.entries(ajvFormats.fullFormats));

export function patternTest(module: ModuleWriter, source: string, flags: string): Code {
  return module.constant("pattern", js`${module.runtime("json-scalars", "jsonPattern")}(${source}, ${flags})`);
}

/** Names a `TextTest` that accepts what ajv-formats accepts, unless the format asks nothing of a string. */
export function formatTest(module: ModuleWriter, { format = "" }: SchemaNode): Code | undefined {
  const helper = runtimeFormats.get(format);
  if (helper) return module.runtime("json-formats", helper);
  const expression = referenceFormats.get(format);
  if (!(expression instanceof RegExp)) return undefined;
  // This one backtracks without bound.
  if (format === "url") return patternTest(module, expression.source, expression.flags);
  return module.constant(format, new Code(String(expression)));
}

export function integerFormat({ format }: SchemaNode): JsonRule["integerFormat"] {
  return format === "int32" || format === "int64" || format === "uint64" ? format : undefined;
}

/** Whether its integers are `bigint`. */
export function isWide({ format }: SchemaNode): boolean {
  return format === "int64" || format === "uint64";
}
