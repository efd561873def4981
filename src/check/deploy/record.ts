import { join } from "node:path";
import { afterDeploy, declarationOf, deploymentPath, formatDeployment } from "../../history/deployments.js";
import { writeAtomically } from "../../io/write.js";
import { InputError } from "../../model/input-error.js";
import type { Project } from "../../model/settings.js";
import type { Situation } from "./situation.js";

/** Records a deploy in the project, and gives the record's path. */
export function recordDeploy(
  { root, settings }: Project,
  { landscape, consumer, versions, checkout }: Situation,
): string {
  const pulled = [...versions.keys()].find((event) => checkout.isFromServer(event));
  if (pulled !== undefined)
    throw new InputError(
      `${pulled} was pulled from a server, and its producer would not see a record that is kept here.`,
      {
        fix: "Pass --registry, or set OUTBOX_REGISTRY_URL.",
      },
    );
  const file = deploymentPath(settings, landscape.environment, consumer?.name);
  const before = consumer ? landscape.deployed.get(consumer.name) : landscape.producer;
  const after = afterDeploy(before ?? {}, versions, consumer !== undefined);
  writeAtomically(join(root, file), formatDeployment(after, consumer && declarationOf(consumer)));
  return file;
}
