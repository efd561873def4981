import type { Contract } from "../../model/contract.js";
import { once } from "../../model/once.js";
import type { StructuralBreak } from "../../model/structure.js";
import type { SchemaFormat } from "../format.js";
import { ProtobufContract } from "./contract.js";
import { fingerprintOf } from "./fingerprint.js";
import { loadDefinitions } from "./load/definitions.js";
import { validDocument } from "./validate.js";

const own = (contract: Contract): ProtobufContract => contract as ProtobufContract;

// These two need the reference library, which takes longer to load than all that `generate` does for one event.
const reading = once(() => import("./read/read.js"));
const printing = once(() => import("./print/event.js"));

export const format: SchemaFormat = {
  load: loadDefinitions,
  open: (event, document) => new ProtobufContract(event, validDocument(document)),
  fingerprint: (contract) => fingerprintOf(own(contract).document),
  // The compiler refuses all that is malformed.
  lint: () => [],
  async read(writer, reader, options): Promise<StructuralBreak[]> {
    if (format.fingerprint(writer) === format.fingerprint(reader)) return [];
    return (await reading()).breaksOf(own(writer), own(reader), options);
  },
  warmUp: reading,
  print: async (contract, options) => (await printing()).printEvent(own(contract).document, options?.enclosed),
};
