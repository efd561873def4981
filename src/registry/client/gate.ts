import pMap from "p-map";
import { type CheckOptions, checkProject, NoBaselineError, type Published } from "../../check/check.js";
import { Policy } from "../../check/policy.js";
import { refusePulled } from "../../history/events.js";
import { type Ledger, ledgerFiles, nextVersion, readLedger, versionIn } from "../../history/ledger.js";
import { overriding } from "../../history/project.js";
import { registryRules as rules } from "../../history/registry-rules.js";
import { historyRules } from "../../history/rules.js";
import { loadEvents } from "../../history/schemas.js";
import { WorkingTree } from "../../history/tree.js";
import { readWaivers, waiverPath } from "../../history/waivers.js";
import type { Consumer } from "../../model/consumer.js";
import type { Contract } from "../../model/contract.js";
import { type Finding, finding, type Report } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import { remembered } from "../../model/remembered.js";
import { eventSettings, type Project } from "../../model/settings.js";
import { differing, ledgerTexts, type Texts } from "../ledger-texts.js";
import { baselinesOf, type Standing } from "./baselines.js";
import type { Registry } from "./connect.js";
import { joinConsumers } from "./consumers.js";
import { holdingOf } from "./holding.js";
import { type Ids, recordedIds } from "./ids.js";
import { Naming, type NamingOptions, splitSubject } from "./subjects.js";

export interface EventStanding extends Standing {
  /** The project's ledger files. */
  readonly texts: Texts;
}

/** A project beside a registry. */
export class Gate {
  readonly #standings = new Map<string, Promise<EventStanding>>();
  readonly #ids: Ids;
  readonly #allIds: ReadonlySet<number>;

  private constructor(
    readonly project: Project,
    readonly registry: Registry,
    readonly naming: Naming,
    /** The ledgers of the events that the project produces or once did. */
    readonly ledgers: readonly Ledger[],
    /** The consumers that the server knows. */
    readonly consumers: readonly Consumer[],
    readonly policy: Policy,
    private readonly textsOf: (event: string) => Texts,
    othersIds: readonly number[],
  ) {
    this.#ids = recordedIds(project, registry.url);
    this.#allIds = new Set([...[...this.#ids.values()].flatMap(Object.values), ...othersIds]);
  }

  static async open(opened: Project, registry: Registry, options: NamingOptions & CheckOptions): Promise<Gate> {
    const project = overriding(opened, { failOn: options.failOn });
    const { root, settings } = project;
    const tree = new WorkingTree(root);
    const all: Ledger[] = [];
    const files = ledgerFiles(tree, settings);
    // Each file is both parsed and sent.
    const once = { read: remembered((path: string) => tree.read(path)) };
    for (const [event, paths] of files) all.push(await readLedger(once, settings, event, paths));
    const ledgers = all.filter(({ pulled, releases }) => !pulled && releases.length > 0);
    // With no ledger, only the schemas tell which events there are, and so which of them share a topic.
    const working = ledgers.length > 0 ? [] : (await loadEvents(tree, settings, {})).keys();
    const live = ledgers.filter(({ retired }) => retired === undefined).map(({ event }) => event);
    const own = new Set([...live, ...working]);
    const hasTopics = options.topic !== undefined || Object.values(settings.events).some(({ topic }) => topic);
    const served = (hasTopics && (await registry.outbox?.events())) || [];
    const isOurs = new Set([...own, ...ledgers.map(({ event }) => event)]);
    const others = served.flatMap(({ event, registrations }) => (isOurs.has(event) ? [] : registrations));
    const naming = new Naming(settings, own, options, new Set(others.map(({ subject }) => splitSubject(subject).base)));
    const policy = await Policy.of(settings, readWaivers(tree, settings));
    const consumers = (await registry.outbox?.consumers()) ?? [];
    const textsOf = (event: string): Texts => ledgerTexts(once, files.get(event));
    return new Gate(
      project,
      registry,
      naming,
      ledgers,
      consumers,
      policy,
      textsOf,
      others.map(({ id }) => id),
    );
  }

  idsOf(event: string): Readonly<Record<string, number>> {
    return this.#ids.get(event) ?? {};
  }

