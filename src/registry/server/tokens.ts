import { hash, randomBytes } from "node:crypto";
import { InputError } from "../../model/input-error.js";
import { didYouMean } from "../../model/suggest.js";
import type { Role } from "../protocol-outbox.js";
import type { Store } from "../store/store.js";
import { commandLine, LOOPBACK } from "./caller.js";

export function tokenHash(token: string): string {
  return hash("sha256", token, "hex");
}

/** Gives the token, which is not stored and cannot be shown again. */
export async function createToken(store: Store, name: string, role: Role): Promise<string> {
  if (!/^\w[\w.@-]{0,63}$/.test(name) || name === LOOPBACK)
    throw new InputError(`a token's name is up to 64 letters, digits and "_.@-", and is not "${LOOPBACK}".`);
  const token = `obs_${randomBytes(32).toString("hex")}`;
  await store.write(async (transaction) => {
    if (await transaction.document("token", name))
      throw new InputError(`the name "${name}" is taken.`, {
        fix: "Choose another. A revoked token keeps its name, which the audit log uses.",
      });
    await transaction.put("token", name, { role, hash: tokenHash(token), createdAt: new Date().toISOString() });
    await transaction.audit({ actor: commandLine.actor, action: "create-token", target: name, details: { role } });
    await transaction.invalidate();
  });
  return token;
}

/** When this resolves, no instance accepts the token. */
export function revokeToken(store: Store, name: string): Promise<void> {
  return store.write(async (transaction) => {
    const tokens = await transaction.documents("token");
    const token = tokens.get(name);
    if (!token) throw new InputError(`there is no token "${name}".${didYouMean(name, tokens.keys())}`);
    if (token.revokedAt) return;
    await transaction.put("token", name, { ...token, revokedAt: new Date().toISOString() });
    await transaction.audit({ actor: commandLine.actor, action: "revoke-token", target: name });
    await transaction.invalidate();
  });
}

/** A line for each token. */
export async function tokenList(store: Store): Promise<string> {
  const tokens = [...(await store.read.documents("token"))];
  const width = Math.max(...tokens.map(([name]) => name.length));
  const lines = tokens.map(
    ([name, { role, createdAt, revokedAt }]) =>
      `${name.padEnd(width)}  ${role.padEnd(5)}  created ${createdAt}${revokedAt ? `  revoked ${revokedAt}` : ""}`,
  );
  return lines.join("\n") || "There are no tokens.";
}
