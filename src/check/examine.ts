import { historyOf } from "../history/events.js";
import type { Ledger } from "../history/ledger.js";
import { historyRules } from "../history/rules.js";
import type { Tree } from "../history/tree.js";
import { DERIVED, UNWRITTEN } from "../history/upcasters.js";
import type { FixtureRecord } from "../history/verified.js";
import type { EventHistory } from "../model/contract.js";
import { type Finding, finding } from "../model/finding.js";
import type { Row } from "../model/row.js";
import type { FixtureReplay } from "../replay/fixtures.js";
import { missingUnits } from "../semantics/lint.js";
import type { Baseline } from "./compare.js";
import { consumerFindings } from "./consumers.js";
import { hasSecrets, withEvidence } from "./evidence.js";
import { eventRemoved } from "./lifecycle.js";
import { lint } from "./lint.js";
import type { Policy } from "./policy.js";
import { prove, proveDraftsBeforeBreaks } from "./prove.js";
import { eventSettingFindings } from "./settings.js";
import type { Survey, SurveyedEvent } from "./survey.js";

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

/** The one pipeline: lint, compare with every version, replay the stored rows, and ask each consumer. */
export async function examine(
  survey: Survey,
  subjects: readonly Subject[],
  policy: Policy,
  samples: readonly string[] = [],
): Promise<Examination> {
  const { workspace, memory, skipped } = survey;
  const { project, tree } = workspace;
  const prepared = await Promise.all(subjects.map((subject) => prepare(survey, subject)));
  const histories = prepared.flatMap(({ history }) => history ?? []);

  const listed = new Set(
    subjects.flatMap(({ ledger }) => Object.keys(memory.verified.get(ledger.event)?.fixtures ?? {})),
  );
  const files = memory.fixtures.filter((file) => listed.has(file) || !memory.accounted.has(file));
  const otherEvents = [
    ...skipped.keys(),
    ...prepared.flatMap(({ history, subject }) => (history ? [] : subject.ledger.event)),
  ];
  const replayed =
    files.length + samples.length === 0
      ? undefined
      : await (await import("../replay/fixtures.js")).replayFixtures({
          project,
          histories,
          files,
          samples,
          otherEvents,
        });

  const fixturesOf = new Map<string, Record<string, FixtureRecord>>();
  for (const [file, counts] of replayed?.rowsByFile ?? []) {
    const total = [...counts.values()].reduce((sum, rows) => sum + rows, 0);
    for (const [event, rows] of counts)
      fixturesOf.set(
        event,
        Object.assign(fixturesOf.get(event) ?? {}, { [file]: [tree.hash(file) ?? "", rows, total] }),
      );
  }
  const replayFindings = new Map<string | undefined, Finding[]>(subjects.map(({ ledger }) => [ledger.event, []]));
  const others = (replayed?.findings ?? []).filter((found) => !replayFindings.get(found.event)?.push(found));

  const events = new Map<string, Examined>();
  for (const ready of prepared) {
    const { event } = ready.subject.ledger;
    const fixtures = fixturesOf.get(event) ?? {};
    const findings = [
      ...ready.findings,
      ...(replayFindings.get(event) ?? []),
      ...rowCoverage(ready, fixtures, replayed),
      ...(await conversions(survey, ready, replayed?.rowsOf(event) ?? [])),
    ].map((found) => policy.weigh(found));
    findings.push(...(await compatibility(survey, ready, policy, replayed)));
    events.set(event, { findings, fixtures, sampled: replayed?.sampled.has(event) ?? false });
  }
  const read = new Set(files);
  const unread = [...memory.accounted].reduce((sum, [file, rows]) => sum + (read.has(file) ? 0 : rows), 0);
  return { events, others: others.map((found) => policy.weigh(found)), rows: (replayed?.rows ?? 0) + unread };
}

interface Prepared {
  readonly subject: Subject;
  readonly findings: readonly Finding[];
  /** Absent where its rows cannot be replayed until one of the `findings` is fixed. */
  readonly history?: EventHistory;
}

async function prepare({ workspace }: Survey, subject: Subject): Promise<Prepared> {
  const { surveyed, ledger, files } = subject;
  const { event, contract, mergedSchema } = surveyed;
  const { settings } = workspace.project;
  const history = await historyOf(files, settings, ledger, contract);
  const findings = [...(contract ? await lint(contract) : []), ...(await eventSettingFindings(settings, ledger))];
  for (const { file, javascript } of upcastersOf(history)) {
    if (!javascript.includes(UNWRITTEN)) continue;
    const line = (files.read(file) ?? "").split(UNWRITTEN)[0]?.split("\n").length ?? 1;
    findings.push(
      finding(historyRules.upcasterUnproven, {
        event,
        change: `${file} unwritten`,
        message: "This upcaster is not filled in yet.",
        location: { file, line },
      }),
    );
  }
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

function upcastersOf(history: EventHistory | undefined): { file: string; javascript: string; before: number }[] {
  return (history?.versions ?? []).flatMap(({ upcaster, rollback, version }) => [
    ...(upcaster ? [{ ...upcaster, before: version }] : []),
    ...(rollback ? [{ ...rollback.upcaster, before: 0 }] : []),
  ]);
}

/** What stays unproven for want of rows. */
function rowCoverage({ subject, history }: Prepared, fixtures: object, replayed: FixtureReplay | undefined): Finding[] {
  const { event, contract } = subject.surveyed;
  const rows = replayed?.rowsOf(event) ?? [];
  // The producer's gate proved what was pulled from its ledger, and only the producer has the rows.
  const { pulled } = subject.ledger;
  const unproven = upcastersOf(pulled && !pulled.built ? undefined : history)
    .filter(
      ({ file, before }) =>
        before > 0 &&
        !subject.files.read(file)?.startsWith(DERIVED) &&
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
async function conversions({ workspace }: Survey, { subject, history }: Prepared, rows: Row[]): Promise<Finding[]> {
  const { ledger, files } = subject;
  if (rows.length === 0 || ledger.pulled || upcastersOf(history).length === 0) return [];
  const released = await historyOf(files, workspace.project.settings, ledger, undefined);
  return released ? (await import("../replay/upcast-units.js")).misconvertedUnits(released, rows) : [];
}

async function compatibility(
  { workspace }: Survey,
  { subject, history }: Prepared,
  policy: Policy,
  replayed: FixtureReplay | undefined,
): Promise<Finding[]> {
  const { surveyed, ledger, published } = subject;
  const { event, contract } = surveyed;
  if (!contract) return [];
  const rows: readonly Row[] = (history && replayed?.rowsOf(event)) ?? [];
  const contracts = [
    contract,
    surveyed.mergedSchema ?? contract,
    ...ledger.releases.map((release) => release.contract),
  ];
  const stored = (): NonNullable<Row["payload"]>[] =>
    contracts.some(hasSecrets) ? [] : rows.flatMap(({ payload }) => payload ?? []);
  const proofs = [
    ...(await prove(workspace, { surveyed, contract, ledger, published, stored })),
    ...(await proveDraftsBeforeBreaks(workspace, surveyed, ledger)),
  ];
  return proofs.flatMap((proof) => {
    const weighed = policy.weigh(
      withEvidence(proof, { rows, valuesAt: (path) => (history && replayed?.valuesAt(event, path)) ?? [] }),
    );
    return proof.settled && !weighed.waived ? [] : weighed;
  });
}
