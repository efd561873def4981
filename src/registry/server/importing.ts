import { InputError } from "../../model/input-error.js";
import { errorCodes, type SchemaBody } from "../protocol.js";
import type { ResolvedSchema } from "../protocol-schema.js";
import type { NewSchema, VersionRow } from "../store/records.js";
import type { Transaction } from "../store/transaction.js";
import { type Target, unreadable } from "./candidates.js";
import { RegistryError } from "./errors.js";
import type { Registry } from "./registry.js";

/** Payloads carry an imported schema's id, so it is kept even if it does not load; `fault` then says why. */
export async function importable(
  { candidates }: Registry,
  body: SchemaBody,
  targets: readonly Target[],
  resolved: ResolvedSchema,
): Promise<NewSchema & { readonly fault?: string }> {
  try {
    return await candidates.of(body, targets, resolved);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { ...unreadable(body, targets), fault: error.message };
  }
}

/** Stores a version under the numbers that it has elsewhere. False if it was there already. */
export async function importVersion(transaction: Transaction, row: VersionRow, schema: NewSchema): Promise<boolean> {
  const { subject, version, id } = row;
  const refuse = (why: string): RegistryError =>
    new RegistryError(errorCodes.notPermitted, `Version ${version} of "${subject}" has the id ${id}, but ${why}.`);
  const [taken, versions] = await Promise.all([transaction.keysOf(id), transaction.versions(subject)]);
  if (taken && taken.identity !== schema.identity && taken.spelling !== schema.spelling)
    throw refuse("that id stands for another schema here");
  const held = versions.find((known) => known.version === version);
  if (held && held.id !== id) throw refuse(`here it has the id ${held.id}`);
  if (taken && schema.contracts !== undefined && !(await transaction.isLoaded(id)))
    await transaction.mendSchema(id, schema);
  if (held) return false;
  await transaction.putSchema(id, schema);
  await transaction.addVersion(row);
  return true;
}
