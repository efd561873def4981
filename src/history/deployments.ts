import { posix } from "node:path";
import * as v from "valibot";
import { commonKeys, FORMAT_VERSION, parseStored, versionNumber } from "../io/stored-file.js";
import type { Consumer } from "../model/consumer.js";
import { formatJson } from "../model/json.js";
import type { Settings } from "../model/settings.js";
import { compareText } from "../model/words.js";
import { consumerFile } from "./file-schemas.js";
import { contractsPath, fileNameOf, nameOfFile } from "./project.js";
import type { Tree } from "./tree.js";

/** What a consumer's file said when it was deployed. The file may since have moved ahead of the code that runs. */
export const declaration = v.object(v.pick(consumerFile, ["events", "rejectsUnknownFields"]).entries);
export type Declaration = Pick<Consumer, "events"> & { readonly rejectsUnknownFields?: boolean };

/** `contracts/deployments/<environment>/producer.json`, and `consumers/<name>.json` beside it. */
export const deploymentFile = v.strictObject({
  ...commonKeys,
  events: v.record(v.string(), v.strictObject({ version: versionNumber, highest: versionNumber })),
  declared: v.optional(declaration),
});

/** By event: the version that runs there now, and the highest that ever did. */
export type Deployment = v.InferOutput<typeof deploymentFile>["events"];

/** Without a `consumer`, the producer's. */
export function deploymentPath(settings: Settings, environment: string, consumer?: string): string {
  return contractsPath(
    settings,
    "deployments",
    fileNameOf(environment),
    consumer === undefined ? "producer.json" : `consumers/${fileNameOf(consumer)}.json`,
  );
}

/** The environments that have a record. */
export function environmentsIn(tree: Tree, settings: Settings): string[] {
  const top = contractsPath(settings, "deployments");
  const folders = tree.list(top).flatMap((file) => /^([^/]+)\//.exec(file.slice(top.length + 1))?.[1] ?? []);
  return [...new Set(folders)].map((folder) => nameOfFile(folder));
}

/** The consumers that have a record in an environment. */
export function consumersIn(tree: Tree, settings: Settings, environment: string): string[] {
  const folder = contractsPath(settings, "deployments", fileNameOf(environment), "consumers");
  return tree.list(folder).flatMap((file) => (file.endsWith(".json") ? nameOfFile(posix.basename(file, ".json")) : []));
}

export function readDeployment(tree: Tree, file: string): { events: Deployment; declared?: Declaration } {
  const text = tree.read(file);
  return text === undefined ? { events: {} } : parseStored(deploymentFile, file, text);
}

export function declarationOf({ events, rejectsUnknownFields }: Consumer): Declaration {
  return { events, rejectsUnknownFields };
}

/** The record after a deploy of `versions`. An event that a producer's deploy lacks keeps its record, as it keeps its rows. */
export function afterDeploy(
  before: Deployment,
  versions: ReadonlyMap<string, number>,
  isConsumer: boolean,
): Deployment {
  const events = new Map(Object.entries(before).filter(([event]) => !isConsumer || versions.has(event)));
  for (const [event, version] of versions)
    events.set(event, { version, highest: Math.max(version, events.get(event)?.highest ?? 0) });
  return Object.fromEntries([...events].sort(([a], [b]) => compareText(a, b)));
}

export function formatDeployment(events: Deployment, declared?: Declaration): string {
  return `${formatJson({ formatVersion: FORMAT_VERSION, events, declared })}\n`;
}
