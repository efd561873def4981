import type { Code } from "../../../emit/code.js";
import { type CodecEmitter, type Decoders, DecodersOnDemand, type Encoders } from "../../../emit/codec.js";
import type { ModuleWriter } from "../../../emit/module.js";
import type { Contract } from "../../../model/contract.js";
import { sideTable } from "../../../model/side-table.js";
import type { ProtobufContract } from "../contract.js";
import { binaryDecoder } from "./binary-decoder.js";
import { binaryEncoder } from "./binary-encoder.js";
import { jsonDecoder } from "./json-decoder.js";
import { jsonEncoder } from "./json-encoder.js";
import { jsonPlan, jsonTextDecoder } from "./json-text-decoder.js";
import { type Message, messageModel } from "./model.js";

const models = sideTable<Contract, Message>();

/** One model a contract, so that a module declares each of its functions once. */
function modelOf(contract: Contract): Message {
  const model = models.get(contract) ?? messageModel((contract as ProtobufContract).document);
  models.set(contract, model);
  return model;
}

/** An event that is stored in one encoding gets no code for the other. */
class EncodersOnDemand implements Encoders {
  constructor(
    private readonly module: ModuleWriter,
    private readonly message: Message,
  ) {}

  get binary(): Code {
    return binaryEncoder(this.module, this.message);
  }

  get text(): Code {
    return jsonEncoder(this.module, this.message);
  }
}

export const emitter: CodecEmitter = {
  decoders(module: ModuleWriter, _writer: Contract, reader: Contract): Decoders {
    const message = modelOf(reader);
    return new DecodersOnDemand({
      value: () => jsonDecoder(module, message),
      binary: () => binaryDecoder(module, message),
      text: (value) => jsonTextDecoder(module, message, value),
    });
  },

  jsonPlan: (module, contract) => jsonPlan(module, modelOf(contract)),

  encoders(module: ModuleWriter, contract: Contract): Encoders {
    return new EncodersOnDemand(module, modelOf(contract));
  },

  textWithUnknowns: (module, contract) => jsonEncoder(module, modelOf(contract)),

  messageIndexes: () => [0],
};
