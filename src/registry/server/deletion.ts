import { errorCodes } from "../protocol.js";
import type { VersionRow } from "../store/records.js";
import type { Store } from "../store/store.js";
import { type Intent, requireRole } from "./caller.js";
import { RegistryError } from "./errors.js";
import { modeOf, requireWritable } from "./settings.js";
import { chosen, type VersionChoice, versionsOf } from "./versions.js";

interface Deletion {
  readonly subject: string;
  /** Absent: the whole subject. */
  readonly version?: VersionChoice;
  readonly permanent: boolean;
}

function doomed(all: readonly VersionRow[], { subject, version, permanent }: Deletion): readonly VersionRow[] {
  const live = all.filter(({ deleted }) => !deleted);
  if (version === undefined) {
    if (permanent && live.length > 0)
      throw new RegistryError(errorCodes.subjectNotDeleted, `Subject '${subject}' must be soft-deleted first.`);
    if (!permanent && live.length === 0)
      throw new RegistryError(errorCodes.subjectDeleted, `Subject '${subject}' is already soft-deleted.`);
    return permanent ? all : live;
  }
  const row = chosen(version === "latest" && !permanent ? live : all, version);
  if (permanent && !row.deleted)
    throw new RegistryError(errorCodes.versionNotDeleted, `Version ${row.version} must be soft-deleted first.`);
  if (!permanent && row.deleted)
    throw new RegistryError(errorCodes.versionDeleted, `Version ${row.version} is already soft-deleted.`);
  return [row];
}

/** Gives the numbers of the versions. Only a permanent deletion takes them out of the gate's sight. */
export function deleteVersions(store: Store, intent: Intent, deletion: Deletion): Promise<number[]> {
  const { subject, permanent } = deletion;
  if (permanent) requireRole(intent, "admin", "A permanent deletion");
  return store.write(async (transaction) => {
    const all = await versionsOf(transaction, subject, true);
    requireWritable(await modeOf(transaction, subject), subject);
    const rows = doomed(all, deletion);
    for (const row of rows.toReversed()) {
      // A soft-deleted referrer still resolves by id, and needs what it refers to.
      const referrer = (await transaction.referrers(row)).find(({ deleted }) => permanent || !deleted);
      if (referrer) {
        const message = `Version ${referrer.version} of '${referrer.subject}' refers to version ${row.version}.`;
        throw new RegistryError(errorCodes.stillReferenced, message);
      }
      await (permanent ? transaction.purge(row) : transaction.softDelete(row));
    }
    if (permanent && rows.length === all.length)
      for (const kind of ["level", "mode", "links"] as const) await transaction.remove(kind, subject);
    const versions = rows.map(({ version }) => version);
    const action = permanent ? "delete-permanently" : "delete";
    await transaction.audit({
      actor: intent.actor,
      action,
      target: subject,
      reason: intent.override,
      details: { versions },
    });
    return versions;
  });
}
