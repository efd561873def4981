import { posix } from "node:path";
import { parseStored } from "../io/stored-file.js";
import type { Consumer } from "../model/consumer.js";
import { InputError } from "../model/input-error.js";
import type { Project } from "../model/settings.js";
import { consumerFile } from "./file-schemas.js";
import { contractsPath, nameOfFile } from "./project.js";
import { WorkingTree } from "./tree.js";

export function parseConsumer(file: string, text: string): Consumer {
  const { owner, events, rejectsUnknownFields = false } = parseStored(consumerFile, file, text);
  return { name: nameOfFile(posix.basename(file).replace(/\.json$/i, "")), owner, events, rejectsUnknownFields, file };
}

/** The consumers that this project declares itself. */
export function readConsumers({ root, settings }: Project): Consumer[] {
  const tree = new WorkingTree(root);
  const files = tree.list(contractsPath(settings, "consumers"));
  // Skipping it would leave a consumer unprotected that believes itself declared.
  const file = files.find((path) => /\.(ya?ml|toml|jsonc|json5)$/i.test(path));
  if (file) throw new InputError("a consumer's file must be JSON, and end in .json.", { file, line: 1 });
  return files.filter((file) => /\.json$/i.test(file)).map((file) => parseConsumer(file, tree.read(file) ?? ""));
}

/** Those, and the ones in the repositories that the settings name. */
export async function allConsumers(project: Project): Promise<Consumer[]> {
  const fetched = project.settings.consumerSources.map(async (source) => {
    const { fetchJsonFiles } = await import("./git-remote.js");
    return (await fetchJsonFiles(project.root, source)).map(([file, text]) => parseConsumer(file, text));
  });
  const byName = new Map<string, Consumer>();
  for (const consumer of [...readConsumers(project), ...(await Promise.all(fetched)).flat()]) {
    const twin = byName.get(consumer.name);
    if (twin)
      throw new InputError(`the consumer "${consumer.name}" is also declared in ${twin.file}.`, {
        file: consumer.file,
        line: 1,
        fix: "Keep one of the two.",
      });
    byName.set(consumer.name, consumer);
  }
  return [...byName.values()];
}
