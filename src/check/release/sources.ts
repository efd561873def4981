import type { Field, RecordShape } from "../../model/shape.js";
import { successorsIn } from "../../semantics/align.js";

/** By the newer record's field. */
interface Sources {
  /** The older field whose value it takes. */
  readonly sources: ReadonlyMap<Field, Field>;
  /** Where numbers and names disagree on that, as after renumbering: one that it may take. */
  readonly rivals: ReadonlyMap<Field, Field>;
}

/** Where each field of `is` finds its value in `was`. `renamed` gives older fields their new names, and settles any doubt. */
export function sourcesIn(was: RecordShape, is: RecordShape, renamed: ReadonlyMap<Field | undefined, string>): Sources {
  const named = new Map(is.fields.map((field) => [field.name, field]));
  const told = new Map<Field, Field>();
  const sources = new Map<Field, Field>();
  const rivals = new Map<Field, Field>();
  const successorOf = successorsIn(is);
  for (const field of was.fields) {
    const given = named.get(renamed.get(field) ?? "");
    const [successor, namesake] = [successorOf(field), named.get(field.name)];
    if (given) told.set(given, field);
    else if (successor && namesake && successor !== namesake) {
      rivals.set(namesake, field);
      if (!rivals.has(successor)) rivals.set(successor, field);
    } else if (successor && sources.has(successor)) rivals.set(successor, field);
    else if (successor) sources.set(successor, field);
  }
  for (const field of rivals.keys()) sources.delete(field);
  return { sources: new Map([...sources, ...told]), rivals };
}
