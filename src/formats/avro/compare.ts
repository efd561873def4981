import type { Rule } from "../../model/finding.js";
import { childPath } from "../../model/shape.js";
import { type ReadOptions, structureRules } from "../../model/structure.js";
import { avroBranchFor, avroPromotes, avroReadable, avroSources } from "../../runtime/avro-types.js";
import { avroRules } from "./rules.js";
import { promotionLoss, scalarLoss } from "./scalar-loss.js";
import {
  branchesOf,
  type EnumType,
  type Field,
  isNamed,
  isOpen,
  itemStep,
  label,
  type RecordType,
  type Type,
} from "./schema.js";
import { defaultOf, type Value } from "./values.js";

/** A written type and the type that reads it, with the way to them from the payload's root. */
export interface Pair {
  readonly writer: Type;
  readonly reader: Type;
  readonly path: string;
  /** The pair of the record, array, map or union that directly holds the written type. */
  readonly parent?: Pair;
  /** The nearest fields on the way. */
  readonly fields?: { readonly writer: Field; readonly reader: Field };
}

/** One cause for which a reader rejects or misreads a written value. */
export interface Mismatch {
  readonly rule: Rule;
  readonly pair: Pair;
  readonly path: string;
  readonly change: string;
  readonly message: string;
  /** A written value that shows it, where not just any does. */
  readonly example?: Value;
  /** Whether a written value shows it, where not all do. */
  readonly shows?: (value: Value) => boolean;
  /** Between records: the reader's field that cannot be filled. */
  readonly field?: Field;
}

/** Each pair of records is compared once, so this is reached only by thousands of types that pair up crosswise. */
export const MAX_PAIRS = 2_000_000;

/** Every cause, shallowest first; nothing if the comparison would take more than `MAX_PAIRS` steps. */
export function compare(writer: Type, reader: Type, options: ReadOptions): Mismatch[] | undefined {
  return new Comparison(options).run({ writer, reader, path: "" });
}

class Comparison {
  readonly #found: Mismatch[] = [];
  readonly #queue: Pair[] = [];
  readonly #seen = new Map<string, Set<string>>();

  constructor(readonly options: ReadOptions) {}

  run(root: Pair): Mismatch[] | undefined {
    this.#queue.push(root);
    for (const pair of this.#queue) {
      if (this.#queue.length > MAX_PAIRS) return undefined;
      const { writer, reader } = pair;
      if (writer.kind === "union") {
        for (const branch of writer.branches) this.#queue.push({ ...pair, writer: branch, parent: pair });
        continue;
      }
      const branch = reader.kind === "union" ? avroBranchFor(writer, reader.branches) : reader;
      if (branch && avroReadable(writer, branch) && !this.#isOtherBranch(pair))
        this.#types({ ...pair, reader: branch });
      else this.#unreadable(pair);
      if (this.options.newer === "reader") this.#branchOrder(pair);
    }
    return this.#found;
  }

  /** Java prefers a value's own branch. avsc and fastavro take the first that it promotes to, even if that changes it. */
  #branchOrder(pair: Pair): void {
    const { writer, reader, parent } = pair;
    const taken = branchAhead(writer, reader);
    const loss = taken && promotionLoss(writer, taken);
    if (!loss || (parent && branchAhead(writer, parent.writer)?.kind === taken.kind)) return;
    const { labels } = this.options;
    const message = `${labels.reader} puts ${label(taken)} before ${label(writer)}, so avsc and fastavro read the ${label(writer)} of ${labels.writer} as ${label(taken)}, ${loss.effect}.`;
    this.#add(loss.rule, { ...pair, reader: taken }, { message, example: loss.example, shows: loss.shows });
  }

  /** Of a written union's records, a lone reading record is the counterpart of one at most. */
  #isOtherBranch({ writer, reader, parent }: Pair): boolean {
    return parent?.writer.kind === "union" && isNamed(reader) && !avroBranchFor(writer, [reader]);
  }

