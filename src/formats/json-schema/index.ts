import { formatJson } from "../../model/json.js";
import { type StructuralBreak, structureRules } from "../../model/structure.js";
import type { SchemaFormat } from "../format.js";
import { fingerprintOf } from "./identity.js";
import { lintGraph } from "./lint.js";
import { type LoadedContract, loadDefinitions, openDocument } from "./load.js";

export const format: SchemaFormat = {
  load: async (files, roots) => loadDefinitions(files, roots),
  open: openDocument,
  fingerprint: (contract) => fingerprintOf((contract as LoadedContract).root),
  lint: (contract) => lintGraph(contract.event, (contract as LoadedContract).graph),
  async read(writer, reader): Promise<StructuralBreak[]> {
    if (format.fingerprint(writer) === format.fingerprint(reader)) return [];
    return [{ rule: structureRules.undecided, path: "", change: "changed", message: "The schemas differ." }];
  },
  print: (contract) => `${formatJson(contract.document)}\n`,
};
