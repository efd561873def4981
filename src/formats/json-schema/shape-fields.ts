import type { Field, Shape } from "../../model/shape.js";
import { ANY_VALUE, type Applying, oneOrSome, present, withBranches } from "./applying.js";
import { constrains } from "./keywords.js";
import { conjuncts, isNever, type SchemaNode, schemasByName } from "./node.js";
import { fieldDoc, first, mergedAnnotations, withNullableValue } from "./remarks.js";

/** Whether a property has a schema whichever branch of `node` applies. */
function everyBranchDescribes({ anyOf, oneOf, consequent, alternative }: SchemaNode, name: string): boolean {
  const describes = (branch: SchemaNode | undefined): boolean =>
    branch !== undefined && conjuncts(branch).some((node) => constrains(node.properties?.get(name)));
  return [anyOf, oneOf, [consequent, alternative]].some((branches) => branches?.every(describes));
}

/** The fields of an object to which `parts` apply, and perhaps `maybe`. The schemas that they speak for go into `read`. */
export function fieldsOf(
  parts: readonly SchemaNode[],
  maybe: readonly SchemaNode[],
  shapeOf: (applying: Applying, owner?: SchemaNode) => Shape,
  read: Set<SchemaNode>,
): Field[] {
  const all = [...parts, ...maybe];
  const required = new Set(parts.flatMap((node) => node.required ?? []));
  const declarers = new Map<string, SchemaNode>();
  const tests = withBranches(present(all.map((node) => node.condition)));
  for (const node of all)
    for (const name of node.properties?.keys() ?? []) if (!declarers.has(name)) declarers.set(name, node);
  for (const node of [...all, ...tests]) {
    for (const name of [...(node.properties?.keys() ?? []), ...(node.required ?? [])])
      if (!declarers.has(name)) declarers.set(name, node);
  }
  const [sure, possible] = [schemasByName(parts), schemasByName(maybe)];
  const fields: Field[] = [];
  for (const [name, declarer] of declarers) {
    const always = sure.get(name) ?? [];
    const sometimes = present(possible.get(name) ?? []);
    if (always.some(isNever)) continue;
    const declared = always.length > 0 || required.has(name);
    const free =
      declared &&
      sometimes.length > 0 &&
      !always.some(constrains) &&
      !parts.some((node) => everyBranchDescribes(node, name));
    const applying = free
      ? { always: [], sometimes: [...sometimes, ANY_VALUE] }
      : always.some(constrains) || sometimes.length === 0
        ? { always, sometimes }
        : oneOrSome(sometimes);
    const [head] = applying.always;
    const owner = head?.name === undefined ? head : undefined;
    const remarks = applying.always === always ? [] : always;
    const nodes = [...always, ...sometimes].flatMap(conjuncts).flatMap(withNullableValue);
    for (const node of [...remarks, owner ?? ANY_VALUE]) read.add(node);
    fields.push({
      name,
      shape: shapeOf(applying, owner),
      optional: !required.has(name),
      default: first(nodes, "default"),
      deprecated: first(nodes, "deprecated") ?? false,
      doc: fieldDoc(always) ?? first(nodes, "description"),
      title: first(nodes, "title"),
      annotations: remarks.length > 0 ? mergedAnnotations([...remarks, owner ?? {}]) : owner?.annotations,
      locate: declarer.locate && (() => declarer.locate?.("properties", name)),
    });
  }
  return fields;
}
