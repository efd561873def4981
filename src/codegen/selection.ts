import { readConsumers } from "../history/consumers.js";
import { readRegistryIds, registryIdsPath } from "../history/registry-ids.js";
import { shownAddress } from "../io/address.js";
import type { Consumer } from "../model/consumer.js";
import { InputError } from "../model/input-error.js";
import type { Project } from "../model/settings.js";
import { didYouMean } from "../model/suggest.js";

export function chooseConsumer(project: Project, name: string): Consumer {
  const consumers = readConsumers(project);
  const consumer = consumers.find((candidate) => candidate.name === name);
  if (consumer) return consumer;
  const hint = didYouMean(
    name,
    consumers.map((candidate) => candidate.name),
  );
  throw new InputError(`there is no consumer "${name}".${hint}`, {
    fix: `Declare it in ${project.settings.contracts}/consumers/${name}.json.`,
  });
}

/** By event, then version. */
export type SchemaIds = ReadonlyMap<string, Readonly<Record<string, number>>>;

/** The ids that `publish` recorded for one registry. Ids differ between registries, so with several one is named. */
export function chooseSchemaIds(project: Project, registry: string | undefined): SchemaIds {
  if (registry === "none") return new Map();
  const recorded = Object.entries(readRegistryIds(project));
  const bare = (url: string): string => shownAddress(url).replace(/\/+$/, "");
  const chosen = recorded.filter(([url]) => registry === undefined || bare(url) === bare(registry));
  if (chosen.length === 1 || (registry === undefined && chosen.length === 0))
    return new Map(Object.entries(chosen[0]?.[1] ?? {}));
  const urls = recorded.map(([url]) => url).join(", ");
  throw new InputError(
    registry === undefined
      ? "schema ids are recorded for several registries."
      : "no schema ids are recorded for that registry.",
    {
      file: registryIdsPath(project.settings),
      fix: `Pass --registry with ${urls ? `one of ${urls}, or ` : ""}"none" to embed no ids.`,
    },
  );
}
