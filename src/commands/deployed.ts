import { defineCommand } from "../cli/command.js";
import { deployFlags } from "../cli/deploy-flags.js";
import { deployRegistryFlag, openDeploy } from "../cli/deploy-server.js";
import { didYouMean } from "../model/suggest.js";

export default defineCommand({
  summary: "Record a deploy of the producer or of a consumer, for `can-i-deploy`.",
  description: "Record a producer as its rollout starts, and a consumer once its rollout is complete.",
  examples: ["deployed --producer --env production", "deployed --consumer ledger --env production"],
  flags: { ...deployFlags, registry: deployRegistryFlag },
  async run({ flags }) {
    const { project, situation, registry } = await openDeploy(flags);
    if (registry) await (await import("../registry/client/deploy.js")).recordInRegistry(project, registry, situation);
    const outcome = registry
      ? `Recorded in ${registry.url}.`
      : `Recorded. Commit ${(await import("../check/deploy/record.js")).recordDeploy(project, situation)}.`;
    const others = situation.landscape.elsewhere.map(({ environment }) => environment);
    const first = others.length > 0 ? ` It is the first deploy in ${flags.env}.${didYouMean(flags.env, others)}` : "";
    process.stdout.write(`${outcome}${first}\n`);
    return 0;
  },
});
