import type { Definition } from "../../formats/format.js";
import { schemaFormat } from "../../formats/index.js";
import type { Contract } from "../../model/contract.js";
import type { SchemaBody, SchemaReference } from "../protocol.js";
import { definitionsOf, resolveSchema } from "../protocol-schema.js";
import { recordName } from "./subjects.js";

/** One type in a registered schema. */
export interface Member {
  /** Its event type. A JSON Schema with neither an annotation nor a title has none. */
  readonly name: string | undefined;
  /** Only its title gave the name, and its producer may go by its file's. */
  readonly isTitled?: boolean;
  /** A message that is framed with the schema's id and no more is of this type. */
  readonly primary: boolean;
  readonly contract: Contract;
}

export interface Contents {
  /** What a message with the schema's id may be. */
  readonly events: readonly Member[];
  /** The types that those use. */
  readonly parts: readonly Member[];
  /** The schema itself, where it is a union of the `events`. */
  readonly union?: Member;
}

const UNNAMED = "unnamed-schema";

/** Throws `InputError` if the schema does not load. */
export async function contentsOf(
  body: SchemaBody,
  fetch: (reference: SchemaReference) => Promise<SchemaBody>,
): Promise<Contents> {
  const { events, all } = await definitionsOf(await resolveSchema(body, fetch), UNNAMED);
  const member = (definition: Definition): Member => ({
    name: definition.event === UNNAMED ? titleOf(definition.contract()) : definition.event,
    isTitled: definition.event === UNNAMED,
    primary: body.schemaType === "PROTOBUF" ? definition === all[0] : definition === events[0],
    get contract(): Contract {
      return definition.contract();
    },
  });
  const branches = referredBranches(body);
  const [root] = events;
  const rest = all.filter((definition) => !events.includes(definition));
  if (!branches || !root) return { events: events.map(member), parts: rest.map(member) };
  const referred = await Promise.all(
    branches.map(async (reference) => {
      const { events: inner } = await definitionsOf(await resolveSchema(await fetch(reference), fetch), UNNAMED);
      return inner.map(member);
    }),
  );
  const inline = rest.filter(({ auxiliary }) => !auxiliary).map(member);
  const members = [...referred.flat(), ...inline].map(({ name, contract }) => ({ name, contract, primary: false }));
  return { events: members, parts: [], union: member(root) };
}

/** Confluent's way to put several types on one topic is a union of references. Undefined for any other schema. */
function referredBranches({ schema, schemaType = "AVRO", references = [] }: SchemaBody): SchemaReference[] | undefined {
  if (schemaType !== "AVRO" && schemaType !== "JSON") return undefined;
  const root = JSON.parse(schema.trim());
  const named = (name: unknown): SchemaReference[] => references.filter((reference) => reference.name === name);
  if (schemaType === "AVRO") return Array.isArray(root) ? root.flatMap(named) : undefined;
  const branches: unknown = root?.properties ? undefined : (root?.oneOf ?? root?.anyOf);
  if (!Array.isArray(branches)) return undefined;
  const referred = branches.flatMap((branch) => named(branch?.$ref));
  return referred.length === branches.length ? referred : undefined;
}

/** `com.shop.OrderPlaced` and `Order placed` are both `OrderPlaced`. */
function titleOf(contract: Contract): string | undefined {
  const { title } = contract.format === "json-schema" ? (contract.document as { title?: unknown }) : { title: "" };
  const words = typeof title === "string" && /^[\w -]+$/.test(title) ? title.trim() : undefined;
  return (
    (recordName(contract)?.split(".").at(-1) ?? words?.replace(/(?:^| +)(.)/g, (_, first) => first.toUpperCase())) ||
    undefined
  );
}

/** The same schema, as one of `event`. */
export async function asEvent(event: string, { format, document }: Contract): Promise<Contract> {
  return (await schemaFormat(format)).open(event, document);
}
