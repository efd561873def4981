import { fieldAnnotations } from "../../model/annotations.js";
import { canonicalJson } from "../../model/json.js";
import { innerShapes, type Shape } from "../../model/shape.js";
import { eachChild } from "./keywords.js";
import type { LoadedContract } from "./load.js";
import { conjuncts, isNever, type SchemaNode } from "./node.js";
import { isEventAnnotation, mergedAnnotations } from "./remarks.js";

/** The schemas that describe some value: not those under `not`, `if` or `propertyNames`, which only test one. */
function describing(root: SchemaNode): Set<SchemaNode> {
  const nodes = new Set([root]);
  for (const { not: _not, condition: _if, propertyNames: _names, ...node } of nodes)
    eachChild(node, (child) => isNever(child) || nodes.add(child));
  return nodes;
}

function makeAllCases(root: Shape): void {
  const shapes = new Set([root]);
  for (const shape of shapes) {
    for (const [inner] of innerShapes(shape)) shapes.add(inner);
    if (shape.kind === "record") for (const field of shape.fields) shapes.add(field.shape);
    if ("cases" in shape) for (const inner of shape.cases?.().values() ?? []) shapes.add(inner);
  }
}

/** What two parts of an `allOf` say differently, where the schema that holds them does not settle it. */
function contest(node: SchemaNode): string | undefined {
  const said = new Map<string, string>();
  for (const part of node.allOf ?? []) {
    for (const [key, value] of Object.entries(fieldAnnotations({ annotations: mergedAnnotations(conjuncts(part)) }))) {
      const text = canonicalJson(value);
      if ((said.get(key) ?? text) !== text && !(key in fieldAnnotations(node)))
        return `the ${key} ${said.get(key)} and ${text}`;
      said.set(key, text);
    }
  }
  return undefined;
}

/** Each schema with an annotation that no comparison would see, and why. */
export function unreadAnnotations(contract: LoadedContract): Map<SchemaNode, string> {
  const { root, reading } = contract;
  const nodes = [...describing(root)];
  const annotated = nodes.filter(
    (node) => node !== root && !isEventAnnotation(node) && Object.keys(fieldAnnotations(node)).length > 0,
  );
  const unread = new Map<SchemaNode, string>();
  if (annotated.length === 0) return unread;
  const { shape } = contract;
  const isRead = (node: SchemaNode): boolean =>
    reading.nodes.has(node) ||
    (reading.constants.has(node) && Object.keys(fieldAnnotations(node)).join() === "meaning");
  if (!annotated.every(isRead)) makeAllCases(shape);
  for (const node of annotated)
    if (!isRead(node)) unread.set(node, `Nothing would compare ${canonicalJson(node.annotations)} here.`);
  for (const node of nodes) {
    const both = contest(node);
    if (both) unread.set(node, `The parts of this "allOf" give ${both}, and only the first would be compared.`);
  }
  if (reading.isPartial)
    unread.set(root, "The schema's branches combine in too many ways to compare every annotation.");
  return unread;
}
