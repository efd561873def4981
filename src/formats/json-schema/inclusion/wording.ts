import type { Rule } from "../../../model/finding.js";
import { digest } from "../../../model/hash.js";
import { canonicalJson, isJsonObject, type Json } from "../../../model/json.js";
import { type ReadOptions, structureRules } from "../../../model/structure.js";
import { JSON_TYPE_WORDS } from "../../../runtime/json-problems.js";
import { fingerprintOf } from "../identity.js";
import { type JsonType, type SchemaNode, typeAllows, typeOfValue } from "../node.js";
import { jsonSchemaRules } from "../rules.js";
import { isAmong } from "./accepts.js";
import { possibleLocals } from "./assumptions.js";
import type { Cause } from "./causes.js";
import { tagsOf } from "./unions.js";

export interface Wording {
  readonly rule: Rule;
  readonly change: string;
  readonly message: string;
}

function shown(value: unknown): string {
  const text = canonicalJson(value);
  return text.length > 80 ? `${text.slice(0, 60)}…` : text;
}

function list(items: readonly string[], word: "and" | "or"): string {
  const named = items.length > 6 ? [...items.slice(0, 5), `${items.length - 5} more`] : items;
  return named.length > 1 ? `${named.slice(0, -1).join(", ")} ${word} ${named.at(-1)}` : named.join("");
}

const counted = (count: number, one: string, many = `${one}s`): string => `${count} ${count === 1 ? one : many}`;

/** The value, as far as the keyword that it fails is about it. */
function measure(value: Json, keyword: string): string {
  if (typeof value === "string" && keyword.endsWith("Length"))
    return `a string of ${counted([...value].length, "character")}`;
  if (Array.isArray(value) && /^m..Items$/.test(keyword)) return `an array of ${counted(value.length, "item")}`;
  if (isJsonObject(value) && /^m..Properties$/.test(keyword))
    return `an object with ${counted(Object.keys(value).length, "property", "properties")}`;
  return shown(value);
}

function limitRule(value: Json): Rule {
  if (typeof value === "string") return jsonSchemaRules.stringNarrowed;
  if (Array.isArray(value)) return jsonSchemaRules.arrayNarrowed;
  return isJsonObject(value) ? jsonSchemaRules.propertyRejected : structureRules.rangeNarrowed;
}

/** Says what a cause is, given the value at its site. */
export function wordingOf({ site, reader, keyword, key }: Cause, value: Json, labels: ReadOptions["labels"]): Wording {
  const writers = site.possible.flatMap(possibleLocals);
  const type = typeOfValue(value);
  const say = (rule: Rule, change: string, writes: string, reads: string): Wording => ({
    rule,
    change,
    message: `${labels.writer} ${writes}; ${labels.reader} ${reads}.`,
  });
  const typesOf = (nodes: readonly SchemaNode[]): JsonType[] =>
    [...new Set(nodes.flatMap((node) => node.types ?? node.enum?.map(typeOfValue) ?? []))].sort();
  const wrongType = (readers: readonly SchemaNode[]): Wording => {
    const accepted = typesOf(readers);
    const what = type === "number" && accepted.includes("integer") ? "a number with a fraction" : JSON_TYPE_WORDS[type];
    const change = `${typesOf(writers).join("|") || "any"} > ${accepted.join("|")}`;
    return say(
      structureRules.typeChanged,
      change,
      `can write ${what}`,
      `reads only ${list(
        accepted.map((one) => JSON_TYPE_WORDS[one]),
        "or",
      )}`,
    );
  };
  const unknownValue = (known: readonly Json[]): Wording => {
    const lost = [...new Set(writers.flatMap((node) => node.enum ?? []).filter((one) => !isAmong(known, one)))];
    if (isAmong(lost, value)) {
      const change = `enum lacks ${digest(lost.map(canonicalJson).sort().join())}`;
      return say(
        structureRules.enumValueUnknown,
        change,
        `can write ${list(lost.map(shown), "and")}`,
        `does not know ${lost.length === 1 ? "that value" : "those values"}`,
      );
    }
    const change = `any > enum ${digest(known.map(canonicalJson).sort().join())}`;
    return say(
      structureRules.enumValueUnknown,
      change,
      `can write values such as ${shown(value)}`,
      `reads only ${list(known.map(shown), "or")}`,
    );
  };

  switch (keyword) {
    case "types":
      return wrongType([reader]);
    case "enum":
      return unknownValue(reader.enum ?? []);
    case "required":
      return say(structureRules.requiredMissing, "required", `can leave out ${shown(key)}`, "requires it");
    case "never":
    case "additionalProperties":
    case "patternProperties":
      if (site.path === "")
        return say(structureRules.typeChanged, "false", `can write ${shown(value)}`, "accepts nothing");
      return say(
        jsonSchemaRules.propertyRejected,
        "not allowed",
        site.path.endsWith("{}") ? "can write further properties" : "can write this property",
        "does not allow that",
      );
    case "items":
      return say(
        jsonSchemaRules.arrayNarrowed,
        "no more items",
        "can write an item at this position",
        "does not allow one",
      );
    case "propertyNames":
    case "contains":
      return say(
        limitRule(value),
        `${keyword} ${fingerprintOf(reader[keyword] ?? {})}`,
        `can write ${shown(value)}`,
        `rejects it by "${keyword}"`,
      );
    case "anyOf": {
      const branches = (reader.anyOf ?? reader.oneOf ?? []).flatMap((branch) =>
        possibleLocals(branch).filter((node) => node.types ?? node.enum),
      );
      const ofType = branches.filter(
        (node) => typeAllows(node, type) && (node.enum?.some((one) => typeOfValue(one) === type) ?? true),
      );
      if (branches.length > 0 && ofType.length === 0) return wrongType(branches);
      if (type !== "object" && ofType.some((node) => node.enum))
        return unknownValue(branches.flatMap((node) => node.enum ?? []));
      const tags = (reader.anyOf ?? reader.oneOf ?? []).flatMap(tagsOf).map(([name]) => name);
      const tag = isJsonObject(value) ? Object.entries(value).filter(([name]) => tags.includes(name)) : [];
      const variant = tag.length > 0 ? `the variant ${shown(Object.fromEntries(tag))}` : shown(value);
      return say(
        jsonSchemaRules.variantRejected,
        `no branch for ${tag.length > 0 ? variant : `${type} in ${fingerprintOf(reader)}`}`,
        `can write ${variant}`,
        "has no branch for it",
      );
    }
    case "overlap":
    case "not":
    case "schema": {
      const reads = {
        overlap: 'matches it with more than one branch of "oneOf"',
        not: 'rules it out with "not"',
        schema: "rejects it",
      };
      return say(
        jsonSchemaRules.variantRejected,
        `${keyword} ${fingerprintOf(reader)}`,
        `can write ${shown(value)}`,
        reads[keyword],
      );
    }
    default: {
      const before = [
        ...new Set(writers.flatMap((node) => (node[keyword] === undefined ? [] : canonicalJson(node[keyword])))),
      ].sort();
      const change = `${keyword} ${before.join("|") || "none"} > ${canonicalJson(reader[keyword])}`;
      return say(
        limitRule(value),
        change,
        `can write ${measure(value, keyword)}`,
        `has "${keyword}": ${shown(reader[keyword])}`,
      );
    }
  }
}
