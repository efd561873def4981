import type { Situation } from "../check/deploy/situation.js";
import type { Project } from "../model/settings.js";
import type { Registry } from "../registry/client/connect.js";
import { Flags } from "./command.js";
import { deployOf } from "./deploy-flags.js";
import { connectTo } from "./registry-flags.js";

export const deployRegistryFlag = Flags.string({
  helpValue: "URL",
  summary:
    "An outbox-schema server, which keeps the consumers and deploys of every repository. By default OUTBOX_REGISTRY_URL, if that is one.",
});

/** The server that `publish` uses counts unasked: a gate that missed its consumers would pass any deploy. */
async function deployServer(given: string | undefined): Promise<Registry | undefined> {
  if (given !== undefined) return connectTo(given);
  const url = process.env.OUTBOX_REGISTRY_URL;
  const registry = url ? await connectTo(url) : undefined;
  return registry?.outbox && registry;
}

/** The deploy that the flags describe, as the project's files and any server know it. */
export async function openDeploy(
  flags: Parameters<typeof deployOf>[0] & { readonly registry?: string },
): Promise<{ project: Project; situation: Situation; registry?: Registry }> {
  const project = (await import("../history/project.js")).openProject();
  const deploy = deployOf(flags);
  const registry = await deployServer(flags.registry);
  const situation = registry
    ? await (await import("../registry/client/deploy.js")).registrySituation(project, registry, deploy)
    : await (await import("../check/deploy/situation.js")).localSituation(project, deploy);
  return { project, situation, registry };
}