  /** The whole check, with the registry's versions as baselines and the server's consumers counted. */
  async check(options: CheckOptions, { publishing = false } = {}): Promise<Report> {
    const standings = await pMap(this.ledgers, (ledger) => this.standing(ledger), this.registry.parallel);
    // A working schema may go by a name that no release has, so only `publish` knows every subject beforehand.
    const foreign = publishing ? new Set(standings.filter(holdsMore).map(({ ledger }) => ledger.event)) : undefined;
    const findings: Finding[] = [];
    const baselines: Published["baselines"] = async (contract, ledger) => {
      const standing = await this.standing(ledger, contract);
      const { oldestReader = 1 } = eventSettings(this.project.settings, ledger.event);
      const found = await baselinesOf(contract, standing, oldestReader);
      findings.push(
        ...found.findings,
        ...divergence(standing),
        ...(publishing ? [] : this.#absence(contract, standing)),
      );
      return found.baselines;
    };
    const published = { baselines, differing: foreign };
    const report = await checkProject(this.project, options, published, (declared) => this.readers(declared)).catch(
      (error) => {
        if (!(error instanceof NoBaselineError) || findings.length === 0) throw error;
        const reasons = findings.slice(0, 3).map(({ event, message }) => `\n  ${event}: ${message}`);
        throw new InputError(`there is nothing to compare with, here or in ${this.registry.url}.${reasons.join("")}`, {
          fix: rules.notCompared.fix,
        });
      },
    );
    return this.extended(report, findings);
  }

  #absence(contract: Contract, { served, holdings }: Standing): Finding[] {
    if (served || holdings.some(({ matches, strangers }) => matches.size + strangers.length > 0)) return [];
    const { event } = contract;
    const message = `The registry has no version of this event under ${[...this.naming.basesOf(event, [contract]).keys()].join(", ")}.`;
    return [finding(rules.notCompared, { event, message, location: contract.locate?.() })];
  }

  /** The `declared` consumers, and the server's as far as they read what this checkout has. */
  readers(declared: readonly Consumer[]): Consumer[] {
    const next = new Map(this.ledgers.map((ledger) => [ledger.event, nextVersion(ledger)]));
    const known = this.consumers.flatMap((consumer) => {
      const events = Object.entries(consumer.events).filter(([event, { version }]) => version < (next.get(event) ?? 0));
      return events.length === 0 ? [] : { ...consumer, events: Object.fromEntries(events) };
    });
    return joinConsumers(declared, known);
  }

  /** The report with more findings, which the project's severities and waivers apply to. */
  extended({ findings, summary }: Report, more: readonly Finding[]): Report {
    const weighed = more.map((found) => this.policy.weigh(found));
    const used = new Set(weighed.flatMap(({ waived, id }) => (waived ? waiverPath(this.project.settings, id) : [])));
    const isIdle = ({ rule, location }: Finding): boolean =>
      rule === historyRules.waiverUnused.id && used.has(location?.file ?? "");
    return this.policy.report([...findings.filter((found) => !isIdle(found)), ...weighed], summary);
  }

  standing(ledger: Ledger, working?: Contract): Promise<EventStanding> {
    refusePulled(ledger);
    const contracts = [...(working ? [working] : []), ...ledger.releases.map(({ contract }) => contract)];
    const bases = this.naming.basesOf(ledger.event, contracts);
    const key = JSON.stringify([ledger.event, ledger.releases.length, [...bases.keys()].sort()]);
    const standing = this.#standings.get(key) ?? this.#standing(ledger, contracts, bases);
    this.#standings.set(key, standing);
    return standing;
  }

  async #standing(ledger: Ledger, contracts: Contract[], bases: Map<string, boolean>): Promise<EventStanding> {
    const { registry, naming } = this;
    const { event } = ledger;
    const served = await registry.outbox?.event(event);
    for (const { base } of served?.registrations.map(({ subject }) => splitSubject(subject)) ?? [])
      if (!bases.has(base)) bases.set(base, false);
    const { families } = registry.reader;
    const sought = { ledger, contracts, naming, ids: this.idsOf(event), allIds: this.#allIds };
    const holdings = [];
    for (const [base, alone] of bases) {
      // A name of the user's own may end as a break's does.
      const subjects = (families.get(splitSubject(base).base) ?? []).filter((subject) => subject === base);
      for (const subject of new Set([...subjects, ...(families.get(base) ?? [])])) {
        const minReader = subject === base ? 1 : splitSubject(subject).minReader;
        holdings.push(await holdingOf(registry, { subject, minReader, alone }, sought));
      }
    }
    return { ledger, holdings, served, texts: this.textsOf(event) };
  }
}

function holdsMore(standing: EventStanding): boolean {
  const isForeign = standing.holdings.some(({ strangers, unclaimed }) => strangers.length + unclaimed.length > 0);
  return isForeign || divergence(standing).length > 0;
}

function divergence({ ledger: { event, folder }, served, texts }: EventStanding): Finding[] {
  return differing(texts, new Map(Object.entries(served?.files ?? {}))).flatMap((name) => {
    const file = `${folder}/${name}`;
    const message = `The registry has another v${versionIn(file)} of this event.`;
    const fix =
      versionIn(file) === 1
        ? `If that is another team's event, give yours another \`type\`, since a server has one of each. If not: ${rules.differs.fix}`
        : undefined;
    return versionIn(file)
      ? finding(rules.differs, { event, change: name, message, fix, location: { file, line: 1 } })
      : [];
  });
}
