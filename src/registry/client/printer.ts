import { readFileSync } from "node:fs";
import { formatFacts, schemaFormat } from "../../formats/index.js";
import { packageFile } from "../../io/package.js";
import { eventAnnotations } from "../../model/annotations.js";
import type { Contract } from "../../model/contract.js";
import { InputError } from "../../model/input-error.js";
import { isJsonObject } from "../../model/json.js";
import type { SchemaBody, SchemaEntry } from "../protocol.js";
import { ANNOTATIONS } from "../protocol-schema.js";
import type { RegistryClient } from "./confluent.js";
import { ignoring } from "./http.js";

/** Turns contracts into what one registry is sent. */
export class Printer {
  readonly #texts = new WeakMap<Contract, string>();
  #found: Promise<SchemaEntry | undefined> | undefined;
  #registered: Promise<SchemaEntry> | undefined;

  constructor(private readonly client: RegistryClient) {}

  async text(contract: Contract): Promise<string> {
    const text = this.#texts.get(contract) ?? (await (await schemaFormat(contract.format)).print(titled(contract)));
    this.#texts.set(contract, text);
    return text;
  }

  /** Writes nothing, so it is undefined if the registry lacks a schema that this one refers to. */
  body(contract: Contract): Promise<SchemaBody | undefined> {
    return this.#body(contract, () => this.#find());
  }

  /** Registers what the schema refers to. */
  async bodyToRegister(contract: Contract): Promise<SchemaBody> {
    return (await this.#body(contract, () => (this.#registered ??= this.#register()))) as SchemaBody;
  }

  async #body(
    contract: Contract,
    annotations: () => Promise<SchemaEntry | undefined>,
  ): Promise<SchemaBody | undefined> {
    const { format } = contract;
    const schema = await this.text(contract);
    // Old registries know only Avro, and refuse the key.
    const body = { schema, schemaType: format === "avro" ? undefined : formatFacts[format].schemaType };
    if (format !== "protobuf" || !schema.includes(`\nimport "${ANNOTATIONS}";`)) return body;
    const entry = await annotations();
    return entry && { ...body, references: [{ name: ANNOTATIONS, subject: ANNOTATIONS, version: entry.version }] };
  }

  #find(): Promise<SchemaEntry | undefined> {
    this.#found ??= this.client.lookup(ANNOTATIONS, annotationsBody()).catch(ignoring(401, 403));
    return this.#found;
  }

  async #register(): Promise<SchemaEntry> {
    const found = await this.#find();
    if (found) return found;
    const id = await this.client.register(ANNOTATIONS, annotationsBody());
    // Before 8.0, a registration does not answer with its version.
    const entry = await this.client.lookup(ANNOTATIONS, annotationsBody());
    if (entry) return entry;
    throw new InputError(`the registry gave ${ANNOTATIONS} the id ${id}, and does not list it yet.`, {
      fix: "Run this again.",
    });
  }
}

/** Only its file names such a JSON Schema. In a registry it would have no name, and one id with any event of its shape. */
function titled(contract: Contract): Contract {
  const { format, event, document } = contract;
  if (format !== "json-schema" || !isJsonObject(document) || eventAnnotations(contract).type) return contract;
  const { $schema, title = event, ...rest } = document;
  return document.title === undefined
    ? { ...contract, document: { ...($schema && { $schema }), title, ...rest } }
    : contract;
}

function annotationsBody(): SchemaBody {
  return { schemaType: "PROTOBUF", schema: readFileSync(packageFile(`assets/proto/${ANNOTATIONS}`), "utf8") };
}
