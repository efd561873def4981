import { digest } from "../../model/hash.js";
import { canonicalJson } from "../../model/json.js";
import { Identities } from "./identity.js";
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

interface Case {
  readonly name: string;
  /** The schema that decides whether it applies. */
  readonly test: SchemaNode;
  readonly node: SchemaNode | undefined;
}

function casesOf({
  anyOf = [],
  oneOf = [],
  condition,
  consequent,
  alternative,
  dependentSchemas = new Map(),
}: SchemaNode): Case[] {
  const cases: Case[] = [...anyOf, ...oneOf].map((node) => ({ name: `if ${markOf(node)}`, test: node, node }));
  for (const [name, node] of dependentSchemas) cases.push({ name: `with ${name}`, test: node, node });
  if (!condition) return cases;
  const mark = markOf(condition);
  return [
    ...cases,
    { name: `if ${mark}`, test: condition, node: consequent },
    { name: `unless ${mark}`, test: condition, node: alternative },
  ];
}

/** The cases whose name no other has. */
function byName(cases: readonly Case[]): Map<string, SchemaNode> {
  const found = new Map<string, SchemaNode | undefined>();
  for (const { name, node } of cases) if (node) found.set(name, found.has(name) ? undefined : node);
  return new Map([...found].flatMap(([name, node]) => (node ? [[name, node] as const] : [])));
}

/**
 * The schemas that apply to an object under some condition, each by a name for that condition that no other has. Where
 * marks do not tell conditions apart, as with two patterns, all that each one tests does.
 */
export function conditionalParts(parts: readonly SchemaNode[]): Map<string, SchemaNode> {
  const cases = parts.flatMap(casesOf);
  const marked = byName(cases);
  const structure = new Identities({ other: () => undefined, shorten: digest });
  const others = cases
    .filter(({ name, node }) => node && !marked.has(name))
    .map((one) => ({ ...one, name: `${one.name} ${structure.of(one.test)}` }));
  return new Map([...marked, ...byName(others)]);
}
