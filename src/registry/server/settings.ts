import type { Mode } from "../../model/settings.js";
import { errorCodes, type Level, type RegistryMode } from "../protocol.js";
import type { AuditRecord } from "../protocol-outbox.js";
import type { Records, Settings } from "../store/records.js";
import type { Store } from "../store/store.js";
import { type Intent, requireRole } from "./caller.js";
import { RegistryError } from "./errors.js";

/** The name under which the settings of the registry as a whole are kept. */
export const GLOBAL = "";

export interface LevelAnswer {
  readonly compatibilityLevel: Level;
  readonly enforcedLevel: Level;
}

/** Rows of every version stay in an outbox, so each level is transitive. */
export function directionsOf(level: Level): Mode | undefined {
  return level === "NONE" ? undefined : (level.replace("_TRANSITIVE", "").toLowerCase() as Mode);
}

function transitive(level: Level): Level {
  return level.replace(/(WARD|FULL)$/, "$1_TRANSITIVE") as Level;
}

/** The weakest level that asks all that these two do. */
function both(a: Level, b: Level): Level {
  const asked = [...new Set([a, b].map(transitive))].filter((level) => level !== "NONE");
  return asked.length > 1 ? "FULL_TRANSITIVE" : (asked[0] ?? "NONE");
}

export function enforcedIn({ own, global }: Settings): Level {
  return own.level?.enforced ?? global.level?.enforced ?? "FULL_TRANSITIVE";
}

export async function levelOf(records: Records, subject: string, inherit: boolean): Promise<LevelAnswer> {
  const settings = await records.settings(subject);
  const { level } = settings.own;
  if (!level && !inherit && subject !== GLOBAL)
    throw new RegistryError(errorCodes.noSubjectLevel, `Subject '${subject}' has no compatibility level of its own.`);
  const enforcedLevel = enforcedIn(settings);
  return { compatibilityLevel: level?.declared ?? enforcedLevel, enforcedLevel };
}

function levelChange(
  { actor, override }: Intent,
  target: string,
  from: Level,
  to: Level,
): Omit<AuditRecord, "seq" | "at"> {
  return { actor, action: "set-level", target, reason: override, details: { from, to } };
}

/**
 * The kafkajs client sets BACKWARD on each new subject, and fails unless it is told so afterwards. So a subject's
 * level is remembered whoever sets it, but weakens the gate only with an administrator's override.
 */
export function setLevel(store: Store, intent: Intent, subject: string, level: Level): Promise<Level> {
  const deliberate = subject === GLOBAL || intent.override !== undefined;
  if (deliberate) requireRole(intent, "admin", "Changing the level that the gate enforces");
  return store.write(async (transaction) => {
    const settings = await transaction.settings(subject);
    const from = enforcedIn(settings);
    const to = deliberate ? transitive(level) : both(from, level);
    const kept = settings.own.level?.enforced;
    await transaction.put("level", subject, { declared: level, enforced: deliberate || to !== from ? to : kept });
    if (deliberate || to !== from) await transaction.audit(levelChange(intent, subject, from, to));
    return to;
  });
}

/** Gives the level as it was. */
export function resetLevel(store: Store, intent: Intent, subject: string): Promise<LevelAnswer> {
  return store.write(async (transaction) => {
    const before = await levelOf(transaction, subject, false);
    await transaction.remove("level", subject);
    const [from, to] = [before.enforcedLevel, enforcedIn(await transaction.settings(subject))];
    if (from === to) return before;
    requireRole(intent, "admin", "Changing the level that the gate enforces");
    await transaction.audit(levelChange(intent, subject, from, to));
    return before;
  });
}

export function modeIn({ own, global }: Settings): RegistryMode {
  return own.mode ?? global.mode ?? "READWRITE";
}

export async function modeOf(records: Records, subject: string, inherit = true): Promise<RegistryMode> {
  const settings = await records.settings(subject);
  if (!settings.own.mode && !inherit && subject !== GLOBAL)
    throw new RegistryError(errorCodes.noSubjectMode, `Subject '${subject}' has no mode of its own.`);
  return modeIn(settings);
}

export function requireWritable(mode: RegistryMode, subject: string): void {
  if (mode === "READONLY") throw new RegistryError(errorCodes.notPermitted, `Subject '${subject}' is read-only.`);
}

/** Without a `mode`, removes the subject's own. Gives the mode as it was. */
export function setMode(
  store: Store,
  intent: Intent,
  subject: string,
  mode: RegistryMode | undefined,
  force: boolean,
): Promise<RegistryMode> {
  requireRole(intent, "admin", "Changing a mode");
  return store.write(async (transaction) => {
    const from = await modeOf(transaction, subject, mode !== undefined);
    if (mode === "IMPORT" && from !== mode && !force) {
      const held = subject === GLOBAL ? await transaction.subjects() : await transaction.versions(subject);
      if (held.some(({ deleted }) => !deleted))
        throw new RegistryError(errorCodes.notPermitted, "Cannot import beside live versions without force=true.");
    }
    await (mode ? transaction.put("mode", subject, mode) : transaction.remove("mode", subject));
    const details = { from, to: await modeOf(transaction, subject) };
    await transaction.audit({
      actor: intent.actor,
      action: "set-mode",
      target: subject,
      reason: intent.override,
      details,
    });
    return from;
  });
}
