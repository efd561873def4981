import { defineCommand } from "../cli/command.js";
import { deployFlags, deployOf } from "../cli/deploy-flags.js";
import { deployRegistryFlag, deployServer } from "../cli/deploy-server.js";

export default defineCommand({
  summary: "Record a deploy of the producer or of a consumer, for `can-i-deploy`.",
  description: "Record a producer as its rollout starts, and a consumer once its rollout is complete.",
  examples: ["deployed --producer --env production", "deployed --consumer ledger --env production"],
  flags: { ...deployFlags, registry: deployRegistryFlag },
  async run({ flags }) {
    const [{ openProject }, { localSituation, recordDeploy }] = await Promise.all([
      import("../history/project.js"),
      import("../check/deploy/local.js"),
    ]);
    const project = openProject();
    const registry = await deployServer(flags.registry);
    if (registry) {
      const { recordInRegistry, registrySituation } = await import("../registry/client/deploy.js");
      await recordInRegistry(project, registry, await registrySituation(project, registry, deployOf(flags)));
      process.stdout.write(`Recorded in ${registry.url}.\n`);
      return 0;
    }
    process.stdout.write(
      `Recorded. Commit ${recordDeploy(project, await localSituation(project, deployOf(flags)))}.\n`,
    );
    return 0;
  },
});
