// Preloaded into the CLI. `SIGNAL_AT="SIGKILL 3"` sends the signal just before the third file is put in place in the
// project.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const [signal, count] = (process.env.SIGNAL_AT ?? "").split(" ");
const { renameSync } = fs;
let renames = 0;
fs.renameSync = (from, to) => {
  if (to.startsWith(process.cwd()) && ++renames === Number(count)) process.kill(process.pid, signal);
  renameSync(from, to);
};
syncBuiltinESMExports();
