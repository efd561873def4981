import { fieldAt } from "../model/shape.js";
import { sameValue } from "../runtime/same.js";
import type { CaptureNote } from "./captured-file.js";
import type { Fault } from "./fault.js";
import type { EventJudge } from "./judge.js";
import { replayRules } from "./rules.js";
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
  return ({ redacted }) => {
    const { row, value } = judge;
    const clear = leavesOf(value).filter((leaf) => !redacted.includes(leaf.site.path) && !isDefault(leaf));
    if (clear.length === 0 || !row?.payload) return [];
    const written = reader.versionOf(row.payload, row) ?? 0;
    const since = history.versions.filter(({ version }) => version >= written);
    // The note has the paths of its day. A newer one may hold a renamed field's pseudonym, or an upcaster's constant.
    const mayHaveMoved =
      since.slice(1).some(({ upcaster }) => upcaster) || redacted.some((path) => !fieldAt(root.shape, path));
    const paths = [...new Set(clear.map(({ site }) => site.path))].filter(
      (path) => !mayHaveMoved || since.every(({ contract }) => fieldAt(contract.shape, path)),
    );
    const message = "The row was captured before this was sensitive, and holds the real value.";
    return paths.map((path) => ({ rule: replayRules.sensitiveCaptured, event, path, change: "clear", message }));
  };
}
