import { canonicalJson } from "../../model/json.js";
import { conjuncts, type SchemaNode } from "./node.js";

/** What tells a branch from its siblings, whatever their order: its constants, else its enums, else what it requires. */
function markOf(branch: SchemaNode): string {
  const parts = conjuncts(branch);
  const enums = parts
    .flatMap((node) => [...(node.properties ?? [])])
    .flatMap(([name, property]) => {
      const values = conjuncts(property).find((node) => node.enum)?.enum;
      return values ? [{ name, values: values.map(canonicalJson).sort() }] : [];
    });
  const constants = enums.filter(({ values }) => values.length === 1);
  const marks = enums.length === 0 ? parts.flatMap((node) => node.required ?? []) : constants[0] ? constants : enums;
  return marks.map(canonicalJson).sort().join();
}

/** The schemas that apply to an object under some condition, each by a name for that condition that no other has. */
export function conditionalParts(parts: readonly SchemaNode[]): Map<string, SchemaNode> {
  const found = new Map<string, SchemaNode>();
  const ambiguous = new Set<string>();
  const add = (name: string, node: SchemaNode | undefined): void => {
    if (found.has(name)) ambiguous.add(name);
    if (node) found.set(name, node);
  };
  for (const { anyOf = [], oneOf = [], condition, consequent, alternative, dependentSchemas = [] } of parts) {
    for (const branch of [...anyOf, ...oneOf]) add(`if ${markOf(branch)}`, branch);
    for (const [name, node] of dependentSchemas) add(`with ${name}`, node);
    if (!condition) continue;
    add(`if ${markOf(condition)}`, consequent);
    add(`unless ${markOf(condition)}`, alternative);
  }
  for (const name of ambiguous) found.delete(name);
  return found;
}
