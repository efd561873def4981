import { defineCommand } from "../cli/command.js";
import { deployFlags } from "../cli/deploy-flags.js";
import { deployRegistryFlag, openDeploy } from "../cli/deploy-server.js";
import { printReport, reportFlags } from "../cli/report.js";

export default defineCommand({
  summary: "Gate a deploy of the producer or of a consumer, and print the order that is safe.",
  description: "It knows what runs where from `deployed`.",
  examples: [
    "can-i-deploy --producer --env production",
    "can-i-deploy --consumer ledger --env production --version PaymentSettled=1",
  ],
  flags: { ...deployFlags, registry: deployRegistryFlag, ...reportFlags },
  async run({ flags }) {
    const [{ project, situation }, { canDeploy }] = await Promise.all([
      openDeploy(flags),
      import("../check/deploy/decide.js"),
    ]);
    return printReport(await canDeploy(project, situation), flags);
  },
});
