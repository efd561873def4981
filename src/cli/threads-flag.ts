import { Flags } from "./command.js";

/** For the commands that stream a whole history. */
export const threadsFlag = Flags.integer({
  summary: "The most threads to read with. Default: one a core, up to 4.",
  helpValue: "N",
  min: 1,
});
