import { defineCommand, Flags } from "../cli/command.js";
import { checkTimeFlags, storeFlags } from "../cli/store-flags.js";
import { keepTicksFast } from "../registry/server/tick-shape.js";

export default defineCommand({
  summary: "Run a Confluent-compatible schema registry that also checks meaning.",
  description: "It listens on loopback unless --host says otherwise, which requires tokens; see `token`.",
  examples: ["serve", "serve --host 0.0.0.0 --db postgres://registry@db/registry"],
  flags: {
    ...storeFlags,
    host: Flags.string({ summary: "The address to listen on.", default: "127.0.0.1" }),
    port: Flags.integer({ summary: "The port; 0 takes any free one.", default: 8081, min: 0, max: 65535 }),
    "allow-override": Flags.boolean({
      summary: "On loopback with no tokens, let callers go around the gate as an administrator may.",
    }),
    ...checkTimeFlags,
    "log-level": Flags.option({ options: ["debug", "info", "error"] as const })({
      summary: "What is logged: reads at debug, writes and refusals at info.",
      default: "info",
    }),
  },
  async run({ flags }) {
    const stopped = new Promise((stop) => process.once("SIGINT", stop).once("SIGTERM", stop));
    keepTicksFast();
    const { RegistryServer } = await import("../registry/server/server.js");
    const server = await RegistryServer.start({
      db: flags.db,
      host: flags.host,
      port: flags.port,
      allowOverride: flags["allow-override"] === true,
      checkSeconds: flags["check-seconds"],
      logLevel: flags["log-level"],
    });
    await stopped;
    await server.close();
    return 0;
  },
});
