import { launch } from "./cli/launch.js";
import { commands } from "./commands/index.js";

process.exitCode = await launch(process.argv.slice(2), commands);
