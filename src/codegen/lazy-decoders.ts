import { type Code, js } from "../emit/code.js";
import { ModuleWriter } from "../emit/module.js";
import { parseJsonPayload } from "../runtime/json-read.js";
import type { Declare } from "./decoding.js";
import { evaluate } from "./evaluate.js";

/** Writing and compiling a scanner takes about as long as it saves on so many rows. */
const TEXTS_BEFORE_SCANNING = 500;

type Decode = (payload: unknown, layout?: unknown) => unknown;

/** The function that `emit` names, compiled by itself when it is first called. */
function lazyFunction(emit: (module: ModuleWriter) => Code): Decode {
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

/** Parses the first texts and decodes their values, as `scan` does with any text that it gives up on. */
function scanningLater(scan: Decode, fromParsed: Decode): Decode {
  let left = TEXTS_BEFORE_SCANNING;
  return (text) => {
    if (left === 0) return scan(text);
    left--;
    return fromParsed(parseJsonPayload(text as string));
  };
}

/** Decoders for code that runs in this process, where most are never called. Give `functions` to `evaluate`. */
export function lazyDecoders(): { declare: Declare; functions: readonly Decode[] } {
  const functions: Decode[] = [];
  const named = new Map<Code | undefined, Decode>();
  const declare: Declare = (emit, fromParsed) => {
    const [own, general] = [lazyFunction(emit), named.get(fromParsed)];
    const name = js`given[${functions.push(general ? scanningLater(own, general) : own) - 1}]`;
    named.set(name, own);
    return name;
  };
  return { declare, functions };
}
