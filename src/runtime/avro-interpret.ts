import {
  avroAsUuid,
  avroClose,
  avroCountEmpty,
  avroOpen,
  avroPromote,
  avroReadBlock,
  avroReadBytes,
  avroReadDecimal,
  avroReadInt,
  avroReadString,
  avroReject,
  avroRejectBoolean,
  avroRejectDepth,
  avroRejectIndex,
  avroTake,
} from "./avro-read.js";
import {
  type AvroEnum,
  type AvroRecord,
  type AvroType,
  avroBranchFor,
  avroBranchName,
  avroIsEmpty,
  avroIsTagged,
  avroLogical,
  avroReadable,
  avroSources,
  avroTargets,
} from "./avro-types.js";
import { input, readDouble, readFloat, readZigzag64 } from "./binary-reader.js";
import { MAX_DEPTH, within } from "./errors.js";
import { setJsonMember } from "./json-read.js";

export interface AvroReading {
  /** On a field: makes its default. */
  readonly absent?: () => unknown;
  /** On an enum: it keeps symbols that it does not know. */
  readonly open?: boolean;
}

type Reader = AvroType<AvroReading>;
/** Reads from `input.next`, and moves it on. */
type Read = (depth: number) => unknown;

/** Decodes as generated code does, for a writer that was unknown when the code was generated. */
export function avroInterpreter(writer: AvroType, reader: Reader): (bytes: Uint8Array) => unknown {
  const read = new Resolution().of(writer, reader);
  return (bytes) => {
    avroOpen(bytes);
    input.next = 0;
    return avroClose(read(0), input.next);
  };
}

class Resolution {
  readonly #records = new Map<AvroType, Map<Reader, Read>>();

  of(writer: AvroType, reader: Reader): Read {
    if (writer.kind === "union") {
      const branches = writer.branches.map((branch) => this.of(branch, reader));
      return (depth) => (branches[avroReadInt(input.next)] ?? avroRejectIndex("union"))(depth);
    }
    const branch = reader.kind === "union" ? avroBranchFor(writer, reader.branches) : reader;
    if (!branch || !avroReadable(writer, branch))
      return () => avroReject("type", `this version cannot read the written ${writer.kind}`);
    const read = this.#value(writer, branch);
    if (reader.kind !== "union" || branch.kind === "null" || !avroIsTagged(reader)) return read;
    return (depth) => ({ [avroBranchName(branch)]: read(depth) });
  }

  #value(writer: AvroType, reader: Reader): Read {
    if (writer.kind === "record" && reader.kind === "record") return this.#record(writer, reader);
    if (writer.kind === "enum" && reader.kind === "enum") return enumReader(writer, reader);
    if (!("item" in writer && "item" in reader)) return scalarReader(writer, reader);
    const item = this.of(writer.item, reader.item);
    return writer.kind === "array" ? arrayReader(item, avroIsEmpty(writer.item)) : mapReader(item);
  }

  #record(writer: AvroRecord<unknown>, reader: AvroRecord<AvroReading>): Read {
    const known = this.#records.get(writer) ?? new Map<Reader, Read>();
    this.#records.set(writer, known);
    // Fields are resolved on first use, which ends recursion and spares types that no payload holds.
    let fields: Read | undefined;
    const read: Read =
      known.get(reader) ??
      ((depth) => {
        if (depth >= MAX_DEPTH) avroRejectDepth();
        fields ??= this.#fields(writer, reader);
        return fields(depth + 1);
      });
    known.set(reader, read);
    return read;
  }

  #fields(writer: AvroRecord<unknown>, reader: AvroRecord<AvroReading>): Read {
    const sources = avroSources(writer.fields, reader.fields);
    const targets = avroTargets(sources);
    const steps = writer.fields.flatMap((written) =>
      // A field that the reader lacks is read as it was written, into a spare slot.
      (targets.get(written) ?? [reader.fields.length]).map((slot, turn) => {
        const { name, type } = reader.fields[slot] ?? written;
        return { name, slot, again: turn > 0, read: this.of(written.type, type as Reader) };
      }),
    );
    // A few bytes of layout can describe a vast tree of empty records.
    const emptyFields = writer.fields.filter(({ type }) => avroIsEmpty(type)).length;
    return (depth) => {
      const values: unknown[] = [];
      const record: Record<string, unknown> = {};
      let at = "";
      let start = 0;
      avroCountEmpty(emptyFields);
      try {
        for (const { name, slot, read, again } of steps) {
          at = name;
          if (again) input.next = start;
          start = input.next;
          values[slot] = read(depth);
        }
        reader.fields.forEach(({ name, absent }, slot) => {
          at = name;
          if (!sources[slot] && !absent) avroReject("required", "it was not written, and has no default");
          setJsonMember(record, name, sources[slot] ? values[slot] : absent?.());
        });
      } catch (error) {
        throw within(error, at);
      }
      return record;
    };
  }
}

function blocks(step: string, itemsAreEmpty: boolean, depth: number, readItem: () => void): void {
  if (depth >= MAX_DEPTH) avroRejectDepth();
  for (;;) {
    let count = avroReadBlock(input.next, itemsAreEmpty);
    if (count === 0) return;
    try {
      while (count-- > 0) readItem();
    } catch (error) {
      throw within(error, step);
    }
  }
}

function arrayReader(item: Read, itemsAreEmpty: boolean): Read {
  return (depth) => {
    const items: unknown[] = [];
    blocks("[]", itemsAreEmpty, depth, () => items.push(item(depth + 1)));
    return items;
  };
}

function mapReader(item: Read): Read {
  return (depth) => {
    const map: Record<string, unknown> = {};
    blocks("{}", false, depth, () => setJsonMember(map, avroReadString(input.next), item(depth + 1)));
    return map;
  };
}

function enumReader(writer: AvroEnum, reader: AvroEnum & AvroReading): Read {
  const known = new Set(reader.symbols);
  return () => {
    const symbol = writer.symbols[avroReadInt(input.next)] ?? avroRejectIndex("enum");
    if (known.has(symbol)) return symbol;
    return reader.fallback ?? (reader.open ? { unknown: symbol } : avroReject("enum", "the symbol is unknown"));
  };
}

function scalarReader(writer: AvroType, reader: Reader): Read {
  const logical = avroLogical(reader);
  const size = reader.kind === "fixed" ? reader.size : undefined;
  const { kind } = reader;
  switch (kind) {
    case "null":
      return () => null;
    case "boolean":
      return () => {
        const p = avroTake(input.next, 1);
        return (input.bytes[p] as number) < 2 ? input.bytes[p] === 1 : avroRejectBoolean(p);
      };
    case "int":
      return () => avroReadInt(input.next);
    case "long":
      return () => readZigzag64(input.next);
    case "float":
    case "double":
      if (writer.kind === "float") return () => readFloat(avroTake(input.next, 4));
      if (writer.kind === "double") return () => readDouble(avroTake(input.next, 8));
      return () => avroPromote(readZigzag64(input.next), kind);
    case "string":
      return logical ? () => avroAsUuid(avroReadString(input.next)) : () => avroReadString(input.next);
    default: {
      const digits = logical?.digits;
      return digits
        ? () => avroReadDecimal(input.next, digits.precision, digits.scale, size)
        : () => avroReadBytes(input.next, size);
    }
  }
}
