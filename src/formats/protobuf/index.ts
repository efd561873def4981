import type { Contract } from "../../model/contract.js";
import type { StructuralBreak } from "../../model/structure.js";
import type { SchemaFormat } from "../format.js";
import { contractOf, type ProtobufContract } from "./contract.js";
import { fingerprintOf } from "./fingerprint.js";
import { loadDefinitions } from "./load/definitions.js";
import { printEvent } from "./print/event.js";
import { breaksOf } from "./read/read.js";
import { validDocument } from "./validate.js";

const own = (contract: Contract): ProtobufContract => contract as ProtobufContract;

export const format: SchemaFormat = {
  load: loadDefinitions,
  open: (event, document) => contractOf(event, validDocument(document)),
  fingerprint: (contract) => fingerprintOf(own(contract).document),
  // The compiler refuses all that is malformed.
  lint: () => [],
  async read(writer, reader, options): Promise<StructuralBreak[]> {
    return format.fingerprint(writer) === format.fingerprint(reader) ? [] : breaksOf(own(writer), own(reader), options);
  },
  print: (contract, options) => printEvent(own(contract).document, options?.enclosed),
};
