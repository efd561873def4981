import { messageOf } from "../../model/input-error.js";
import type { Json } from "../../model/json.js";
import type { Payload } from "../../model/row.js";
import { type ReadOptions, type StructuralBreak, structureRules } from "../../model/structure.js";
import { type AvroReading, avroInterpreter } from "../../runtime/avro-interpret.js";
import type { AvroType } from "../../runtime/avro-types.js";
import { DecodeError } from "../../runtime/errors.js";
import { parseJsonPayload } from "../../runtime/json-read.js";
import type { Mismatch, Pair } from "./compare.js";
import { hidesNaN, namesBranchInJson } from "./json-form.js";
import { referenceBytes, referenceOutcome } from "./reference.js";
import { Samples } from "./sample.js";
import type { Type } from "./schema.js";
import {
  type Conversion,
  convertValue,
  inUnion,
  outOfUnion,
  recordOf,
  type Value,
  type ValueObject,
  valueFrom,
} from "./values.js";

const MAX_STORED = 1000;

/** Each witness is a whole payload, so one for every field of a wide record would take quadratic time and space. */
const MAX_WITNESSES = 100;

/** A whole written value, and the JSON that it is shown as. */
interface Written {
  readonly value: Value;
  readonly payload: unknown;
}

const plainJson: Conversion = {
  namesBranch: (union, value) => namesBranchInJson(union) || (hidesNaN(union) && isNotFinite(value)),
  scalar(_type, value): unknown {
    if (value instanceof Uint8Array) return Buffer.from(value).toString("latin1");
    if (typeof value === "bigint" && Number.isSafeInteger(Number(value))) return Number(value);
    return isNotFinite(value) ? String(value) : value;
  },
};

function isNotFinite(value: Value): boolean {
  return typeof value === "number" && !Number.isFinite(value);
}

/** Each mismatch with a payload that the reference library confirms: a stored one if any shows it. */
export function witnessed(root: Type, mismatches: readonly Mismatch[], options: ReadOptions): StructuralBreak[] {
  const samples = new Samples(root);
  const stored = storedValues(root, options.stored?.().slice(0, MAX_STORED) ?? []);

  function evidence({ pair, example, shows = () => true }: Mismatch): [Written | undefined, Value | undefined] {
    for (const row of stored) {
      const part = partsAt(pair, row.value).find(shows);
      if (part !== undefined) return [row, part];
    }
    const part = example ?? samples.of(pair.writer);
    const value = embed(pair, part, samples);
    return [value === undefined ? undefined : { value, payload: convertValue(root, value, plainJson) }, part];
  }

  return mismatches.map((mismatch, index) => {
    const { rule, path, change, message } = mismatch;
    if (index >= MAX_WITNESSES) return { rule, path, change, message };
    const [whole, part] = evidence(mismatch);
    let doubt = "avsc reads the example unchanged";
    try {
      if (whole) referenceBytes(root, whole.value);
      const outcome = referenceOutcome(mismatch, part);
      if (outcome && whole) return { rule, path, change, message, witness: { payload: whole.payload, outcome } };
      if (outcome) return { rule, path, change, message: `${message} No example is small enough to show.` };
    } catch (error) {
      doubt = `avsc refuses the schema (${messageOf(error).slice(0, 200)})`;
    }
    return { rule: structureRules.undecided, path, change, message: `${message} That is unconfirmed: ${doubt}.` };
  });
}

/** The stored payloads that the writer accepts. */
function storedValues(root: Type, payloads: readonly Payload[]): Written[] {
  const decode = avroInterpreter(root, root as AvroType<AvroReading>);
  return payloads.flatMap((payload): Written[] => {
    try {
      if (payload.kind === "bytes") {
        const value = decode(payload.bytes) as Value;
        return [{ value, payload: convertValue(root, value, plainJson) }];
      }
      const json = payload.kind === "text" ? (parseJsonPayload(payload.text) as Json) : payload.value;
      const value = valueFrom(root, json, "payload");
      return value === undefined ? [] : [{ value, payload: json }];
    } catch (error) {
      if (error instanceof DecodeError) return [];
      throw error;
    }
  });
}

/** The values of a pair's written type that a whole value holds in that place. */
function partsAt({ parent, writer, fields }: Pair, whole: Value): Value[] {
  if (!parent) return [whole];
  const holder = parent.writer;
  return partsAt(parent, whole).flatMap((held): Value[] => {
    if (holder.kind === "record") return [(held as ValueObject)[fields?.writer.name ?? ""] ?? null];
    if (holder.kind !== "union") return Object.values(held as ValueObject);
    const [branch, inner] = outOfUnion(holder, held);
    return branch === writer ? [inner] : [];
  });
}

/** The smallest whole value that holds `part` in a pair's place. */
function embed({ parent, writer, fields }: Pair, part: Value | undefined, samples: Samples): Value | undefined {
  if (!parent || part === undefined) return part;
  const holder = parent.writer;
  if (holder.kind === "union") return embed(parent, inUnion(holder, writer, part), samples);
  if (holder.kind !== "record") return embed(parent, holder.kind === "array" ? [part] : { a: part }, samples);
  const record = recordOf(holder, (field) => (field === fields?.writer ? part : samples.of(field.type)));
  return embed(parent, record, samples);
}
