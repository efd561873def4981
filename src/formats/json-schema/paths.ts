import { childPath } from "../../model/shape.js";
import { eachChild } from "./keywords.js";
import type { SchemaNode } from "./node.js";

/** Each node with the path of the shallowest value that it describes. */
export function pathsOf(root: SchemaNode): Map<SchemaNode, string> {
  const paths = new Map([[root, ""]]);
  for (const [node, path] of paths) {
    const add = (child: SchemaNode | undefined, at: string): unknown =>
      !child || paths.has(child) || paths.set(child, at);
    for (const [name, child] of node.properties ?? []) add(child, childPath(path, name));
    for (const child of node.prefixItems ?? []) add(child, `${path}[]`);
    for (const child of node.patternProperties?.values() ?? []) add(child, `${path}{}`);
    add(node.items, `${path}[]`);
    add(node.additionalProperties, `${path}{}`);
    eachChild(node, (child) => add(child, path));
  }
  return paths;
}
