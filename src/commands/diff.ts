import { Args, defineCommand, Flags } from "../cli/command.js";
import { modeFlag } from "../cli/gate-flags.js";
import { printReport, reportFlags } from "../cli/report.js";
import { reportOf } from "../model/finding.js";

export default defineCommand({
  summary: "Compare two schema files, with no project needed.",
  description: "The ending gives the format: .proto, .avsc, or anything else for JSON Schema.",
  examples: [
    "diff old/payment.avsc new/payment.avsc",
    "diff v1/payments.proto v2/payments.proto --name PaymentSettled --encoding binary",
  ],
  args: {
    old: Args.string({ required: true, description: "The older schema." }),
    new: Args.string({ required: true, description: "The newer schema." }),
  },
  flags: {
    name: Flags.string({ summary: "The message or record to compare; by default, each event in the files." }),
    mode: modeFlag,
    objects: Flags.option({
      options: ["declared", "open"] as const,
      summary: "Whether JSON producers write only declared properties (the default), or any.",
    })(),
    encoding: Flags.option({
      options: ["binary", "json", "both"] as const,
      summary: "How Protobuf or Avro is stored; by default, as annotated, else both.",
    })(),
    ...reportFlags,
  },
  async run({ args, flags }) {
    const [{ contractsOfFile }, { diffContracts }, { reportable }] = await Promise.all([
      import("../check/diff-files.js"),
      import("../check/diff.js"),
      import("../check/witness-limit.js"),
    ]);
    const [older, newer] = await Promise.all([
      contractsOfFile(args.old, flags.name),
      contractsOfFile(args.new, flags.name),
    ]);
    const { findings } = await diffContracts(older, newer, {
      mode: flags.mode,
      objects: flags.objects,
      encoding: flags.encoding,
    });
    return printReport(reportOf(findings.map(reportable), { events: newer.length, rows: 0 }), flags);
  },
});
