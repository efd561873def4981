import type { Finding } from "../../model/finding.js";
import { errorCodes } from "../protocol.js";
import { type Role, roles } from "../protocol-outbox.js";
import { RegistryError, refusal } from "./errors.js";

export interface Caller {
  /** What the audit log calls it. */
  readonly actor: string;
  readonly role: Role;
}

/** A caller in one request. */
export interface Intent extends Caller {
  /** Why it asks to go around the gate, if it does. */
  readonly override?: string;
}

export const LOOPBACK = "loopback";
export const commandLine: Caller = { actor: "command line", role: "admin" };

export function requireRole({ actor, role }: Caller, needed: Role, action: string): void {
  if (roles.indexOf(role) >= roles.indexOf(needed)) return;
  const how =
    actor === LOOPBACK
      ? "Use an admin token, or start the server with --allow-override."
      : `The token "${actor}" has the role ${role}.`;
  throw new RegistryError(errorCodes.forbidden, `${action} takes the ${needed} role. ${how}`);
}

/** Throws the gate's refusal, unless there is nothing to refuse or an administrator overrides it. */
export function requirePassage(intent: Intent, target: string, findings: readonly Finding[], wayOut?: string): void {
  if (findings.length === 0) return;
  if (intent.override === undefined) throw refusal(target, findings, wayOut);
  requireRole(intent, "admin", "Going around the gate");
}

/** Findings as the audit log keeps them. */
export function accepted(findings: readonly Finding[]): Pick<Finding, "id" | "rule" | "path" | "message">[] {
  return findings.map(({ id, rule, path, message }) => ({ id, rule, path, message }));
}
