import type { Contract } from "../model/contract.js";
import type { Code } from "./code.js";
import type { JsonPlan } from "./json-plan.js";
import type { ModuleWriter } from "./module.js";

/**
 * The names of generated functions from a payload to a validated, plain value (docs/values.md). Each throws
 * `DecodeError`, with the field's path, and nothing else. A function is written when its name is first read.
 */
export interface Decoders {
  /** `(bytes: Uint8Array) => value`, with no framing. Absent for JSON Schema. */
  readonly binary?: Code | undefined;
  /** `(text: string) => value`. */
  readonly text: Code;
  /** `(json: unknown) => value`, for parsed JSON, in which a large integer is a `bigint`. It leaves `json` unchanged. */
  readonly value: Code;
}

/**
 * `Decoders`, from what writes each. It is a class since V8 keeps a literal's getters, and so the whole module that they
 * write to, in its old generation.
 */
export class DecodersOnDemand implements Decoders {
  #value: Code | undefined;
  #binary: Code | undefined;
  #text: Code | undefined;

  constructor(private readonly write: { value(): Code; text(value: Code): Code; binary?(): Code }) {}

  get value(): Code {
    this.#value ??= this.write.value();
    return this.#value;
  }

  get binary(): Code | undefined {
    this.#binary ??= this.write.binary?.();
    return this.#binary;
  }

  get text(): Code {
    this.#text ??= this.write.text(this.value);
    return this.#text;
  }
}

/** The names of generated functions from a value to a payload. Each validates, and throws `EncodeError`. */
export interface Encoders {
  /** `(value) => Uint8Array`. Absent for JSON Schema. */
  readonly binary?: Code;
  /** `(value) => string`: JSON, ProtoJSON, or Avro's plain JSON value. */
  readonly text: Code;
}

/** Writes one format's codecs. `generate` and replay both run what it writes. Invariants are not its concern. */
export interface CodecEmitter {
  /** Reads what any version compatible with `reader` wrote. Only Avro needs to know the `writer` as well. */
  decoders(module: ModuleWriter, writer: Contract, reader: Contract): Decoders;
  /** Set if `value` is a fast path with a general one behind it. Gives only that, which takes far less code. */
  readonly generalDecoder?: (module: ModuleWriter, reader: Contract) => Code;
  /** What the `text` decoder of a version's own rows scans by. */
  jsonPlan(module: ModuleWriter, contract: Contract): JsonPlan;
  encoders(module: ModuleWriter, contract: Contract): Encoders;
  /** Names a `text` encoder that also writes what an open enum's `{ unknown }` holds, for a decoder to judge anew. */
  textWithUnknowns(module: ModuleWriter, contract: Contract): Code;
  /** Set by a format whose bytes cannot be read without their writer's schema. */
  readonly layouts?: {
    /** Compact text that describes this version's bytes. It travels with the row. */
    describe(writer: Contract): string;
    /** Whether bytes that read as `newer`'s are sure to read as `older`'s either alike or not at all. */
    supersedes(newer: Contract, older: Contract): boolean;
    /** Names `(bytes, layout: string) => value`, for a version that was released after the code was generated. */
    decoder(module: ModuleWriter, reader: Contract): Code;
  };
  /** Protobuf's message indexes, within the file that the format's `print` gives. */
  messageIndexes?(contract: Contract): readonly number[];
}
