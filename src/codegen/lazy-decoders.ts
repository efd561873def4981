import { type Code, js } from "../emit/code.js";
import type { CodecEmitter, Decoders } from "../emit/codec.js";
import { ModuleWriter } from "../emit/module.js";
import { formatFacts } from "../formats/index.js";
import type { Contract } from "../model/contract.js";
import { sideTable } from "../model/side-table.js";
import { parseJsonPayload } from "../runtime/json-read.js";
import type { DecoderSource } from "./decoding.js";
import { evaluate } from "./evaluate.js";

/** Writing and compiling a fast path takes about as long as it saves on so many rows. */
const ROWS_BEFORE_FAST_PATH = { value: 20, text: 500 };

type Decode = (payload: unknown, layout?: unknown) => unknown;
type Forms = { readonly [Form in keyof Decoders]: Decode };

/** The function that `emit` names, compiled by itself when it is first called. */
function lazy(emit: (module: ModuleWriter) => Code): Decode {
  let compiled: Decode | undefined;
  return (payload, layout) => {
    compiled ??= compile(emit);
    return compiled(payload, layout);
  };
}

function compile(emit: (module: ModuleWriter) => Code): Decode {
  const module = new ModuleWriter();
  return evaluate(module, emit(module));
}

/** `general` is what `fast` falls back on, so the two agree. */
function warming(general: Decode, fast: Decode, rows: number): Decode {
  let left = rows;
  return (payload) => {
    if (left === 0) return fast(payload);
    left--;
    return general(payload);
  };
}

function formsOf(emitter: CodecEmitter, writer: Contract, reader: Contract): Forms {
  const form = (name: keyof Decoders): Decode =>
    lazy((module) => emitter.decoders(module, writer, reader)[name] as Code);
  const { generalDecoder } = emitter;
  const general = generalDecoder && lazy((module) => generalDecoder(module, reader));
  const value = general ? warming(general, form("value"), ROWS_BEFORE_FAST_PATH.value) : form("value");
  return {
    value,
    binary: formatFacts[writer.format].hasBinary ? form("binary") : undefined,
    text: warming((text) => value(parseJsonPayload(text as string)), form("text"), ROWS_BEFORE_FAST_PATH.text),
  };
}

/** Of a version that reads its own rows, which `capture` asks for twice. */
const ownForms = sideTable<Contract, Forms>();

/** Decoders for code that runs in this process, where most are never called. `evaluate` must be given the `functions`. */
export class LazyDecoders implements DecoderSource {
  readonly functions: Decode[] = [];

  decoders(emitter: CodecEmitter, writer: Contract, reader: Contract): Decoders {
    const forms = (writer === reader ? ownForms.get(reader) : undefined) ?? formsOf(emitter, writer, reader);
    if (writer === reader) ownForms.set(reader, forms);
    const { value, binary, text } = forms;
    return { value: this.#named(value), binary: binary && this.#named(binary), text: this.#named(text) };
  }

  function(emit: (module: ModuleWriter) => Code): Code {
    return this.#named(lazy(emit));
  }

  #named(decode: Decode): Code {
    return js`given[${this.functions.push(decode) - 1}]`;
  }
}
