import { check } from "../check/check.js";
import { openProject, SETTINGS_FILE } from "../history/project.js";
import type { Finding } from "../model/finding.js";
import { canonicalJson } from "../model/json.js";
import type { Settings } from "../model/settings.js";
import { counted } from "../model/words.js";
import type { NewFile } from "./create.js";
import { startProject } from "./journal.js";
import { chooseLayout, requireNoContracts, settingsFiles } from "./layout.js";
import type { Adoption } from "./outcome.js";

/** A registry's subjects, as a project's schemas and ledger. */
export interface Imported {
  readonly files: readonly NewFile[];
  readonly events: number;
  readonly findings: readonly Finding[];
  readonly eventSettings: Settings["events"];
}

export async function initFromRegistry(
  cwd: string,
  fetch: (settings: Settings) => Promise<Imported>,
): Promise<Adoption> {
  const project = openProject(cwd);
  requireNoContracts(project);
  const { root, settings, chosen } = await chooseLayout(project, []);
  const { files, events, findings, eventSettings } = await fetch(settings);
  const needed = Object.keys(eventSettings).length > 0 ? { events: eventSettings } : undefined;
  const all = [...settingsFiles(chosen && { ...chosen, ...needed }), ...files];
  const gate = await startProject(root, all, () => check({ cwd }));
  return {
    report: { ...gate, findings: [...findings, ...gate.findings] },
    remarks: [
      `Wrote ${counted(events, "event")} into ${settings.schemas[0]}/, and the registry's versions into ${settings.contracts}/.`,
      ...(needed && !chosen ? [`Add this to ${SETTINGS_FILE}: ${canonicalJson(needed)}`] : []),
      gate.ok
        ? "Add fixtures with `outbox-schema capture SOURCE`, commit it all, and run `outbox-schema check` in CI."
        : "The registry let through changes that this gate does not. Follow each error's fix, then run `outbox-schema check`.",
    ],
  };
}
