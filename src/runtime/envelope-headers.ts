import { isByteArray } from "./binary-values.js";
import { COLUMN_NAMES, ROLES, type Role } from "./envelope-layouts.js";
import { asText, isObject } from "./envelope-values.js";
import { textOf, unquote } from "./payload.js";

/** As `plainName` spells them. */
export const HEADER_NAMES = ROLES.filter((role) => role !== "payload" && role !== "published").map(
  (role): [Role, string[]] => {
    const cloudEvents: Partial<Record<Role, string[]>> = {
      eventType: ["cetype"],
      eventId: ["ceid"],
      aggregateId: ["cesubject", "cepartitionkey"],
      occurredAt: ["cetime"],
    };
    const [own, ...others] = COLUMN_NAMES[role];
    return [role, [own, `ce${own}`, ...(cloudEvents[role] ?? []), ...(role === "occurredAt" ? [] : others)]];
  },
);

/** kafkajs gives a message's headers as one object, and librdkafka's clients as a list of them. A repeated one's last value counts. */
export function headerEntries(headers: unknown): [string, unknown][] {
  if (Array.isArray(headers)) return headers.flatMap(headerEntries);
  const entries = isObject(headers) ? Object.entries(headers) : [];
  for (const entry of entries) if (Array.isArray(entry[1])) entry[1] = entry[1].at(-1);
  return entries;
}

export function headerText(stored: unknown): string | undefined {
  const text = isByteArray(stored) ? textOf(stored) : asText(stored);
  return (text?.startsWith('"') ? unquote(text) : undefined) ?? text;
}
