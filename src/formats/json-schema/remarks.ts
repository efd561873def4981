import { eventKeys, fieldAnnotations } from "../../model/annotations.js";
import { isJsonObject, type Json } from "../../model/json.js";
import type { ScalarShape } from "../../model/shape.js";
import { connectScale, connectUnit } from "../connect.js";
import { knownFormats } from "./formats.js";
import { conjuncts, type JsonType, type SchemaNode } from "./node.js";

export function first<Key extends keyof SchemaNode>(
  nodes: readonly SchemaNode[],
  key: Key,
): SchemaNode[Key] | undefined {
  return nodes.find((node) => node[key] !== undefined)?.[key];
}

/** An event that another one embeds brings its event annotation along, which says nothing about a field. */
export function isEventAnnotation({ name, annotations }: SchemaNode): boolean {
  return (
    name !== undefined &&
    isJsonObject(annotations) &&
    Object.keys(annotations).every((key) => Object.hasOwn(eventKeys, key))
  );
}

export function mergedAnnotations(nodes: readonly SchemaNode[]): Json | undefined {
  const written = nodes
    .filter((node) => node.annotations !== undefined && !isEventAnnotation(node))
    .map((node) => node.annotations);
  if (written.length <= 1) return written[0];
  return written.find((value) => !isJsonObject(value)) ?? Object.assign({}, ...written.reverse());
}

/** What an event's annotation says of the payload as a value, where that is no object: its unit, say. */
export function ownValue(root: SchemaNode): SchemaNode {
  const { sensitive: _, ...said } = root.properties ? {} : fieldAnnotations(root);
  return Object.keys(said).length > 0 ? { annotations: said } : {};
}

/** What is said of the value in `anyOf: [value, null]` is said of the field. */
export function withNullableValue(node: SchemaNode): SchemaNode[] {
  const [value, another] = (node.anyOf ?? node.oneOf ?? []).filter(({ types }) => types?.join() !== "null");
  return value && !another ? [node, ...conjuncts(value)] : [node];
}

/** The field's own descriptions, not its types'. Before 2019-09, `allOf` is the way to put one beside a `$ref`. */
export function fieldDoc(nodes: readonly SchemaNode[]): string | undefined {
  const own = (list: readonly SchemaNode[] = []): SchemaNode[] => list.filter(({ name }) => name === undefined);
  const docs = own(nodes).flatMap((node) => [node, ...own(node.allOf)].flatMap(({ description }) => description ?? []));
  return [...new Set(docs)].join("\n") || undefined;
}

const WIDTH = /^(u?int\d*|integer|u?long|u?short|float\d*|number|decimal)$/;

/** A format that no validator knows still tells people how to read the value: `unix-time`, `unix-millis`. */
function customFormat(format: string | undefined): string | undefined {
  const plain = format?.toLowerCase().replace(/[\s_-]+/g, "-");
  return format === undefined || knownFormats.has(format) || WIDTH.test(plain ?? "") ? undefined : plain;
}

/** What keywords that no validator asserts say of a scalar's unit and spelling. */
export function scalarRemarks(type: JsonType, parts: readonly SchemaNode[]): Pick<ScalarShape, "implied" | "notation"> {
  const implied = type === "integer" ? connectUnit(first(parts, "title")) : undefined;
  if (implied) return { implied };
  const extras = parts.map((node) => node.extras).filter((found) => found !== undefined);
  const format = customFormat(first(parts, "format"));
  if (extras.length === 0 && format === undefined) return {};
  const said = (values: readonly (Json | undefined)[]): string | undefined =>
    values.find((value) => typeof value === "string")?.toLowerCase();
  const notation = {
    contentEncoding: said(extras.map(({ contentEncoding }) => contentEncoding)),
    contentMediaType: said(extras.map(({ contentMediaType }) => contentMediaType))?.split(";")[0],
    scale: said(extras.map(connectScale)),
    format,
  };
  return Object.values(notation).some(Boolean) ? { notation } : {};
}
