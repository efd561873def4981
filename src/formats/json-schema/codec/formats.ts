import ajvFormats from "ajv-formats/dist/formats.js";
import { Code, js } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import type { JsonRule } from "../../../runtime/json-rule.js";
import { integerFormats } from "../formats.js";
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

/** Whether its format has no character that JSON escapes. A `date-time` may have a tab for its `T`. */
export function isPlainText({ format = "" }: SchemaNode): boolean {
  return ["uuid", "date", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uri"].includes(format);
}

export function integerFormat({ format = "" }: SchemaNode): JsonRule["integerFormat"] {
  return integerFormats.has(format) ? (format as JsonRule["integerFormat"]) : undefined;
}
