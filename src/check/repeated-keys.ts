import type { Tree } from "../history/tree.js";
import { type RepeatedKey, repeatedKeys } from "../io/json-file.js";
import { type Finding, finding } from "../model/finding.js";
import { schemaRules } from "../semantics/rules.js";

/** Many events may share a file. */
const scanned = new WeakMap<Tree, Map<string, RepeatedKey[]>>();

/** Parsing drops a key's first value, so only the text of an event's files shows that it had two. */
export function repeatedKeyFindings(tree: Tree, event: string, files: readonly string[]): Finding[] {
  const known = scanned.get(tree) ?? new Map<string, RepeatedKey[]>();
  scanned.set(tree, known);
  return files
    .filter((file) => /\.(?:json|avsc)$/i.test(file))
    .flatMap((file) => {
      const repeated = known.get(file) ?? repeatedKeys(file, tree.read(file) ?? "");
      known.set(file, repeated);
      return repeated.map(({ key, location }, index) =>
        finding(schemaRules.repeatedKey, {
          event,
          location,
          change: `${file} ${key} ${index}`,
          message: `The key ${JSON.stringify(key)} is given twice in one object, and only this one counts.`,
        }),
      );
    });
}
