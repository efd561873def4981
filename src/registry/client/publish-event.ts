import pMap from "p-map";
import { sameSchema } from "../../history/events.js";
import { latestRelease, nextVersion } from "../../history/ledger.js";
import { registryRules as rules } from "../../history/registry-rules.js";
import { type Finding, finding } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import { canonicalJson } from "../../model/json.js";
import { eventSettings } from "../../model/settings.js";
import { differing } from "../ledger-texts.js";
import { type CompatibilityAnswer, errorCodes } from "../protocol.js";
import type { Registration } from "../protocol-outbox.js";
import { PARALLEL } from "./confluent.js";
import { asEvent } from "./contents.js";
import type { EventStanding, Gate } from "./gate.js";
import { RegistryError } from "./http.js";
import type { Plan, Step } from "./plan.js";

export interface SendOptions {
  readonly dryRun?: boolean;
  /** The reason for going around an outbox-schema server's gate, where it refuses. */
  readonly override?: string;
}

const LARGE_LEDGER_CHARACTERS = 30_000;
const UNPARSED = "The registry cannot parse the schema. It may be too old for this format, draft or edition.";
const TOO_LARGE = "Shorten the schema or its docs, or raise the limit of the registry or of a proxy before it.";

type Refusal = Pick<CompatibilityAnswer, "messages" | "findings">;

/** Carries out one event's plan. `ids` and `findings` hold what was done so far, also after a failure. */
export class EventPublisher {
  readonly findings: Finding[];
  readonly ids: Record<string, number>;
  /** The newest id that this run was given. */
  newest: number | undefined;
  readonly #registrations: Registration[];

