import { historyOf } from "../history/events.js";
import type { Ledger } from "../history/ledger.js";
import { historyRules } from "../history/rules.js";
import type { Tree } from "../history/tree.js";
import { isDerived, unwrittenUpcasters } from "../history/upcasters.js";
import type { FixtureRecord } from "../history/verified.js";
import type { EventHistory } from "../model/contract.js";
import { type Finding, finding } from "../model/finding.js";
import type { Row } from "../model/row.js";
import type { Stored } from "../replay/fixtures.js";
import { missingUnits } from "../semantics/lint.js";
import type { Baseline } from "./compare.js";
import { consumerFindings } from "./consumers.js";
import { hasSecrets, withEvidence } from "./evidence.js";
import { eventRemoved } from "./lifecycle.js";
import { lint } from "./lint.js";
import type { Policy } from "./policy.js";
import { baselinesOf, prove, proveDraftsBeforeBreaks } from "./prove.js";
import { repeatedKeyFindings } from "./repeated-keys.js";
import { unfilledReplacements } from "./replacements.js";
import { eventSettingFindings } from "./settings.js";
import { readStoredRows } from "./stored-rows.js";
import { type Survey, type SurveyedEvent, takeEvent } from "./survey.js";

/** An event with the ledger that it is held to: the one on disk for `check`, the one about to be written for `release`. */
export interface Subject {
  readonly surveyed: SurveyedEvent;
  readonly ledger: Ledger;
  /** Where that ledger's upcasters are. */
  readonly files: Pick<Tree, "read">;
  readonly published?: readonly Baseline[];
}

export interface Examined {
  /** Weighed. */
  readonly findings: readonly Finding[];
  readonly fixtures: Readonly<Record<string, FixtureRecord>>;
  readonly sampled: boolean;
}

export interface Examination {
  readonly events: ReadonlyMap<string, Examined>;
  /** Weighed findings about rows of no known event. */
  readonly others: readonly Finding[];
  readonly rows: number;
}

/**
 * The one pipeline: lint, compare with every version, replay the stored rows, and ask each consumer. In a large project
 * it holds one event at a time, so `subjectOf` should keep no contract.
 */
export async function examine(
  survey: Survey,
  subjectOf: (surveyed: SurveyedEvent) => Promise<Subject>,
  policy: Policy,
  samples: readonly string[] = [],
): Promise<Examination> {
  const open = async (event: string): Promise<Prepared> =>
    prepare(survey, await subjectOf(await takeEvent(survey, event)));
  const opened = new Map<string, Prepared>();
  const { fixtures, recordsOf, rows } = await readStoredRows(survey, samples, async (event) => {
    const prepared = await open(event);
    opened.set(event, prepared);
    return prepared.history;
  });

  const parts = new Map<string, { first: readonly Finding[]; replayed: Finding[]; last: readonly Finding[] }>();
  const weigh = (found: Finding): Finding => policy.weigh(found);
  for (const { event } of survey.events) {
    const ready = opened.get(event) ?? (await open(event));
    opened.delete(event);
    const stored = (ready.history && (await fixtures?.replay(ready.history))) ?? NOTHING_STORED;
    const unproven = [...rowCoverage(ready, recordsOf(event), stored), ...(await conversions(survey, ready, stored))];
    const last = [...unproven.map(weigh), ...(await compatibility(survey, ready, policy, stored))];
    parts.set(event, { first: ready.findings.map(weigh), replayed: [], last });
  }
  // Causes are pooled across events, so they are whole only now.
  const others: Finding[] = [];
  for (const found of fixtures?.findings() ?? []) (parts.get(found.event ?? "")?.replayed ?? others).push(weigh(found));

  const events = new Map<string, Examined>();
  for (const [event, { first, replayed, last }] of parts) {
    const sampled = fixtures?.sampled.has(event) ?? false;
    events.set(event, { findings: [...first, ...replayed, ...last], fixtures: recordsOf(event), sampled });
  }
  return { events, others, rows };
}

const NOTHING_STORED: Stored = { rows: [], valuesAt: () => [] };

interface Prepared {
  readonly subject: Subject;
  readonly findings: readonly Finding[];
  /** Absent where its rows cannot be replayed until one of the `findings` is fixed. */
  readonly history?: EventHistory;
}

