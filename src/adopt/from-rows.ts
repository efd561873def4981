import { mkdirSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { check } from "../check/check.js";
import { applyPolicy } from "../check/policy.js";
import { release } from "../check/release/release.js";
import { waive } from "../check/waive.js";
import { openProject, SETTINGS_FILE } from "../history/project.js";
import { WorkingTree } from "../history/tree.js";
import { type Finding, isError, type Report } from "../model/finding.js";
import { InputError } from "../model/input-error.js";
import { isInside } from "../model/paths.js";
import type { Project } from "../model/settings.js";
import { counted } from "../model/words.js";
import { capture } from "../replay/capture/index.js";
import { replay } from "../replay/index.js";
import { loadKey } from "../replay/pseudonym-key.js";
import { driftRules } from "../replay/rules.js";
import type { HistoryOptions } from "../replay/setup.js";
import { displayPath } from "../rows/files/folder.js";
import { createFiles, type NewFile } from "./create.js";
import { Draft, newestVersion } from "./draft.js";
import { type EventSurvey, surveyRows } from "./infer/survey.js";
import { startProject } from "./journal.js";
import { chooseLayout, requireNoContracts, settingsFiles } from "./layout.js";
import type { Adoption } from "./outcome.js";
import { rereadable, withScratchFolder } from "./staging.js";

export interface FromRowsOptions extends Omit<HistoryOptions, "sources"> {
  /** The team that owns the events and answers for the waivers. */
  readonly owner?: string | undefined;
}

/** A fault in a greater share of all rows is a misread source, which no waiver should cover. */
const MAX_WAIVED_SHARE = 0.25;
const REASON = "These rows were in the outbox before it had schemas.";

/** The events that get a schema, and a remark for each that does not. */
function inferable(surveys: readonly EventSurvey[]): { events: EventSurvey[]; remarks: string[] } {
  const events = new Map<string, EventSurvey>();
  const remarks: string[] = [];
  for (const survey of surveys) {
    const { event, rows, payloads } = survey;
    const twin = events.get(event.toLowerCase());
    if (twin) remarks.push(`${event} has no schema: it differs from ${twin.event} only in letter case.`);
    else if (payloads.count <= rows / 2) remarks.push(`${event} has no schema: its payloads are not JSON objects.`);
    else events.set(event.toLowerCase(), survey);
  }
  if (events.size > 0) return { events: [...events.values()], remarks };
  throw new InputError("the payloads are not JSON objects, so no schema can be inferred.", {
    fix: "For Protobuf or Avro, run `outbox-schema init` beside the schemas, or `init --from` a registry's URL. If another column holds the payload, name it with --column payload=NAME.",
  });
}

/** Writes the draft, and replays the source against it until no suggestion is contradicted. */
async function tryOut(draft: Draft, reading: HistoryOptions): Promise<Report> {
  await draft.write();
  const report = await replay(reading);
  if (!draft.reconsider(report.findings)) return report;
  const again = await tryOut(draft, reading);
  // Text that has lost its unit is no longer measured, so only this replay saw the day.
  const unseen = report.findings.filter(
    ({ rule, id }) => rule === driftRules.scaleChanged.id && !again.findings.some((found) => found.id === id),
  );
  return {
    ...again,
    findings: [...again.findings, ...unseen.map((found): Finding => ({ ...found, severity: "warning" }))],
  };
}

/** Waives the bad rows, captures fixtures and releases. Gives the report that stops it, if one does. */
async function settle(
  draft: Draft,
  reading: HistoryOptions,
  replayed: Report,
  owner: string,
): Promise<Report | undefined> {
  const { project } = draft;
  const weighed = await applyPolicy(project, replayed);
  const bad = weighed.findings.filter((found) => isError(found) && found.rule !== driftRules.scaleChanged.id);
  const widespread = bad.filter(({ count = 0 }) => count > Math.max(1, replayed.summary.rows * MAX_WAIVED_SHARE));
  if (widespread.length > 0) return { ...replayed, ok: false, findings: widespread };
  await capture(reading);
  const first = await release({ cwd: project.root, failOn: "error" });
  // A table may have gained a bad row since the replay.
  const captured = first.findings.filter((found) => isError(found) && found.rule.startsWith("replay/"));
  for (const found of new Map([...captured, ...bad].map((one) => [one.id, one])).values()) {
    const fixtures = captured.find(({ id }) => id === found.id)?.count ?? 0;
    waive(project, found, { reason: REASON, owner, fixtures });
  }
  const report = await release({ cwd: project.root, failOn: "error" });
  return report.ok ? undefined : report;
}

function filesIn(folder: string): NewFile[] {
  const tree = new WorkingTree(folder);
  return tree.list("").flatMap((path): NewFile[] => (path === SETTINGS_FILE ? [] : [[path, tree.read(path) ?? ""]]));
}

function describe(draft: Draft, survey: EventSurvey): string {
  const newest = newestVersion(survey);
  const versions = newest === 1 ? "v1" : `v1 to v${newest}, which its rows name`;
  return `${draft.fileOf(survey.event)}: from ${counted(survey.rows, "row")}, released as ${versions}`;
}

function nextSteps({ settings: { schemas, fixtures, contracts } }: Project): string[] {
  return [
    `Review ${schemas[0]}/: each \`x-outbox\` is a suggestion. To fix one, edit it and run \`outbox-schema release --correct --reason …\`.`,
    `Then commit ${schemas[0]}/, ${fixtures}/ and ${contracts}/, and run \`outbox-schema check\` in CI.`,
  ];
}

/** Starts a project from the rows of an outbox. All is made in a scratch folder, and moved in once it passes the gate. */
export async function initFromRows(given: string, { owner, cwd, ...options }: FromRowsOptions): Promise<Adoption> {
  const opened = openProject(cwd);
  const { root } = opened;
  requireNoContracts(opened);
  // Made, or refused, for the real project rather than the scratch one.
  loadKey(root);
  return withScratchFolder(async (scratch) => {
    const source = await rereadable(given, root, scratch);
    const { events, remarks } = inferable(
      await surveyRows(source.startsWith(scratch) ? source : given, { ...options, cwd: root }),
    );
    // A dump among the fixtures is no fixture: it is not redacted, and must not be committed with them.
    const isAmongFixtures = isInside(opened.settings.fixtures, displayPath(source, root));
    const layout = await chooseLayout(opened, isAmongFixtures ? [] : events.map(({ event }) => event));
    const staged = join(scratch, "project");
    mkdirSync(staged);
    const settings = new WorkingTree(root).read(SETTINGS_FILE);
    createFiles(staged, settings === undefined ? settingsFiles(layout.chosen) : [[SETTINGS_FILE, settings]]);

    const draft = new Draft(openProject(staged), events, owner);
    const reading = { ...options, cwd: staged, sources: [source] };
    const shown = (file: string): string =>
      !isAbsolute(file) ? file : file.startsWith(scratch) ? given : displayPath(file, root);
    const relocate = ({ location, ...found }: Finding): Finding => ({
      ...found,
      location: location && { ...location, file: shown(location.file) },
    });
    const replayed = await tryOut(draft, reading);
    const failure = await settle(draft, reading, replayed, owner ?? "unassigned");
    if (failure) {
      const stop =
        "Nothing was written, since these findings are no rare accidents. If the source was misread, see --column, --event and --since.";
      return { report: { ...failure, findings: failure.findings.map(relocate) }, remarks: [...remarks, stop] };
    }

    const files = [...settingsFiles(layout.chosen), ...filesIn(staged)];
    const gate = await startProject(root, files, () => check({ cwd: root }));
    const history = await applyPolicy(layout, replayed);
    // The source's own counts and places, rather than those of the few rows that were captured.
    const ofSource = history.findings.filter(({ id }) => !gate.findings.some((one) => one.id === id && isError(one)));
    const ofFixtures = gate.findings.filter(({ id }) => !ofSource.some((found) => found.id === id));
    const findings = [...ofSource.map(relocate), ...ofFixtures];
    return {
      report: { ok: gate.ok && history.ok, findings, summary: replayed.summary },
      remarks: [...events.map((survey) => describe(draft, survey)), ...remarks, ...nextSteps(layout)],
    };
  });
}
