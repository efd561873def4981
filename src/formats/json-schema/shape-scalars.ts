// The types and listed values that the schemas of one value allow.
import { canonicalJson } from "../../model/json.js";
import type { EnumValue, ScalarShape, Shape } from "../../model/shape.js";
import { isWide } from "./formats.js";
import { type JsonType, jsonTypes, type SchemaNode, typeAllows, typeOfValue } from "./node.js";
import { first, scalarRemarks } from "./remarks.js";

type ScalarType = Exclude<JsonType, "array" | "object">;

const hints: readonly [JsonType, readonly (keyof SchemaNode)[]][] = [
  ["object", ["properties", "patternProperties", "additionalProperties", "required"]],
  ["array", ["items", "prefixItems", "contains"]],
  ["number", ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]],
  ["string", ["pattern", "minLength", "maxLength"]],
];

export function declaredTypes(nodes: readonly SchemaNode[]): JsonType[] | undefined {
  if (!nodes.some((node) => node.types)) return undefined;
  const types = jsonTypes.filter((type) => nodes.every((node) => typeAllows(node, type)));
  return types.includes("number") ? types.filter((type) => type !== "integer") : types;
}

export function hintedTypes(nodes: readonly SchemaNode[]): JsonType[] {
  return hints
    .filter(([, keys]) => nodes.some((node) => keys.some((key) => node[key] !== undefined)))
    .map(([type]) => type);
}

/** An `enum`, or a union whose every branch is one. Such branches are added to `constants`. */
export function listedValues(parts: readonly SchemaNode[], constants: Set<SchemaNode>): EnumValue[] | undefined {
  const lists = parts.filter((node) => node.enum);
  const union = parts
    .map((node) => node.oneOf ?? node.anyOf)
    .find((branches) => branches?.every((branch) => branch.enum?.length === 1));
  const [list, ...others] = lists;
  const values = list
    ? list.enum?.map((value): EnumValue => ({ value }))
    : union?.map(({ enum: [value = null] = [], description, title, annotations, locate }) => ({
        value,
        doc: description,
        title,
        annotations,
        locate,
      }));
  if (!list) for (const branch of union ?? []) constants.add(branch);
  const filters = others.map((node) => new Set(node.enum?.map(canonicalJson)));
  const wide = parts.some(({ format }) => isWide(format));
  const decoded = wide
    ? values?.map((item) =>
        typeof item.value === "number" && Number.isInteger(item.value) ? { ...item, value: BigInt(item.value) } : item,
      )
    : values;
  return decoded?.filter(
    ({ value }) =>
      parts.every((node) => typeAllows(node, typeOfValue(value))) &&
      filters.every((filter) => filter.has(canonicalJson(value))),
  );
}

function scalar(type: ScalarType, format: string | undefined): ScalarShape {
  const numeric = type === "integer" || type === "number";
  if (numeric && isWide(format)) return { kind: "scalar", type: "int64", label: format };
  return {
    kind: "scalar",
    type: type === "number" ? "float" : type,
    label: numeric || type === "string" ? (format ?? type) : type,
  };
}

export function scalarShape(type: ScalarType, parts: readonly SchemaNode[], maybe: readonly SchemaNode[]): Shape {
  const format = parts.find((node) => isWide(node.format))?.format ?? first(parts, "format");
  const own = { ...scalar(type, format), ...scalarRemarks(type, parts) };
  const other = scalar(type, maybe.find(({ format }) => isWide(format))?.format);
  return other.type === "int64" && own.type !== "int64" ? { kind: "union", branches: [own, other] } : own;
}