async function prepare({ workspace }: Survey, subject: Subject): Promise<Prepared> {
  const { surveyed, ledger, files } = subject;
  const { event, contract, record, mergedSchema } = surveyed;
  const { settings } = workspace.project;
  const history = await historyOf(files, settings, ledger, contract);
  const findings = [...(contract ? await lint(contract) : []), ...(await eventSettingFindings(settings, ledger))];
  findings.push(...repeatedKeyFindings(workspace.tree, event, Object.keys(record?.files ?? {})));
  findings.push(...unwrittenUpcasters(event, history?.versions ?? [], files));
  const replayable = !findings.some(({ severity, rule }) => severity === "error" && BLOCKS_REPLAY.includes(rule));

  const last = ledger.releases.at(-1);
  if (contract) findings.push(...missingUnits(contract));
  else if (ledger.retired === undefined && !ledger.pulled && (last ?? mergedSchema)) {
    findings.push(
      eventRemoved(
        event,
        last ? `v${last.version}` : (workspace.base?.ref ?? ""),
        last && { file: last.file, line: 1 },
      ),
    );
  }
  return {
    subject,
    findings: [...findings, ...consumerFindings(workspace, ledger, contract)],
    history: replayable ? history : undefined,
  };
}

const BLOCKS_REPLAY = ["schema/invalid-invariant", historyRules.upcasterUnproven.id, historyRules.settingUnused.id];

function upcastersOf(history: EventHistory | undefined): { file: string; before: number }[] {
  return (history?.versions ?? []).flatMap(({ upcaster, rollback, version }) => [
    ...(upcaster ? [{ file: upcaster.file, before: version }] : []),
    ...(rollback ? [{ file: rollback.upcaster.file, before: 0 }] : []),
  ]);
}

/** What stays unproven for want of rows. */
function rowCoverage({ subject, history }: Prepared, fixtures: object, { rows }: Stored): Finding[] {
  const { event, contract } = subject.surveyed;
  // The producer's gate proved what was pulled from its ledger, and only the producer has the rows.
  const { pulled } = subject.ledger;
  const unproven = upcastersOf(pulled && !pulled.built ? undefined : history)
    .filter(
      ({ file, before }) =>
        before > 0 &&
        !isDerived(subject.files.read(file) ?? "") &&
        !rows.some(({ schemaVersion = 0 }) => schemaVersion < before),
    )
    .map(({ file, before }) =>
      finding(historyRules.upcasterUnproven, {
        event,
        change: file,
        message: `No fixture row is older than v${before}, so nothing proves this upcaster.`,
        location: { file, line: 1 },
      }),
    );
  if (!contract || Object.keys(fixtures).length > 0) return unproven;
  return [
    ...unproven,
    finding(historyRules.noFixtures, {
      event,
      message: "No fixture row has this type.",
      location: contract.locate?.(),
    }),
  ];
}

/** Holds the upcasters to the units of the released versions, whatever the working schema now says. */
async function conversions(
  { workspace }: Survey,
  { subject, history }: Prepared,
  { rows }: Stored,
): Promise<Finding[]> {
  const { ledger, files } = subject;
  if (rows.length === 0 || ledger.pulled || upcastersOf(history).length === 0) return [];
  const released = await historyOf(files, workspace.project.settings, ledger, undefined);
  return released ? (await import("../replay/upcast-units.js")).misconvertedUnits(released, rows) : [];
}

async function compatibility(
  { workspace }: Survey,
  { subject }: Prepared,
  policy: Policy,
  evidence: Stored,
): Promise<Finding[]> {
  const { surveyed, ledger, published } = subject;
  const { contract } = surveyed;
  if (!contract) return [];
  const contracts = [
    contract,
    surveyed.mergedSchema ?? contract,
    ...ledger.releases.map((release) => release.contract),
  ];
  const stored = (): NonNullable<Row["payload"]>[] =>
    contracts.some(hasSecrets) ? [] : evidence.rows.flatMap(({ payload }) => payload ?? []);
  const proofs = [
    ...(await prove(workspace, { surveyed, contract, ledger, published, stored })),
    ...(await proveDraftsBeforeBreaks(workspace, surveyed, ledger)),
  ];
  const breaks = proofs.flatMap((proof) => {
    const weighed = policy.weigh(withEvidence(proof, evidence));
    return proof.settled && !weighed.waived ? [] : weighed;
  });
  const unfilled = unfilledReplacements(contract, baselinesOf(workspace, subject), ledger.releases);
  return [...breaks, ...unfilled.flatMap((found) => policy.weigh(found))];
}
