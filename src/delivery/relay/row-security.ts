import { InputError } from "../../model/input-error.js";
import { type Queryable, queryText } from "../database.js";
import type { OutboxTable } from "../table.js";

// Permissive policies add up, so one that is `true` shows all, unless a restrictive one takes some away.
const MAY_HIDE = `
  SELECT FROM unnest('{r,w}'::"char"[]) command LEFT JOIN pg_policy ON polrelid = $1::oid AND polcmd IN (command, '*')
    AND EXISTS (SELECT FROM unnest(polroles) role WHERE CASE role WHEN 0 THEN true ELSE pg_has_role(role, 'USAGE') END)
  WHERE row_security_active($1::oid) GROUP BY command
  HAVING bool_or(polpermissive AND pg_get_expr(polqual, polrelid) = 'true') IS NOT TRUE
    OR bool_or(NOT polpermissive AND pg_get_expr(polqual, polrelid) <> 'true')`;

/** Rows that a policy hides would never be sent, nor counted as waiting. */
export async function refuseHiddenRows(client: Queryable, { oid, name }: OutboxTable): Promise<void> {
  if ((await queryText(client, MAY_HIDE, [oid])).length > 0)
    throw new InputError(`row-level security may hide rows of ${name} from the relay's role.`, {
      fix: "Give that role BYPASSRLS, or a policy with USING (true) and no restrictive one.",
    });
}
