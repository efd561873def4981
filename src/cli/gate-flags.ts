import { Flags } from "./command.js";
import { namingFlags } from "./registry-flags.js";

export const modeFlag = Flags.option({
  options: ["backward", "forward", "full"] as const,
  summary: "backward: new readers read old data. forward: old readers read new data. full (the default): both.",
})();

/** The flags of the commands that run the gate to find something. */
export const gateFlags = {
  against: Flags.string({
    helpValue: "REF|URL",
    multiple: true,
    multipleNonGreedy: true,
    summary:
      "A git ref: prove that the ledger only grew since, and count its schemas as a version. A registry: count its versions. It takes one of each.",
  }),
  ...namingFlags,
  samples: Flags.string({
    helpValue: "FILE",
    multiple: true,
    summary: "New producer output, to compare with history for drift.",
  }),
  mode: modeFlag,
};
