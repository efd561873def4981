import { groupBy } from "../../model/groups.js";
import { canonicalJson, isJsonObject } from "../../model/json.js";
import { fieldsAlong } from "../../model/shape.js";
import { isEpoch } from "../../model/units.js";
import { isCurrency } from "../../runtime/currencies.js";
import { holdsCurrency } from "../currency.js";
import type { Fault } from "../fault.js";
import type { EventJudge } from "../judge.js";
import { inWords } from "../names.js";

import { isMeasured } from "../quantities.js";
import { driftRules } from "../rules.js";
import type { Site } from "../site.js";
import { compileLeaves, type Values } from "../walk.js";

const CLOCK_NAME = /(^|_)(at|on|time|timestamp|ts|date|created|updated|expires|expiry)(_(s|ms|us|ns))?$/;
const MAX_SHOWN = 80;

interface Held {
  readonly site: Site;
  /** Sorted, since the order of a list or a map is not what a value means. */
  readonly values: string[];
  readonly places: { readonly record: Values; readonly text: string }[];
}

function isClock({ meaning, field, holder }: Site, value: unknown): boolean {
  if (holder?.shape.kind === "record" && holder.shape.name === "google.protobuf.Timestamp") return true;
  if (meaning.unit !== undefined) return isEpoch(meaning.unit);
  return CLOCK_NAME.test(inWords(field?.name ?? "")) && !(Math.abs(Number(value)) < 10_000);
}

/** Gives a function that compares a sample with the fixture of the same event id. */
export function compileScenarios(
  judge: EventJudge,
): (
  fixture: unknown,
  sample: unknown,
  redacted: readonly string[],
) => (Fault & { readonly values?: readonly string[] })[] {
  const { event, root, privacy, history } = judge;
  const leavesOf = compileLeaves(root);

  const comparable = (value: unknown): Map<string, Held> => {
    const found = new Map<string, Held>();
    for (const { site, value: held, record } of leavesOf(value)) {
      const isQuantity = isMeasured(site, privacy) && !isClock(site, held);
      const isCode = typeof held === "string" && holdsCurrency(site) && isCurrency(held);
      if (!isQuantity && !isCode && site.shape.kind !== "enum") continue;
      const entry: Held = found.get(site.path) ?? { site, values: [], places: [] };
      found.set(site.path, entry);
      const text = isQuantity ? plainNumber(held) : canonicalJson(held);
      entry.values.push(text);
      entry.places.push({ record, text });
    }
    for (const { values } of found.values()) values.sort();
    return found;
  };

  /** What a decoder fills in for a field that was not written. */
  const isUnset = ({ site: { shape, field }, values }: Held): boolean => {
    const zero = shape.kind === "enum" ? shape.values[0]?.value : 0;
    return values.every((value) => value === canonicalJson(field?.default ?? zero));
  };
  const isNew = ({ path }: Site): boolean =>
    history.versions.some(({ contract }) => fieldsAlong(contract.shape, path).length < path.split(".").length);

  return (fixture, sample, redacted) => {
    const [then, now] = [comparable(fixture), comparable(sample)];
    const changes = [...then].flatMap(([path, before]) => {
      const { site } = before;
      const after = now.get(path);
      if (redacted.includes(path) || before.values.join() === after?.values.join()) return [];
      if (isUnset(before) && isNew(site)) return [];
      if (site.field?.deprecated && (!after || isUnset(after))) return [];
      const shown = site.isNumber ? privacy.shows(site) : !privacy.isSecret(site) && !privacy.isPersonal(site);
      // An open enum's unknown value is free text.
      const list = ({ values }: Held): string =>
        values
          .join(", ")
          .replace(/\{.*\}/, "an unknown value")
          .slice(0, MAX_SHOWN);
      const message = shown
        ? `The fixture with this event id has ${list(before)}; the sample has ${after ? list(after) : "no value"}.`
        : "The sample's value differs from that of the fixture with the same event id.";
      return { rule: driftRules.valueChanged, event, path, change: "changed", message, values: after?.values };
    });
    if (changes.length > 0) return changes;
    const alike = [...then.keys()].filter(
      (path) => !redacted.includes(path) && then.get(path)?.values.join() === now.get(path)?.values.join(),
    );
    const message =
      "The sample has the same values as the fixture with this event id, but in other items or under other keys.";
    return tradedPlaces(alike, then, now).map((path) => ({
      rule: driftRules.valueChanged,
      event,
      path,
      change: "changed",
      message,
    }));
  };
}

/** Of paths that hold the same values on both sides: where those have moved between a list's items, or a map's keys. */
function tradedPlaces(paths: readonly string[], ...sides: ReadonlyMap<string, Held>[]): string[] {
  const differ = (describe: (side: ReadonlyMap<string, Held>) => string[]): boolean =>
    new Set(sides.map((side) => describe(side).sort().join())).size > 1;
  const byHolder = groupBy(
    paths.filter((path) => !/(\[\]|\{\})$/.test(path)),
    (path) => path.replace(/[^.]*$/, ""),
  );
  const inItems = [...byHolder.values()].filter((fields) =>
    differ((side) => {
      const items = groupBy(
        fields.flatMap((path) => side.get(path)?.places ?? []),
        ({ record }) => record,
      );
      return [...items.values()].map((item) => item.map(({ text }) => text).join("|"));
    }),
  );
  const underKeys = paths.filter((path) => {
    const entriesIn = (side: ReadonlyMap<string, Held>): [string, unknown][] => {
      const { site, places = [] } = side.get(path) ?? {};
      const maps = new Set(places.map(({ record }) => record[site?.field?.name ?? ""]));
      return [...maps].flatMap((map) => (isJsonObject(map) ? Object.entries(map) : []));
    };
    // Keys that differ may be generated ids.
    const hasSameKeys = (): boolean => !differ((side) => entriesIn(side).map(([key]) => key));
    return (
      path.endsWith("{}") &&
      hasSameKeys() &&
      differ((side) => entriesIn(side).map(([key, value]) => `${key} ${plainNumber(value)}`))
    );
  });
  return [...inItems.flatMap((fields) => fields.at(-1) ?? []), ...underKeys];
}

function plainNumber(value: unknown): string {
  return String(value)
    .replace(/(\.\d*?)0+$/, "$1")
    .replace(/\.$/, "");
}
