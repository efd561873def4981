import { formatJson } from "../../model/json.js";
import { type StructuralBreak, structureRules } from "../../model/structure.js";
import type { SchemaFormat } from "../format.js";
import { compare, MAX_PAIRS } from "./compare.js";
import { fingerprintOf } from "./document.js";
import { lint } from "./lint.js";
import { load, open } from "./load.js";
import { rootOf } from "./schema.js";

export const format: SchemaFormat = {
  load: async (files, roots) => load(files, roots),
  open,
  lint,
  fingerprint: (contract) => fingerprintOf(rootOf(contract)),
  print: (contract) => `${formatJson(contract.document)}\n`,
  async read(writer, reader, options): Promise<StructuralBreak[]> {
    const mismatches = compare(rootOf(writer), rootOf(reader), options);
    if (!mismatches) {
      const message = `The comparison was stopped at its limit of ${MAX_PAIRS.toLocaleString("en")} pairs of types.`;
      return [{ rule: structureRules.undecided, path: "", change: "too large", message }];
    }
    if (mismatches.length === 0) return [];
    const { witnessed } = await import("./witness.js");
    return witnessed(rootOf(writer), mismatches, options);
  },
};
