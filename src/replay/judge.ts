import { compileReader, type EventReader, type Invariant } from "../codegen/reader.js";
import { get, js, local } from "../emit/code.js";
import { eventAnnotations } from "../model/annotations.js";
import { currentVersion, type EventHistory } from "../model/contract.js";
import type { Rule } from "../model/finding.js";
import { isJsonObject } from "../model/json.js";
import { BoundedMap } from "../model/remembered.js";
import type { Payload, Row } from "../model/row.js";
import type { ObjectModel } from "../model/structure.js";
import type { RowInPlace } from "../rows/index.js";
import { plainName } from "../runtime/envelope-values.js";
import { type CodecErrorCode, DecodeError } from "../runtime/errors.js";
import { undeclaredProperties } from "../runtime/json-read.js";
import type { Skimmer } from "../runtime/json-skim.js";
import type { Written } from "../runtime/written.js";
import { currencyField } from "./currency.js";
import { causeKey, type Fault } from "./fault.js";
import { ForeignPayloads } from "./foreign-payloads.js";
import { jsonOf } from "./json-payload.js";
import { localTimeCheck, type QuantityCheck, quantityChecks } from "./plausible.js";
import { Privacy } from "./privacy.js";
import { replayRules } from "./rules.js";
import { Site } from "./site.js";
import { flatRowCheck, undeclaredFault, undeclaredPart } from "./undeclared.js";
import { unreadFields } from "./unread.js";
import { compileVisit, type Visit } from "./walk.js";

const NO_FAULTS: readonly Fault[] = [];
const NO_RECORD = {};
/** The undeclared properties of the row that is being judged. */
const skipped = new Set<string>();

const rulesByCode: Partial<Record<CodecErrorCode, Rule>> = {
  upcast: replayRules.upcastFailed,
  "unknown-version": replayRules.unknownVersion,
  "ambiguous-version": replayRules.ambiguousVersion,
};

function memberOf(held: unknown, name: string): unknown {
  if (!isJsonObject(held)) return undefined;
  return held[name] ?? Object.entries(held).find(([key]) => plainName(key) === plainName(name))?.[1];
}

/** Watches a numeric site on the same pass that checks it. */
export type Meter = (site: Site, judge: EventJudge) => QuantityCheck | undefined;

/** Says whether a row that decoded in place needs no more than to be counted. Its value is whole. */
export type Suffices = (row: RowInPlace, value: unknown, faults: readonly Fault[], judge: EventJudge) => boolean;

/** Says what is wrong with rows of one event: decoding, invariants and plausible values. */
export class EventJudge {
  readonly event: string;
  readonly privacy: Privacy;
  /** The row that was judged last, and its value as today's type; `undefined` if it did not decode. `skim` sets neither. */
  row: Row | undefined;
  value: unknown;
  /** That row's date, and a number that tells it from the rows before it. */
  date: string | undefined;
  judged = 0;
  #faults = NO_FAULTS;
  readonly #key: readonly string[] | undefined;
  readonly #inspect: Visit;
  readonly #reportsUndeclared: boolean;
  readonly #hasInvariants: boolean;
  #skimmedVersion: number | undefined = Number.NaN;
  #skimmer: Skimmer | undefined;
  #checkFlat: ReturnType<typeof flatRowCheck> | undefined;
  #scannerOf: ReturnType<EventReader["scanners"]> | undefined;
  readonly #foreign: ForeignPayloads;
  readonly #undeclared = new BoundedMap<string, Fault | undefined>();

  static async of(history: EventHistory, objects: ObjectModel, meter?: Meter): Promise<EventJudge> {
    const { contract } = currentVersion(history);
    const shapes = history.versions.map((version) => version.contract.shape);
    const root = Site.root(contract.shape, shapes);
    return new EventJudge(history, await compileReader(history), root, objects, meter);
  }

  private constructor(
    readonly history: EventHistory,
    readonly reader: EventReader,
    readonly root: Site,
    objects: ObjectModel,
    meter: Meter | undefined,
  ) {
    const { contract } = currentVersion(history);
    this.event = history.event;
    this.#key = eventAnnotations(contract).key?.split(".");
    this.privacy = new Privacy(
      contract,
      this.root,
      reader.invariants.map(({ paths }) => paths),
    );
    this.#inspect = compileVisit(this.root, (site) => this.#visitorFor(site, meter));
    this.#reportsUndeclared = objects === "declared";
    this.#foreign = new ForeignPayloads(history, reader);
    this.#hasInvariants = reader.invariants.length > 0;
  }

  /** Each cause at most once. */
  judge(row: Row, payload: Payload): readonly Fault[] {
    this.#begin(row.occurredAt?.slice(0, 10));
    this.row = row;
    this.value = undefined;
    if (row.flat) this.#checkFlat ??= flatRowCheck(this.history);
    const unrecognised = row.flat && this.#checkFlat?.(payload);
    try {
      if (unrecognised) this.#report(unrecognised);
      else this.value = this.#decode(row, payload);
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      this.#report(this.#decodeFault(error));
    }
    const foreign = this.#mayHaveSkipped() && this.#foreign.faultOf(this.value, row, payload);
    if (foreign) this.#report(foreign);
    return this.#check(this.value, row, payload);
  }