  constructor(
    private readonly gate: Gate,
    private readonly standing: EventStanding,
    private readonly plan: Plan,
    private readonly options: SendOptions,
  ) {
    this.findings = [...plan.obstacles];
    this.ids = { ...gate.idsOf(this.event) };
    this.#registrations = plan.present.map(({ release, subject, entry }) => ({
      version: release.version,
      subject,
      id: entry.id,
    }));
  }

  get event(): string {
    return this.standing.ledger.event;
  }

  get isLarge(): boolean {
    return [...this.standing.texts.values()].reduce((sum, text) => sum + text.length, 0) > LARGE_LEDGER_CHARACTERS;
  }

  async run(): Promise<void> {
    const { pending } = this.plan;
    const { dryRun } = this.options;
    await this.#dropStaleIds();
    for (const { version, id } of this.#registrations) this.ids[version] = id;
    this.#noteWithdrawn();
    this.#warnOfMove();
    // A ledger that the server would refuse must not leave its schemas behind. A lone version fares as its schema does.
    const isLone = !this.standing.served && this.standing.texts.size === 1;
    if ((dryRun || (pending.length > 0 && !isLone)) && !(await this.#sendLedger(true))) return;
    if (!dryRun) await this.#loadAhead();
    for (const step of pending) if (!(await (dryRun ? this.#predict(step) : this.#register(step)))) break;
    if (!dryRun) await this.#sendLedger(false);
  }

  /** A deleted version still resolves, and keeps its id. One of a registry that was rebuilt may now be another schema's. */
  async #dropStaleIds(): Promise<void> {
    const { client, reader } = this.gate.registry;
    for (const [number, id] of Object.entries(this.ids)) {
      const release = this.standing.ledger.releases.find(({ version }) => version === Number(number));
      if (!release || this.#registrations.some(({ version }) => version === release.version)) continue;
      const body = await client.schema(id);
      const contents = body && (await reader.contents({ ...body, id }));
      const members = !contents || contents instanceof InputError ? [] : contents.events;
      const same = members.map(async ({ contract }) =>
        sameSchema(release.contract, await asEvent(this.event, contract)),
      );
      if (!(await Promise.all(same)).includes(true)) delete this.ids[number];
    }
  }

  /** The subject follows from flags too, which a later run may lack. */
  #warnOfMove(): void {
    const { event, plan, ids } = this;
    const moved = plan.pending.find(({ release, subject }) => ids[release.version] && this.#isNew(subject));
    if (!moved) return;
    const { release, subject } = moved;
    const message = `v${release.version} was published with the id ${ids[release.version]}, and now goes to a new subject, ${subject}.`;
    const fix = `If that is not meant, give the same --topic and --strategy as then, or set events.${event}.topic.`;
    this.findings.push(finding(rules.published, { event, change: subject, message, fix, severity: "warning" }));
  }

  #isNew(subject: string): boolean {
    return !this.standing.holdings.some((holding) => holding.subject === subject);
  }

  #noteWithdrawn(): void {
    const last = this.plan.present.at(-1);
    if (last?.release.withdrawn === undefined || this.plan.pending.length > 0) return;
    const { release, entry } = last;
    const latest = latestRelease(this.standing.ledger);
    if (this.plan.present.find((step) => step.release === latest)?.subject !== entry.subject) return;
    this.#note(
      `v${release.version} is withdrawn, and stays in ${entry.subject} as version ${entry.version}, so that its messages still read.`,
      "If a producer writes the subject's latest version, soft-delete that one; its id will still resolve.",
    );
  }

  /** Versions are registered one by one, but our server compiles those that it is asked about at once in one go. */
  async #loadAhead(): Promise<void> {
    const { client, printer, outbox } = this.gate.registry;
    const steps = this.plan.pending.filter(
      ({ release, subject }) => release.format === "protobuf" && this.#isNew(subject),
    );
    if (!outbox || steps.length < 2 || !this.isLarge) return;
    const ask = async ({ release, subject }: Step): Promise<unknown> =>
      client.compatibility(subject, await printer.bodyToRegister(release.contract));
    await pMap(steps, ask, PARALLEL);
  }

  async #register({ release, subject }: Step): Promise<boolean> {
    const { client, printer } = this.gate.registry;
    const { version } = release;
    const body = await printer.bodyToRegister(release.contract);
    return this.#attempt(`v${version} in ${subject}`, subject, async (override) => {
      const id = await client.register(subject, body, { override });
      this.#registrations.push({ version, subject, id });
      this.ids[version] = id;
      this.newest = id;
      const fix = `A producer that uses one of Confluent's serializers must name ${subject} and this id from the deploy that writes v${version}, or its messages pass for the older version's.`;
      this.#note(
        `Registered v${version} in ${subject}, with the id ${id}${override ? ", by override" : ""}.`,
        release.kind === "breaking" ? fix : "",
      );
    });
  }

  async #predict({ release, subject }: Step): Promise<boolean> {
    const { client, printer, outbox } = this.gate.registry;
    const what = `v${release.version} in ${subject}`;
    // Later ones would be compared with what is there, and not with the versions that go before them.
    const isFirst = this.plan.pending.find((step) => step.subject === subject)?.release === release;
    const body = isFirst && !this.#isNew(subject) ? await printer.body(release.contract) : undefined;
    const answer = body && (await client.compatibility(subject, body));
    if (answer?.is_compatible === false && !(outbox && this.options.override))
      return this.#refused(what, subject, answer);
    this.#note(`Would register ${what}.`);
    return true;
  }

  async #sendLedger(dryRun: boolean): Promise<boolean> {
    const { outbox } = this.gate.registry;
    const { ledger, served, texts } = this.standing;
    // A checkout that is behind would put old settings back.
    if (!outbox || served?.versions.some(({ version }) => version >= nextVersion(ledger))) return true;
    const known = new Map(Object.entries(served?.files ?? {}));
    const changed = differing(texts, known);
    const files = [...texts].filter(([name]) => !known.has(name) || changed.includes(name));
    const { consumersComplete = false, assignVersions = [] } = eventSettings(this.gate.project.settings, this.event);
    const isKnown = ({ version, id }: Registration): boolean =>
      served?.registrations.some((other) => other.version === version && other.id === id) ?? false;
    const sameSettings =
      canonicalJson([consumersComplete, assignVersions]) ===
      canonicalJson([served?.consumersComplete, served?.assignVersions ?? []]);
    const revived = (served?.retired && ledger.retired === undefined) || undefined;
    if (files.length === 0 && sameSettings && !revived && this.#registrations.every(isKnown)) return true;
    const publication = {
      files: Object.fromEntries(files),
      registrations: this.#registrations,
      consumersComplete,
      assignVersions,
      revived,
    };
    return this.#attempt("the ledger", undefined, async (override) => {
      await outbox.putEvent(this.event, publication, { dryRun, override });
      const what = files.length > 0 ? files.map(([name]) => name).join(", ") : "the event's ids and settings";
      if (!dryRun || this.options.dryRun) this.#note(`${dryRun ? "Would publish" : "Published"} ${what}.`);
    });
  }

  /** False if the registry refuses. The override is sent only where it is needed, since each use is audited. */
  async #attempt(
    what: string,
    subject: string | undefined,
    send: (override?: string) => Promise<void>,
    override?: string,
  ): Promise<boolean> {
    try {
      await send(override);
      return true;
    } catch (error) {
      if (!(error instanceof RegistryError)) throw error;
      const { status, answer } = error;
      const incompatible = status === 409 || answer.findings !== undefined;
      if (incompatible && !override && this.options.override)
        return this.#attempt(what, subject, send, this.options.override);
      const isLarge = status === 413 || answer.error_code === errorCodes.tooLarge;
      if (!incompatible && !isLarge && answer.error_code !== errorCodes.invalidSchema) throw error;
      const refusal = { ...answer, messages: [answer.message ?? ""] };
      if (incompatible) return this.#refused(what, subject, refusal);
      return this.#refused(what, undefined, refusal, isLarge ? TOO_LARGE : UNPARSED);
    }
  }

  async #refused(
    what: string,
    subject: string | undefined,
    { messages = [], findings = [] }: Refusal,
    remedy?: string,
  ): Promise<false> {
    const { reader, outbox } = this.gate.registry;
    const level = subject && !outbox ? await reader.level(subject) : undefined;
    const said =
      findings.length > 0
        ? findings.map(({ rule, path, message }) => `${[rule, path].join(" ").trim()}: ${message}`)
        : messages;
    const withdrawn = this.plan.present.find(
      (step) => step.subject === subject && step.release.withdrawn !== undefined,
    );
    const fixes = [
      remedy,
      outbox &&
        withdrawn &&
        `The withdrawn v${withdrawn.release.version} still counts in ${subject}. An administrator can publish with --override REASON.`,
      outbox &&
        "The server knows nothing of this project's waivers, corrections and settings. An administrator can publish with --override REASON.",
      withdrawn &&
        `It may be the withdrawn v${withdrawn.release.version} that stands in the way: soft-delete version ${withdrawn.entry.version} of ${subject}. Otherwise: ${rules.refused.fix}`,
    ];
    const message = [`The registry refuses ${what}${level ? `, whose level is ${level}` : ""}:`, ...said].join("\n");
    const fix = fixes.find((text) => typeof text === "string");
    this.findings.push(finding(rules.refused, { event: this.event, change: what, message, fix }));
    return false;
  }

  #note(message: string, fix = ""): void {
    this.findings.push(finding(rules.published, { event: this.event, change: message, message, fix }));
  }
}
