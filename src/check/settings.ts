import { type Ledger, nextVersion } from "../history/ledger.js";
import { SETTINGS_FILE } from "../history/project.js";
import { historyRules } from "../history/rules.js";
import { type Finding, finding } from "../model/finding.js";
import { eventSettings, type Settings } from "../model/settings.js";
import { didYouMean } from "../model/suggest.js";

function unmatched(event: string, message: string): Finding {
  return finding(historyRules.settingUnused, {
    event,
    message,
    change: message,
    location: { file: SETTINGS_FILE, line: 1 },
  });
}

export function straySettings(settings: Settings, events: ReadonlySet<string>): Finding[] {
  return Object.keys(settings.events)
    .filter((event) => !events.has(event))
    .map((event) => unmatched(event, `The settings name an event that does not exist.${didYouMean(event, events)}`));
}

export async function eventSettingFindings(settings: Settings, ledger: Ledger): Promise<Finding[]> {
  const { oldestReader = 1, assignVersions = [] } = eventSettings(settings, ledger.event);
  const next = nextVersion(ledger);
  const messages =
    oldestReader > Math.max(next - 1, 1) ? [`\`oldestReader\` is ${oldestReader}, which is not released.`] : [];
  for (const { when, version } of assignVersions) {
    const problem = (await import("../emit/cel.js")).assignmentProblem(when);
    if (problem) messages.push(`\`assignVersions\` has \`${when}\`: ${problem}`);
    if (version > next) messages.push(`\`assignVersions\` names v${version}, which is not released.`);
  }
  return messages.map((message) => unmatched(ledger.event, message));
}
