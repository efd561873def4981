import type { DescMessage, Message, Registry } from "@bufbuild/protobuf";
import { toText } from "@bufbuild/protobuf/txtpb";
import type { UninterpretedOption } from "@bufbuild/protobuf/wkt";

export type Options = Message & { readonly uninterpretedOption: readonly UninterpretedOption[] };

/** A Protobuf string literal, whose escapes include all of JSON's. */
export function quoted(text: string): string {
  return JSON.stringify(text);
}

/** Each option as `name = value`. A custom option is printed if it is uninterpreted or the registry declares it. */
export function optionTexts(schema: DescMessage, options: Options | undefined, registry?: Registry): string[] {
  if (!options) return [];
  const text = toText(schema, { ...options, uninterpretedOption: [] } as Options, { registry });
  // In the text format each option starts a line, and all that it holds is indented.
  const entries = text.split(/\n(?=[^\s}])/).filter((entry) => entry.trim() !== "");
  return [...entries.flatMap(assignments), ...options.uninterpretedOption.map(uninterpreted)];
}

function assignments(entry: string): string[] {
  const [, key = "", rest = ""] = /^(\[[^\]]*\]|\w+):? ?(.*)$/s.exec(entry.trim()) ?? [];
  const name = key.replace(/^\[(.*)\]$/, "($1)");
  const lines = rest.split("\n").map((line) => line.trim());
  const inner = lines.slice(1, -1);
  if (name === "features" && inner.every((line) => /^\w+: \w+$/.test(line)))
    return inner.map((line) => `features.${line.replace(":", " =")}`);
  return [`${name} = ${lines.join(" ")}`];
}

function uninterpreted(option: UninterpretedOption): string {
  const name = option.name.map(({ namePart, isExtension }) => (isExtension ? `(${namePart})` : namePart)).join(".");
  const has = (key: keyof UninterpretedOption): boolean => Object.hasOwn(option, key);
  if (has("aggregateValue")) return `${name} = { ${option.aggregateValue} }`;
  if (has("stringValue")) return `${name} = ${quoted(Buffer.from(option.stringValue).toString())}`;
  const key = (["positiveIntValue", "negativeIntValue", "doubleValue"] as const).find(has) ?? "identifierValue";
  return `${name} = ${option[key]}`;
}
