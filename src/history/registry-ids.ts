import * as v from "valibot";
import { commonKeys, FORMAT_VERSION, parseStored } from "../io/stored-file.js";
import { formatJson } from "../model/json.js";
import type { Project, Settings } from "../model/settings.js";
import { contractsPath } from "./project.js";
import { WorkingTree } from "./tree.js";

const idsFile = v.strictObject({
  ...commonKeys,
  registries: v.record(v.string(), v.record(v.string(), v.record(v.string(), v.pipe(v.number(), v.integer())))),
});

/** The schema ids that `publish` was given: by registry URL, then event, then version. */
export type RegistryIds = v.InferOutput<typeof idsFile>["registries"];

export function registryIdsPath(settings: Settings): string {
  return contractsPath(settings, "registry-ids.json");
}

export function readRegistryIds({ root, settings }: Project): RegistryIds {
  const file = registryIdsPath(settings);
  const text = new WorkingTree(root).read(file);
  return text === undefined ? {} : parseStored(idsFile, file, text).registries;
}

export function formatRegistryIds(registries: RegistryIds): string {
  return `${formatJson({ formatVersion: FORMAT_VERSION, registries })}\n`;
}
