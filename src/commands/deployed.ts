import { defineCommand } from "../cli/command.js";
import { deployFlags, deployOf } from "../cli/deploy-flags.js";
import { deployRegistryFlag, deployServer } from "../cli/deploy-server.js";
import { didYouMean } from "../model/suggest.js";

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
    const deploy = deployOf(flags);
    const served = registry && { registry, ...(await import("../registry/client/deploy.js")) };
    const situation = await (served?.registrySituation(project, served.registry, deploy) ??
      localSituation(project, deploy));
    await served?.recordInRegistry(project, served.registry, situation);
    const outcome = served
      ? `Recorded in ${served.registry.url}.`
      : `Recorded. Commit ${recordDeploy(project, situation)}.`;
    const others = situation.landscape.elsewhere.map(({ environment }) => environment);
    const first =
      others.length === 0
        ? ""
        : ` It is the first deploy in ${deploy.environment}.${didYouMean(deploy.environment, others)}`;
    process.stdout.write(`${outcome}${first}\n`);
    return 0;
  },
});
