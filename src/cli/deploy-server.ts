import type { Registry } from "../registry/client/connect.js";
import { Flags } from "./command.js";
import { connectTo } from "./registry-flags.js";

export const deployRegistryFlag = Flags.string({
  helpValue: "URL",
  summary:
    "An outbox-schema server, which keeps the consumers and deploys of every repository. By default OUTBOX_REGISTRY_URL, if that is one.",
});

/** The server that `publish` uses counts unasked: a gate that missed its consumers would pass any deploy. */
export async function deployServer(given: string | undefined): Promise<Registry | undefined> {
  if (given !== undefined) return connectTo(given);
  const url = process.env.OUTBOX_REGISTRY_URL;
  const registry = url ? await connectTo(url) : undefined;
  return registry?.outbox && registry;
}
