import { evaluate } from "../../src/codegen/evaluate.js";
import { js } from "../../src/emit/code.js";
import { ModuleWriter } from "../../src/emit/module.js";
import { emitter } from "../../src/formats/protobuf/codec/index.js";
import { messageDescriptor } from "../../src/formats/protobuf/descriptor.js";
import { load } from "../protobuf/support.js";

export async function codecOf(contract) {
  const module = new ModuleWriter();
  const decoders = emitter.decoders(module, contract, contract);
  const encoders = emitter.encoders(module, contract);
  const functions = await evaluate(
    module,
    js`{ decode: ${decoders.binary}, decodeText: ${decoders.text}, decodeValue: ${decoders.value},
      encode: ${encoders.binary}, encodeText: ${encoders.text} }`,
  );
  return { ...functions, type: messageDescriptor(contract) };
}

/** The codecs of every message in the files, by full name. */
export async function codecsIn(files) {
  const definitions = await load(files);
  return Object.fromEntries(await Promise.all(definitions.map(async (one) => [one.id, await codecOf(one.contract())])));
}
