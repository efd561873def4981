import { formatJson } from "../../model/json.js";
import type { StructuralBreak } from "../../model/structure.js";
import type { SchemaFormat } from "../format.js";
import { fingerprintOf } from "./identity.js";
import { lint } from "./lint.js";
import { type LoadedContract, loadDefinitions, openDocument } from "./load.js";

export const format: SchemaFormat = {
  load: async (files, roots) => loadDefinitions(files, roots),
  open: openDocument,
  fingerprint: (contract) => fingerprintOf((contract as LoadedContract).root),
  lint: (contract) => lint(contract as LoadedContract),
  async read(writer, reader, options): Promise<StructuralBreak[]> {
    const { breaksBetween } = await import("./inclusion/read.js");
    return breaksBetween((writer as LoadedContract).root, (reader as LoadedContract).root, options);
  },
  print: (contract) => `${formatJson(contract.document)}\n`,
};
