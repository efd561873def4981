import type { Adoption } from "../adopt/outcome.js";
import { Args, defineCommand, Flags, type Input } from "../cli/command.js";
import { printReport, reportFlags } from "../cli/report.js";
import { SOURCE_HELP, sourceFlags, sourceOptions } from "../cli/source-flags.js";
import { InputError } from "../model/input-error.js";
import { inert } from "../report/text.js";

const flags = {
  from: Flags.string({
    helpValue: "SOURCE",
    summary: `Rows to infer schemas from (${SOURCE_HELP}), or a registry's URL.`,
  }),
  owner: Flags.string({ helpValue: "TEAM", summary: "Who owns the inferred events and waivers." }),
  ...sourceFlags,
  subject: Flags.string({
    helpValue: "NAME",
    multiple: true,
    multipleNonGreedy: true,
    summary: "Take only these subjects of a registry.",
  }),
  annotations: Flags.string({
    helpValue: "FOLDER",
    exclusive: ["from"],
    summary: "Only copy outbox/v1/annotations.proto below this folder, for your own buf or protoc.",
  }),
  format: reportFlags.format,
};

async function adopt({ flags: given, argv: folders }: Input<typeof flags, object>): Promise<Adoption> {
  const { from, owner, subject } = given;
  const isRegistry = /^https?:\/\//i.test(from ?? "");
  const rowFlag = [...Object.keys(sourceFlags), "owner"].find((name) => name in given);
  if (rowFlag && (from === undefined || isRegistry)) throw new InputError(`--${rowFlag} goes with --from and rows.`);
  if (subject && !isRegistry) throw new InputError("--subject goes with --from and a registry's URL.");
  if (from === undefined) {
    if (folders.some((folder) => folder.includes("://")))
      throw new InputError("an address is not a folder of schemas.", { fix: "Put --from before it." });
    return (await import("../adopt/from-schemas.js")).initFromSchemas(process.cwd(), folders);
  }
  if (folders.length > 0) throw new InputError("--from takes one source, and no folder of schemas.");
  if (isRegistry) {
    const { initFromRegistry } = await import("../adopt/from-registry.js");
    const { adoptRegistry } = await import("../registry/client/adopt.js");
    return initFromRegistry(process.cwd(), (settings) => adoptRegistry(from, settings, subject));
  }
  const { initFromRows } = await import("../adopt/from-rows.js");
  const { withProgress } = await import("../replay/stream/progress.js");
  return withProgress((onProgress) => initFromRows(from, { ...sourceOptions(given), owner, onProgress }));
}

export default defineCommand({
  summary: "Start a project from your schemas, from the rows of an outbox, or from a registry.",
  description:
    "Finds the repository's schemas, or with --from infers them and captures fixtures. Then it releases version 1. It overwrites nothing.",
  examples: [
    "init",
    "init api/events",
    "init --from postgres://reader@db/shop --owner payments",
    "init --from https://registry.example.com",
    "init --annotations proto",
  ],
  strict: false,
  args: {
    folder: Args.string({
      ignoreStdin: true,
      description: "The folders of your event schemas; by default, they are looked for.",
    }),
  },
  flags,
  async run(input) {
    const { annotations } = input.flags;
    if (annotations !== undefined) {
      const { copyAnnotations } = await import("../adopt/create.js");
      process.stderr.write(`Wrote ${copyAnnotations(process.cwd(), annotations)}.\n`);
      return 0;
    }
    const { resumeInit } = await import("../adopt/journal.js");
    const { report, remarks } = (await resumeInit(process.cwd())) ?? (await adopt(input));
    const exit = await printReport(report, input.flags);
    process.stderr.write(`\n${remarks.map(inert).join("\n")}\n`);
    return exit;
  },
});
