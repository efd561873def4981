import type { JsonPath } from "../../io/json-file.js";
import type { Contract } from "../../model/contract.js";
import { type Finding, finding, type Rule } from "../../model/finding.js";
import { canonicalJson } from "../../model/json.js";
import { childPath } from "../../model/shape.js";
import { nearest } from "../../model/suggest.js";
import { avroDecimalBytes, avroDecimalExact } from "../../runtime/avro-decimal.js";
import { avroLogical } from "../../runtime/avro-types.js";
import { logicalProblem, logicalTypes } from "./logical.js";
import { avroRules } from "./rules.js";
import { branchesOf, type Field, isNamed, isOpen, itemStep, label, rootOf, type Type, type Written } from "./schema.js";
import { defaultOf, valueFrom } from "./values.js";

type Report = (rule: Rule, part: Written, at: JsonPath, message: string) => void;

const NAME = /^[A-Za-z_]\w*$/;
const FIELD_KEYS = ["name", "type", "doc", "default", "aliases", "order", "deprecated", "x-outbox"];
const TYPE_KEYS = [
  ...FIELD_KEYS,
  ...["namespace", "fields", "symbols", "items", "values", "size", "logicalType", "precision", "scale"],
];

export function lint(contract: Contract): Finding[] {
  const findings: Finding[] = [];
  const reportAt =
    (path: string): Report =>
    (rule, part, at, message) => {
      const location = part.source.locate([...part.path, ...at]);
      findings.push(finding(rule, { event: contract.event, path, message, change: message, location }));
    };
  const seen = new Set<string>();
  const queue: [Type, string, Field?][] = [[rootOf(contract), ""]];
  for (const [type, path, holder] of queue) {
    const report = reportAt(path);
    if (type.kind === "enum" && type.fallback === undefined && isOpen(type, holder)) {
      const message = `${type.name} is open but has no default, so other Avro readers throw on a new symbol.`;
      report(avroRules.openWithoutDefault, type, [], message);
    }
    if (isNamed(type) && seen.size === seen.add(type.name).size) continue;
    lintType(type, report);
    if (type.kind === "union") for (const branch of type.branches) queue.push([branch, path, holder]);
    if ("item" in type) queue.push([type.item, path + itemStep(type), holder]);
    if (type.kind !== "record") continue;
    const names = new Set(type.fields.map(({ name }) => name));
    const claimed = new Map<string, Field>();
    for (const field of type.fields) {
      for (const alias of field.aliases.filter((alias) => (claimed.get(alias) ?? field) !== field)) {
        const message = `The alias "${alias}" is also one of ${claimed.get(alias)?.name}.`;
        reportAt(childPath(path, field.name))(avroRules.invalidName, field, ["aliases"], message);
      }
      for (const alias of field.aliases) claimed.set(alias, field);
      lintField(field, names, reportAt(childPath(path, field.name)));
      queue.push([field.type, childPath(path, field.name), field]);
    }
  }
  return findings;
}

function lintType(type: Type, report: Report): void {
  const { json } = type;
  lintKeys(type, TYPE_KEYS, report);
  if (isNamed(type) && !type.name.split(".").every((part) => NAME.test(part)))
    report(avroRules.invalidName, type, ["name"], `"${type.name}" is not a valid Avro name.`);
  if (type.kind === "union") {
    const named = type.branches.filter(isNamed);
    const names = new Set(named.map(({ name }) => name));
    for (const branch of named) {
      for (const alias of branch.aliases.filter((alias) => alias !== branch.name && names.has(alias)))
        report(avroRules.invalidName, branch, ["aliases"], `The alias "${alias}" is the name of another branch.`);
    }
  }
  if (type.kind === "enum") {
    for (const symbol of type.symbols.filter((symbol) => !NAME.test(symbol)))
      report(avroRules.invalidName, type, ["symbols"], `"${symbol}" is not a valid Avro symbol.`);
    if (json.default !== undefined && type.fallback === undefined) {
      const message = `The default ${canonicalJson(json.default)} is not a symbol of ${type.name}.`;
      report(avroRules.invalidDefault, type, ["default"], message);
    }
  } else if (json.default !== undefined && !("item" in type)) {
    // The specification's own examples put a default on arrays and maps, so many schemas do.
    report(avroRules.ignoredAttribute, type, ["default"], '"default" is ignored on a type. It belongs on the field.');
  }
  if (typeof json.logicalType !== "string") return;
  const meant = logicalTypes.has(json.logicalType) ? undefined : nearest(json.logicalType, logicalTypes.keys());
  const problem = meant ? `it is unknown, though "${meant}" is known` : logicalProblem(json);
  if (problem)
    report(avroRules.ignoredAttribute, type, ["logicalType"], `"${json.logicalType}" is ignored: ${problem}.`);
}

function lintField(field: Field, names: ReadonlySet<string>, report: Report): void {
  const { json, name, type } = field;
  lintKeys(field, FIELD_KEYS, report);
  if (!NAME.test(name)) report(avroRules.invalidName, field, ["name"], `"${name}" is not a valid Avro name.`);
  for (const alias of field.aliases.filter((alias) => alias !== name && names.has(alias)))
    report(avroRules.invalidName, field, ["aliases"], `The alias "${alias}" is the name of another field.`);
  if (json.logicalType !== undefined && !branchesOf(type).some((branch) => branch.json.logicalType !== undefined)) {
    const message = '"logicalType" is ignored on a field. It belongs inside "type".';
    report(avroRules.ignoredAttribute, field, ["logicalType"], message);
  }
  if (json.default === undefined) return;
  const [first = type] = branchesOf(type);
  if (defaultOf(field) === undefined)
    report(avroRules.invalidDefault, field, ["default"], `The default is not a value of ${label(type)}.`);
  else if (valueFrom(first, json.default, "default") === undefined)
    report(avroRules.unionDefault, field, ["default"], `The default is not of the first branch, ${label(first)}.`);
  else lintDecimalDefault(field, first, report);
}

/** A default is bytes, so every reader takes "0.00" for 8083333.60. */
function lintDecimalDefault(field: Field, type: Type, report: Report): void {
  const digits = avroLogical(type)?.digits;
  const written = field.json.default;
  const meant = digits && avroDecimalExact(written, digits.precision, digits.scale);
  if (!meant) return;
  const bytes = avroDecimalBytes(meant, type.kind === "fixed" ? type.size : 0);
  const escaped = Array.from(bytes, (byte) => `\\u${byte.toString(16).padStart(4, "0")}`).join("");
  const message = `The default "${written}" is read as bytes, and so as ${valueFrom(type, written, "default")}. For ${meant}, write "${escaped}".`;
  report(avroRules.invalidDefault, field, ["default"], message);
}

function lintKeys(part: Written, known: readonly string[], report: Report): void {
  for (const key of Object.keys(part.json)) {
    const meant = known.includes(key) ? undefined : nearest(key, known);
    if (meant && part.json[meant] === undefined)
      report(avroRules.ignoredAttribute, part, [key], `"${key}" is ignored. Did you mean "${meant}"?`);
  }
}
