import { InputError } from "../../model/input-error.js";
import { PARALLEL, RegistryClient } from "./confluent.js";
import { type HttpOptions, RegistryError } from "./http.js";
import { OutboxApi } from "./outbox-api.js";
import { Printer } from "./printer.js";
import { RegistryReader } from "./reader.js";

/** An outbox-schema server shares requests, compiler runs and commits among what comes together. */
const CROWD = { concurrency: 128 } as const;

/** One run's connection to a registry. */
export interface Registry {
  /** With no credentials. */
  readonly url: string;
  readonly client: RegistryClient;
  readonly reader: RegistryReader;
  readonly printer: Printer;
  /** Only an outbox-schema server has it. */
  readonly outbox?: OutboxApi;
  /** How many events to work on at once. */
  readonly parallel: { readonly concurrency: number };
}

export async function connect(url: string, options?: HttpOptions): Promise<Registry> {
  const client = new RegistryClient(url, options);
  // Listing the subjects comes first: it is what tells a wrong address or password from a registry of another make.
  const subjects = await client.subjects().catch((error) => {
    if (!(error instanceof RegistryError && error.status === 404)) throw error;
    throw new InputError(error.message, { fix: "Give the registry's own address: the one that /subjects is under." });
  });
  const outbox = await OutboxApi.of(client);
  const reader = new RegistryReader(client, subjects, outbox);
  return { url: client.url, client, reader, printer: new Printer(client), outbox, parallel: outbox ? CROWD : PARALLEL };
}
