import { digest } from "../../model/hash.js";
import { canonicalJson } from "../../model/json.js";
import { remembered } from "../../model/remembered.js";
import type { Row } from "../../model/row.js";
import { sideTable } from "../../model/side-table.js";
import { currencyOf, holdsCurrency } from "../currency.js";
import { causeKey, type Fault } from "../fault.js";
import type { EventJudge } from "../judge.js";
import type { Site } from "../site.js";
import { compileWalk, type Values, type Visit } from "../walk.js";

/** What a row is an example of, and how good an example: an extreme scores its value, and anything else 0. */
export type Features = Map<string, number>;

/** A pseudonym keeps a number's sign and length, so that is all that its extremes go by. */
function length(amount: number): number {
  return Math.abs(amount) < 1 ? 0 : Math.sign(amount) * (1 + Math.floor(Math.log10(Math.abs(amount))));
}

function isAbsent(value: unknown): boolean {
  return value == null || (Array.isArray(value) && value.length === 0);
}

/** Is told of each feature of a row, and of some more than once. */
export type Note = (feature: string, score: number) => void;

/** How a row was written. */
export interface Writing {
  readonly version: number | undefined;
  readonly layout: string | undefined;
  readonly isBinary: boolean;
}

export function writingOf({ reader, value }: EventJudge, row: Row): Writing {
  const { payload, writerLayout: layout } = row;
  const version = payload && value !== undefined ? reader.versionOf(payload, row) : undefined;
  return { version, layout, isBinary: payload?.kind === "bytes" };
}

/** The features of the row that `judge` has just judged. */
export function featuresOf(judge: EventJudge, row: Row, faults: readonly Fault[]): Features {
  const features: Features = new Map();
  notesFor(judge)(judge.value, faults, writingOf(judge, row), (feature, score) => {
    features.set(feature, Math.max(score, features.get(feature) ?? score));
  });
  return features;
}

/** Tells `note` the features of a decoded value. None depends on a value that redaction hides. */
export type NoteAll = (value: unknown, faults: readonly Fault[], writing: Writing, note: Note) => void;

const compiled = sideTable<EventJudge, NoteAll>();

export function notesFor(judge: EventJudge): NoteAll {
  const noteAll = compiled.get(judge) ?? compileNotes(judge);
  compiled.set(judge, noteAll);
  return noteAll;
}

function compileNotes({ root, privacy }: EventJudge): NoteAll {
  let note: Note;
  let rows = 0;
  let shape = 0;
  let lastRecord: Values | undefined;

  const gapsOf = remembered((site: Site) =>
    [...site.fields].map(([name, { path }]) => ({
      name,
      unset: `lacks ${path}`,
      empty: `lacks ${path} though it is named`,
    })),
  );
  const noteGaps = (site: Site, record: Values): void => {
    for (const { name, unset, empty } of gapsOf(site)) {
      const held = record[name];
      if (isAbsent(held)) note(held === undefined ? unset : empty, 0);
    }
  };

  const valueFeatures = (site: Site): Visit | undefined => {
    const { path, shape } = site;
    if (privacy.isSecret(site)) return undefined;
    if (site.isNumber) {
      const score = privacy.shows(site) ? Number : (value: unknown) => length(Number(value));
      const [most, least, zero] = [`extreme most ${path}`, `extreme least ${path}`, `value ${path} 0`];
      return (value) => {
        const amount = score(value);
        if (Number.isNaN(amount)) return;
        if (Number(value) === 0) note(zero, 0);
        note(most, amount);
        note(least, -amount);
      };
    }
    const named = remembered((value: unknown) => `value ${path} ${value}`);
    if (shape.kind === "enum" || (shape.kind === "scalar" && shape.type === "boolean"))
      return privacy.isPersonal(site)
        ? undefined
        : (value) => note(named(typeof value === "object" ? "unknown" : value), 0);
    const isCurrency = holdsCurrency(site);
    return (value) => {
      if (value === "" || isCurrency) note(named(currencyOf(String(value)).code), 0);
    };
  };

  const lastRowWith = remembered((_feature: string) => ({ row: 0 }));
  const walk = compileWalk(root, (site) => {
    const more = valueFeatures(site);
    const has = `has ${site.path} ${site.shape.kind === "scalar" ? site.shape.type : site.shape.kind}`;
    const hash = Number.parseInt(digest(has).slice(0, 7), 16);
    const last = lastRowWith(has);
    return (value, record) => {
      if (last.row !== rows) {
        last.row = rows;
        shape ^= hash;
        note(has, 0);
      }
      if (record !== lastRecord && site.holder) noteGaps(site.holder, record);
      lastRecord = record;
      more?.(value, record);
    };
  });

  // Rows are mostly like the one before, and a name that is made anew has to be hashed anew.
  const versionName = likeLast(
    (version?: number, layout?: string, isBinary?: boolean) => `version ${version} ${layout} ${isBinary}`,
  );
  const shapeName = likeLast((hash?: number) => `shape ${hash}`);
  return (value, faults, { version, layout, isBinary }, given) => {
    if (note !== given) note = given;
    rows++;
    shape = 0;
    lastRecord = undefined;
    for (const fault of faults) note(`fault ${causeKey(fault)}`, 0);
    if (value === undefined) return;
    note(versionName(version, layout, isBinary), 0);
    walk(value);
    note(shapeName(shape), 0);
  };
}

function likeLast<A, B, C>(name: (a?: A, b?: B, c?: C) => string): typeof name {
  let last: { a?: A; b?: B; c?: C; text: string } | undefined;
  return (a, b, c) => {
    if (!last || last.a !== a || last.b !== b || last.c !== c) last = { a, b, c, text: name(a, b, c) };
    return last.text;
  };
}

/** The same for one event, whichever table, topic or dump it is read from. */
export function rowIdentity(
  { eventId, aggregateId, aggregateVersion, occurredAt, payload }: Row,
  value: unknown,
): string {
  const content = value ?? (payload?.kind === "bytes" ? Buffer.from(payload.bytes).toString("hex") : payload);
  return canonicalJson([eventId ?? [aggregateId, aggregateVersion, occurredAt], content]);
}
