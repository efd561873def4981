import { canonicalJson, type Json } from "../../model/json.js";
import type { Payload, Row } from "../../model/row.js";
import { CodecError } from "../../runtime/errors.js";
import { isBuiltFrom, shownEventId } from "../event-ids.js";
import { causeKey } from "../fault.js";
import { jsonOf } from "../json-payload.js";
import type { EventJudge } from "../judge.js";
import type { Pseudonyms } from "../pseudonym.js";
import { compileLeaves, type Leaf } from "../walk.js";
import { type Build, Draft } from "./draft.js";
import { hasSensitiveFields, olderPolicy, todaysPolicy } from "./policy.js";
import { settle } from "./settle.js";
import { type VersionCodec, versionCodecs } from "./version-codecs.js";

export interface Redacted {
  readonly row: Row;
  /** The paths, in today's type, whose values are not the original's. */
  readonly redacted: string[];
}

/** A payload's content, and the way back to a payload. */
interface Form {
  readonly content: unknown;
  readonly isJson: boolean;
  toPayload(content: unknown): Payload;
}

function orCodecError<T>(work: () => T): T | CodecError {
  try {
    return work();
  } catch (error) {
    if (error instanceof CodecError) return error;
    throw error;
  }
}

function leafText({ site, value }: Leaf): string {
  return `${site.path} ${canonicalJson(value)}`;
}

/** Makes copies of one event's rows that hold pseudonyms, and that pass and fail as the originals do. */
export class Redactor {
  readonly #leavesOf: (value: unknown) => Leaf[];
  readonly #schemaText: string;

  static async of(judge: EventJudge, pseudonyms: Pseudonyms, kept: readonly string[]): Promise<Redactor> {
    return new Redactor(judge, await versionCodecs(judge), pseudonyms, kept);
  }

  private constructor(
    private readonly judge: EventJudge,
    private readonly codecs: readonly VersionCodec[],
    private readonly pseudonyms: Pseudonyms,
    private readonly kept: readonly string[],
  ) {
    this.#leavesOf = compileLeaves(judge.root);
    const sources = codecs.map(({ contract, upcaster }) => [contract.document, upcaster?.javascript]);
    this.#schemaText = canonicalJson([sources, judge.history.assignVersions]);
  }

  /** What today's reader and each version by itself make of a row. */
  verdict(row: Row): string {
    const { payload } = row;
    if (!payload) return "";
    const alone = this.codecs.map(({ decode }) => orCodecError(() => decode(payload)));
    const errors = alone.map((result) => (result instanceof CodecError ? [result.code, result.path] : []));
    const faults = this.judge.judge(row, payload).map(causeKey);
    return canonicalJson([faults.sort(), errors, this.judge.reader.versionOf(payload, row)]);
  }

  /** `undefined` if no faithful copy was found. */
  redact(row: Row, payload: Payload): Redacted | undefined {
    const { judge, codecs } = this;
    const today = todaysPolicy(judge, row.occurredAt, this.kept);
    judge.judge(row, payload);
    const isDecoded = judge.value !== undefined;
    const leaves = this.#leavesOf(judge.value);
    const isClear = ({ site, value }: Leaf): boolean => !today.isSecret(site) && today.keeps(site, value);
    const [clear, hidden] = [leaves.filter(isClear), leaves.filter((leaf) => !isClear(leaf))];

    const named = judge.reader.versionOf(payload, row);
    const reads = (codec: VersionCodec): boolean => !(orCodecError(() => codec.decode(payload)) instanceof CodecError);
    const writer = (codecs.find(({ version }) => version === named) ?? codecs.find(reads) ?? codecs[0]) as VersionCodec;
    const clearPaths = new Set(clear.map(({ site }) => site.path));
    const hiddenSites = hidden.map(({ site }) => site);
    const policy =
      writer === codecs[0] ? today : olderPolicy(today, clearPaths, hasSensitiveFields(judge, hiddenSites));

    let best: (Redacted & { flaws: number }) | undefined;
    for (const form of this.#forms(payload, writer)) {
      const draft = new Draft(policy, form.isJson);
      const copy = this.#copy(row, form, draft.value(writer.root, form.content), draft);
      if (!copy?.payload) continue;
      judge.judge(copy, copy.payload);
      const now = new Set(this.#leavesOf(judge.value).map(leafText));
      const survived = (leaf: Leaf): boolean => now.has(leafText(leaf));
      if (hidden.some((leaf) => this.#isTelling(leaf.value) && survived(leaf))) continue;
      const lost = clear.filter((leaf) => !survived(leaf));
      const paths = isDecoded ? [...hidden, ...lost].map(({ site }) => site.path) : draft.replaced.keys();
      const redacted = [...new Set([...paths, ...draft.undeclared])].sort();
      // Random bytes keep neither the sign nor the length of a decimal, as a decoded one's pseudonym does.
      const flaws = lost.length + Number(form.isJson && draft.slots.some(({ kind }) => kind === "bytes"));
      if (!best || flaws < best.flaws) best = { row: copy, redacted, flaws };
      if (flaws === 0) break;
    }
    return best;
  }

  /** The last check, made on the result: a longer hidden value that the schema does not spell must be gone. */
  #isTelling(value: unknown): boolean {
    const text = typeof value === "object" ? "" : String(value);
    return (
      text.replace(/[\0-/:-@[-`{-\x7f]/g, "").length > 5 && text !== "Infinity" && !this.#schemaText.includes(text)
    );
  }

  /** JSON is redacted as it stands, which keeps unknown fields and mistakes. Anything else is decoded and encoded. */
  *#forms(payload: Payload, writer: VersionCodec): Generator<Form> {
    const json = jsonOf(payload);
    if (json !== undefined)
      yield { content: json, isJson: true, toPayload: (value) => ({ kind: "value", value: value as Json }) };
    const content = orCodecError(() => writer.decode(payload));
    if (!(content instanceof CodecError))
      yield { content, isJson: false, toPayload: (value) => writer.encode(value, json === undefined) };
  }

  #copy(row: Row, { toPayload }: Form, build: Build, draft: Draft): Row | undefined {
    const optional = (text: string | undefined): (() => string | undefined) =>
      text === undefined ? () => text : draft.text(text);
    const aggregateId = optional(row.aggregateId);
    // Only a setting that assigns versions has any use for it.
    const aggregateType = optional(this.#schemaText.includes("aggregateType") ? row.aggregateType : undefined);
    // Of the payload, only what is redacted counts here.
    const shown = shownEventId({ ...row, payload: undefined });
    const revealing = draft.slots.some(
      ({ original }) => typeof original === "string" && isBuiltFrom(shown ?? "", original),
    );
    const eventId = shown === undefined || revealing ? optional(row.eventId) : () => shown;

    const { aggregateVersion, schemaVersion, minReader, writerLayout, occurredAt, origin } = row;
    const current = (): Row => ({
      eventId: eventId(),
      eventType: this.judge.event,
      aggregateId: aggregateId(),
      aggregateType: aggregateType(),
      ...{ aggregateVersion, schemaVersion, minReader, writerLayout, occurredAt, origin },
      payload: toPayload(build()),
    });
    const wanted = this.verdict(row);
    const passes = (): boolean => orCodecError(() => this.verdict(current())) === wanted;
    const search = { pseudonyms: this.pseudonyms, passes, schemaText: this.#schemaText };
    return passes() && settle(draft.slots, search) && passes() ? current() : undefined;
  }
}