  /**
   * `judge`, for a row that was not built. It gives `undefined`, and meters nothing, unless the row decodes in place.
   * One judge is always given a `suffices`, or never.
   */
  skim(row: RowInPlace, suffices?: Suffices): readonly Fault[] | undefined {
    if (row.schemaVersion !== this.#skimmedVersion) {
      this.#skimmedVersion = row.schemaVersion;
      this.#scannerOf ??= this.reader.scanners(suffices ? new Set() : this.#unreadFields());
      this.#skimmer = this.#scannerOf(row.schemaVersion);
    }
    if (this.#skimmer === undefined) return undefined;
    this.#begin(row.date);
    const value = row.decode(this.#skimmer);
    if (this.#mayHaveSkipped() && this.#foreign.mayBe(value, row)) {
      // Only the whole payload tells.
      this.#check(undefined, row, undefined);
      return undefined;
    }
    const faults = this.#check(value, row, undefined);
    return value === undefined || suffices?.(row, value, faults, this) === false ? undefined : faults;
  }

  /** Makes a row that was skimmed the one that was judged last. */
  recall(row: Row): void {
    this.row = row;
    this.value = row.payload && this.#decode(row, row.payload);
  }

  #mayHaveSkipped(): boolean {
    return skipped.size > 0 || !this.#reportsUndeclared;
  }

  #unreadFields(): ReadonlySet<string> {
    return unreadFields(this.root, eventAnnotations(currentVersion(this.history).contract));
  }

  #decode(row: Row, payload: Payload): unknown {
    return payload.kind === "text" ? this.reader.readText(payload.text, row) : this.reader.read(payload, row);
  }

  #begin(date: string | undefined): void {
    this.#faults = NO_FAULTS;
    // Storing a young string in an old object costs more than comparing it.
    if (date !== this.date) this.date = date;
    this.judged++;
    undeclaredProperties.paths = this.#reportsUndeclared ? skipped : undefined;
  }

  #check(value: unknown, row: Written, payload: Payload | undefined): readonly Fault[] {
    undeclaredProperties.paths = undefined;
    if (skipped.size > 0) {
      // Which ones a decoder saw before it gave up depends on the order of the keys.
      if (value !== undefined) this.#reportUndeclared(skipped);
      skipped.clear();
    }
    if (value === undefined) return this.#faults;
    if (this.#hasInvariants) this.#checkInvariants(value, row, payload);
    if (value !== null) this.#inspect(value, NO_RECORD);
    return this.#faults;
  }

  #checkInvariants(value: unknown, row: Written, payload: Payload | undefined): void {
    const { reader } = this;
    for (let index = 0; index < reader.invariants.length; index++) {
      const { isMet, holds, expression, paths } = reader.invariants[index] as Invariant;
      if (isMet(value) || holds(value, payload ? reader.versionOf(payload, row) : (row.schemaVersion ?? undefined)))
        continue;
      const message = `The invariant \`${expression}\` does not hold.`;
      this.#report({ rule: replayRules.invariantBroken, path: paths[0], change: expression, message });
    }
  }

  /** The aggregate id of the row that was judged last: its column, else the event's key, else Kafka's. */
  get aggregateId(): string | undefined {
    // A row that does not decode may still have its key, under the name that JSON gives it.
    const { payload } = this.row ?? {};
    const key = this.#key?.reduce<unknown>(
      memberOf,
      this.value ?? (this.row?.aggregateId ? undefined : payload && jsonOf(payload)),
    );
    return this.row?.aggregateId ?? (key == null || typeof key === "object" ? this.row?.kafka?.key : String(key));
  }

  readonly #report = (found: Fault): void => {
    const { rule, path, change, message, severity, fix } = found;
    const fault =
      found.event === this.event ? found : { rule, event: this.event, path, change, message, severity, fix };
    if (this.#faults.length === 0) this.#faults = [fault];
    else if (!this.#faults.some((other) => causeKey(other) === causeKey(fault)))
      this.#faults = [...this.#faults, fault];
  };

  #decodeFault({ code, path, reason }: DecodeError): Fault {
    const rule = rulesByCode[code] ?? replayRules.undecodable;
    const subject = /^(is|must|may|has) /.test(reason) ? `the ${path === "" ? "payload" : "field"} ` : "";
    const sentence =
      rule === replayRules.undecodable ? `It does not decode as ${this.event}: ${subject}${reason}` : reason;
    // A waiver for one version must not cover another.
    const change = rule === replayRules.unknownVersion ? `v${this.row?.schemaVersion}` : code;
    const isUndeclared = reason === "is not a declared property" && !path.endsWith("{}");
    const shown = isUndeclared ? undeclaredPart(this.history, path).shownPath : path;
    return { rule, path: shown, change, message: `${sentence.replace(/^(?!v\d)./, (first) => first.toUpperCase())}.` };
  }

  #reportUndeclared(paths: Set<string>): void {
    for (const path of paths) {
      if (!this.#undeclared.has(path)) {
        const copy = structuredClone(path);
        this.#undeclared.set(copy, undeclaredFault(this.history, copy));
      }
      const fault = this.#undeclared.get(path);
      if (fault) this.#report(fault);
    }
  }

  #visitorFor(site: Site, meter: Meter | undefined): Visit | undefined {
    if (!site.isNumber) return localTimeCheck(site, this.#report);
    const checks = [...quantityChecks(site, this.privacy, this.#report), meter?.(site, this) ?? []].flat();
    return checks.length === 0 ? undefined : quantityVisit(site, checks);
  }
}

/** Written out as code for each site, which lets the engine see which function each call reaches. */
function quantityVisit(site: Site, checks: readonly QuantityCheck[]): Visit {
  const [name, currencyIn] = currencyField(site);
  const names = checks.map((_, index) => local("check", index));
  // The engine shares what it learns between functions with one text.
  const { text } = js`return (value, record) => {
${site.path};
const amount = typeof value === "number" ? value : Number(value);
const currency = currencyIn(${name !== undefined && get(js`record`, name)});
${names.map((check) => js`${check}(amount, currency, value, record);`)}
};`;
  return new Function("currencyIn", ...names.map((check) => check.text), text)(currencyIn, ...checks);
}
