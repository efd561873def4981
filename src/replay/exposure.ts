import { once } from "../model/once.js";
import type { Payload } from "../model/row.js";
import { fieldAt } from "../model/shape.js";
import { sameValue } from "../runtime/same.js";
import { Draft } from "./capture/draft.js";
import { todaysPolicy } from "./capture/policy.js";
import type { CaptureNote } from "./captured-file.js";
import type { Fault } from "./fault.js";
import { jsonOf } from "./json-payload.js";
import type { EventJudge } from "./judge.js";
import { sitesAt } from "./privacy.js";
import { replayRules } from "./rules.js";
import { Site } from "./site.js";
import { compileLeaves, type Leaf } from "./walk.js";

/** What a reader gives for a field that the row does not hold. */
function isDefault({ site: { shape, field }, value }: Leaf): boolean {
  if (shape.kind === "enum" && shape.values.some((known) => known.number === 0 && known.value === value)) return true;
  if (value instanceof Uint8Array ? value.length === 0 : !value) return true;
  return field?.default !== undefined && (sameValue(field.default, value) || `${field.default}` === `${value}`);
}

/**
 * A function that tells where the captured row that `judge` saw last has a sensitive value in the clear, since the
 * field was marked only after the row was captured.
 */
export function compileExposures(judge: EventJudge): (note: CaptureNote) => Fault[] {
  const { event, privacy, root, history, reader } = judge;
  const leavesOf = compileLeaves(root, (site) => privacy.isSecret(site));
  /** For a row that does not decode. */
  const secretsIn = (payload: Payload): string[] => {
    const draft = new Draft(todaysPolicy(judge, undefined, []), true);
    draft.value(root, jsonOf(payload));
    return [...draft.replaced].flatMap(([path, isSecret]) => (isSecret ? path : []));
  };
  const roots = once(() => history.versions.map(({ contract: { shape } }) => Site.root(shape, [shape])));
  const wasPlain = (path: string): boolean => roots().some((one) => sitesAt(one, path).some((site) => !site.sensitive));
  return ({ redacted }) => {
    const { row, value } = judge;
    if (!row?.payload) return [];
    const held =
      value === undefined
        ? secretsIn(row.payload)
        : leavesOf(value).flatMap((leaf) => (isDefault(leaf) ? [] : leaf.site.path));
    // The stored note of a row that does not decode need not list what was replaced.
    const isUnlisted = value === undefined && !redacted.some((path) => fieldAt(root.shape, path));
    const clear = [...new Set(held)].filter((path) => !redacted.includes(path) && (!isUnlisted || wasPlain(path)));
    if (clear.length === 0) return [];
    const written = reader.versionOf(row.payload, row) ?? 0;
    const since = history.versions.filter(({ version }) => version >= written);
    // The note has the paths of its day. A newer one may hold a renamed field's pseudonym, or an upcaster's constant.
    const mayHaveMoved =
      since.slice(1).some(({ upcaster }) => upcaster) || redacted.some((path) => !fieldAt(root.shape, path));
    const paths = clear.filter((path) => !mayHaveMoved || since.every(({ contract }) => fieldAt(contract.shape, path)));
    const message = isUnlisted
      ? "The row may have been captured before this was sensitive, and hold the real value."
      : "The row was captured before this was sensitive, and holds the real value.";
    return paths.map((path) => ({ rule: replayRules.sensitiveCaptured, event, path, change: "clear", message }));
  };
}
