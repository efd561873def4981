import { digest } from "../../model/hash.js";
import { canonicalJson } from "../../model/json.js";
import type { Row } from "../../model/row.js";
import { currencyOf, holdsCurrency } from "../currency.js";
import { causeKey, type Fault } from "../fault.js";
import type { EventJudge } from "../judge.js";
import { remembered } from "../remembered.js";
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

/** Gives the features of the row that `judge` has just judged. None depends on a value that redaction hides. */
export function compileFeatures(judge: EventJudge): (row: Row, faults: readonly Fault[]) => Features {
  const { root, privacy, reader } = judge;
  let features: Features = new Map();
  let shape = 0;
  let lastRecord: Values | undefined;

  const lacking = remembered(
    (field: Site) => [`lacks ${field.path}`, `lacks ${field.path} though it is named`] as const,
  );
  const noteGaps = (site: Site, record: Values): void => {
    for (const [name, field] of site.fields)
      if (isAbsent(record[name])) features.set(lacking(field)[record[name] === undefined ? 0 : 1], 0);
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
        if (Number(value) === 0) features.set(zero, 0);
        features.set(most, Math.max(amount, features.get(most) ?? amount));
        features.set(least, Math.max(-amount, features.get(least) ?? -amount));
      };
    }
    const named = remembered((value: unknown) => `value ${path} ${value}`);
    if (shape.kind === "enum" || (shape.kind === "scalar" && shape.type === "boolean"))
      return (value) => features.set(named(typeof value === "object" ? "unknown" : value), 0);
    const isCurrency = holdsCurrency(site);
    return (value) => {
      if (value === "" || isCurrency) features.set(named(currencyOf(String(value)).code), 0);
    };
  };

  const walk = compileWalk(root, (site) => {
    const more = valueFeatures(site);
    const has = `has ${site.path} ${site.shape.kind === "scalar" ? site.shape.type : site.shape.kind}`;
    const hash = Number.parseInt(digest(has).slice(0, 7), 16);
    return (value, record) => {
      if (!features.has(has)) shape ^= hash;
      features.set(has, 0);
      if (record !== lastRecord && site.holder) noteGaps(site.holder, record);
      lastRecord = record;
      more?.(value, record);
    };
  });

  return (row, faults) => {
    [features, shape, lastRecord] = [new Map(), 0, undefined];
    for (const fault of faults) features.set(`fault ${causeKey(fault)}`, 0);
    if (judge.value === undefined || !row.payload) return features;
    features.set(
      `version ${reader.versionOf(row.payload, row)} ${row.writerLayout} ${row.payload.kind === "bytes"}`,
      0,
    );
    walk(judge.value);
    return features.set(`shape ${shape}`, 0);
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
