import { contractsPath, SETTINGS_FILE } from "../history/project.js";
import { historyRules } from "../history/rules.js";
import { readersOf } from "../model/consumer.js";
import type { Finding, Report } from "../model/finding.js";
import { withoutConsequences } from "./consequences.js";
import { strayConsumers } from "./consumers.js";
import type { Examination } from "./examine.js";
import type { Policy } from "./policy.js";
import { changedTerms, strayFolders, straySettings } from "./settings.js";
import { ledgerDiffers } from "./skipping.js";
import type { Survey } from "./survey.js";
import { reportable } from "./witness-limit.js";
import type { Workspace } from "./workspace.js";

/** Joins the findings of checked and skipped events into one report. `own` has each event's findings about the ledger. */
export function verdict(
  survey: Survey,
  examination: Examination,
  policy: Policy,
  own: (event: string) => { findings: readonly Finding[]; changing?: boolean },
): Report {
  const { workspace, events, skipped } = survey;
  const { base, project } = workspace;
  const all = new Set([...events.map(({ event }) => event), ...skipped.keys()]);
  const weigh = (found: Finding): Finding => policy.weigh(found);
  const untouched = untouchedEvents(workspace);
  const excuse = (found: Finding): Finding =>
    found.severity === "note"
      ? found
      : {
          ...found,
          severity: "note",
          message: `${found.message}\nIt is the same in ${base?.ref}, so it does not fail this run.`,
        };

  const findings = [
    ...survey.findings,
    ...changedTerms(workspace),
    ...strayFolders(project),
    ...straySettings(project.settings, all),
    ...strayConsumers(workspace, all),
  ].map(weigh);
  for (const { event, sameSchemaFiles } of events) {
    const { findings: found = [], fixtures = {}, sampled = false } = examination.events.get(event) ?? {};
    const { findings: more, changing } = own(event);
    const every = withoutConsequences([...more.map(weigh), ...found]);
    const files = [...Object.keys(fixtures), ...Object.keys(survey.memory.verified.get(event)?.fixtures ?? {})];
    findings.push(...(sameSchemaFiles && !sampled && !changing && untouched(event, files) ? every.map(excuse) : every));
  }
  for (const [event, { findings: found, fixtures }] of skipped)
    findings.push(...(untouched(event, Object.keys(fixtures)) ? found.map(excuse) : found));
  const fixturesSame = base?.changedIn(project.settings.fixtures).length === 0;
  const isOld = ({ location }: Finding): boolean =>
    fixturesSame && survey.memory.fixtures.includes(location?.file ?? "");
  // Else every open pull request would fail on the day that a waiver ends.
  const touched = new Set(events.flatMap(({ event, sameSchemaFiles }) => (sameSchemaFiles ? [] : event)));
  const isLapsedAlone = ({ rule, event = "" }: Finding): boolean =>
    rule === historyRules.waiverExpired.id && !touched.has(event) && untouched(event, []);
  findings.push(
    ...examination.others.map((found) => (isOld(found) ? excuse(found) : found)),
    ...policy.idleWaivers(() => true).map((found) => (isLapsedAlone(found) ? excuse(found) : found)),
  );
  return policy.report(findings.map(reportable), {
    events: events.filter(({ isDefined }) => isDefined).length + skipped.size,
    rows: examination.rows,
  });
}

/** Under `--against`: whether all that bears on an event, beside its schema, is as in the base. */
function untouchedEvents(workspace: Workspace): (event: string, fixtures: readonly string[]) => boolean {
  const { base, tree, project } = workspace;
  if (!base || base.differs(SETTINGS_FILE)) return () => false;
  const changedWaivers = base
    .changedIn(contractsPath(project.settings, "waivers"))
    .flatMap((file) => [base.read(file), tree.read(file)]);
  return (event, fixtures) =>
    !ledgerDiffers(workspace, event) &&
    ![...fixtures, ...readersOf(event, workspace.consumers).map(({ file }) => file)].some((file) =>
      base.differs(file),
    ) &&
    !changedWaivers.some((text) => text?.includes(JSON.stringify(event)));
}
