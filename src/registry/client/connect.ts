import { RegistryClient } from "./confluent.js";
import type { HttpOptions } from "./http.js";
import { OutboxApi } from "./outbox-api.js";
import { Printer } from "./printer.js";
import { RegistryReader } from "./reader.js";

/** One run's connection to a registry. */
export interface Registry {
  /** With no credentials. */
  readonly url: string;
  readonly client: RegistryClient;
  readonly reader: RegistryReader;
  readonly printer: Printer;
  /** Only an outbox-schema server has it. */
  readonly outbox?: OutboxApi;
}

export async function connect(url: string, options?: HttpOptions): Promise<Registry> {
  const client = new RegistryClient(url, options);
  const reader = new RegistryReader(client);
  // Listing the subjects comes first: it is what tells a wrong address or password from a registry of another make.
  await reader.families();
  return { url: client.url, client, reader, printer: new Printer(client), outbox: await OutboxApi.of(client) };
}
