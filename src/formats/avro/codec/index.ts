import { type CodecEmitter, type Decoders, DecodersOnDemand } from "../../../emit/codec.js";
import { textDecoder } from "../../../emit/json-scan.js";
import { rootOf } from "../schema.js";
import { describeLayout, extendsLayout, layoutDecoder } from "./layout.js";
import { jsonPlan } from "./plan.js";
import { binaryDecoder } from "./read-binary.js";
import { valueDecoder } from "./read-json.js";
import { binaryEncoder } from "./write-binary.js";
import { textEncoder } from "./write-json.js";

export const emitter: CodecEmitter = {
  decoders(module, written, read): Decoders {
    const [writer, reader] = [rootOf(written), rootOf(read)];
    return new DecodersOnDemand({
      value: () => valueDecoder(module, writer, reader),
      binary: () => binaryDecoder(module, writer, reader),
      text: (value) => textDecoder(module, read.event, jsonPlan(module, { writer, reader }), value),
    });
  },
  jsonPlan: (module, contract) => jsonPlan(module, { writer: rootOf(contract), reader: rootOf(contract) }),
  encoders: (module, contract) => ({
    binary: binaryEncoder(module, rootOf(contract)),
    text: textEncoder(module, rootOf(contract)),
  }),
  textWithUnknowns: (module, contract) => textEncoder(module, rootOf(contract), { withUnknowns: true }),
  layouts: {
    describe: (writer) => describeLayout(rootOf(writer)),
    supersedes: (newer, older) => extendsLayout(rootOf(newer), rootOf(older)),
    decoder: (module, reader) => layoutDecoder(module, rootOf(reader)),
  },
};
