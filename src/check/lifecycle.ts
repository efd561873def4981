import { type Finding, finding } from "../model/finding.js";
import type { SourceLocation } from "../model/location.js";
import { semanticsRules } from "../semantics/rules.js";

export function eventRemoved(event: string, label: string, location?: SourceLocation): Finding {
  return finding(semanticsRules.eventRemoved, {
    event,
    direction: "both",
    message: `${label} has this event, and no schema defines it now.`,
    location,
  });
}
