import { defineCommand } from "../cli/command.js";
import { deployFlags, deployOf } from "../cli/deploy-flags.js";
import { deployRegistryFlag, deployServer } from "../cli/deploy-server.js";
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
    const [{ openProject }, { canDeploy, localSituation }] = await Promise.all([
      import("../history/project.js"),
      import("../check/deploy/local.js"),
    ]);
    const project = openProject();
    const deploy = deployOf(flags);
    const registry = await deployServer(flags.registry);
    if (!registry) return printReport(await canDeploy(project, await localSituation(project, deploy)), flags);
    const { registrySituation } = await import("../registry/client/deploy.js");
    const situation = await registrySituation(project, registry, deploy);
    return printReport(await canDeploy(project, situation), flags);
  },
});