  #unreadable(pair: Pair): void {
    const { writer, reader } = pair;
    const { labels } = this.options;
    const isNumber = ({ kind }: Type): boolean => ["int", "long", "float", "double"].includes(kind);
    const narrowed = isNumber(writer) && branchesOf(reader).some(isNumber);
    const wide = writer.kind === "long" ? 2n ** 31n : 0.1;
    this.#add(narrowed ? structureRules.rangeNarrowed : structureRules.typeChanged, pair, {
      message: `${labels.writer} can write ${label(writer)}, and ${labels.reader} reads only ${label(reader)}.`,
      example: narrowed ? wide : undefined,
    });
  }

  #types(pair: Pair): void {
    const { writer, reader } = pair;
    const { labels } = this.options;
    if (isNamed(writer) && isNamed(reader)) {
      const readers = this.#seen.get(writer.name) ?? new Set();
      const isFirst = !readers.has(reader.name);
      this.#seen.set(writer.name, readers.add(reader.name));
      if (isFirst && writer.name !== reader.name && !reader.aliases.includes(writer.name)) {
        const message = `${labels.writer} calls this ${writer.kind} ${writer.name}, and ${labels.reader} knows it only as ${reader.name}.`;
        this.#add(avroRules.nameChanged, pair, { message });
      }
      if (writer.kind === "record" && !isFirst) return;
    }
    if (writer.kind === "record" && reader.kind === "record") this.#records(pair, writer, reader);
    else if (writer.kind === "enum" && reader.kind === "enum") this.#enums(pair, writer, reader);
    else if ("item" in writer && "item" in reader) {
      const path = pair.path + itemStep(writer);
      this.#queue.push({ writer: writer.item, reader: reader.item, path, parent: pair, fields: pair.fields });
    } else {
      const loss = scalarLoss(writer, reader, this.options.encoding);
      if (!loss) return;
      const message = `${labels.writer} writes ${label(writer)}, and ${labels.reader} reads ${label(reader)}, ${loss.effect}.`;
      this.#add(loss.rule, pair, { message, example: loss.example, shows: loss.shows });
    }
  }

  #records(pair: Pair, writer: RecordType, reader: RecordType): void {
    const { labels, newer } = this.options;
    const sources = avroSources(writer.fields, reader.fields);
    reader.fields.forEach((field, index) => {
      const source = sources[index];
      const path = childPath(pair.path, (newer === "writer" && source ? source : field).name);
      if (source) {
        const fields = { writer: source, reader: field };
        this.#queue.push({ writer: source.type, reader: field.type, path, parent: pair, fields });
        const rivals = rivalsOf(source, field, writer, reader);
        if (rivals.length === 0) return;
        const change = [source.name, ...rivals].join(" and ");
        const message = `${labels.writer} writes ${change}, and ${labels.reader} reads them all as ${field.name}.`;
        this.#add(avroRules.aliasAmbiguous, pair, { path, field, change, message });
      } else if (defaultOf(field) === undefined) {
        const lack = field.json.default === undefined ? "no default" : "no valid default";
        const message = `${labels.writer} does not write ${field.name}, and ${labels.reader} has ${lack} for it.`;
        this.#add(structureRules.requiredMissing, pair, { path, field, change: "absent > required", message });
      }
    });
  }

  #enums(pair: Pair, writer: EnumType, reader: EnumType): void {
    const { labels, newer } = this.options;
    // `open` says that symbols may be gained, not that they may be dropped.
    if (reader.fallback !== undefined || (newer === "writer" && isOpen(reader, pair.fields?.reader))) return;
    const known = new Set(reader.symbols);
    const unknown = writer.symbols.filter((symbol) => !known.has(symbol));
    if (unknown.length === 0) return;
    const listed = unknown.slice(0, 5).join(", ") + (unknown.length > 5 ? ` and ${unknown.length - 5} more` : "");
    this.#add(structureRules.enumValueUnknown, pair, {
      change: unknown.toSorted().join(", "),
      message: `${labels.writer} can write ${listed}, which ${labels.reader} does not know, and its enum has no default.`,
      example: unknown[0],
      shows: (value) => !known.has(value as string),
    });
  }

  #add(rule: Rule, pair: Pair, details: Partial<Mismatch> & { message: string }): void {
    this.#found.push({
      rule,
      pair,
      path: pair.path,
      change: `${label(pair.writer)} > ${label(pair.reader)}`,
      ...details,
    });
  }
}

/** The first branch that a type promotes to, if the union has the type's own only after that. */
function branchAhead(type: Type, union: Type): Type | undefined {
  if (union.kind !== "union" || isNamed(type)) return undefined;
  const own = union.branches.findIndex(({ kind }) => kind === type.kind);
  return union.branches.find((branch, index) => index < own && avroPromotes(type, branch));
}

/** Other written fields that a field's aliases name. An alias that is a sibling's name is the schema's own fault. */
function rivalsOf(source: Field, field: Field, writer: RecordType, reader: RecordType): string[] {
  const has = (record: RecordType, alias: string): boolean => record.fields.some(({ name }) => name === alias);
  return field.aliases.filter((alias) => alias !== source.name && has(writer, alias) && !has(reader, alias));
}
