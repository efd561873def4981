import type { InputError } from "../../model/input-error.js";
import { remembered } from "../../model/remembered.js";
import { grouped } from "../../model/words.js";
import { innerTypes, isNamed, type NamedType, type Type } from "./schema.js";

// Every type lists all that it reaches, which is quadratic where they form a chain or a web.
const MAX_CHAIN = 500;
const MAX_USES = 5_000_000;

/** The named types that a type reaches, itself included. */
export type Reach = (root: Type) => NamedType[];

function namedIn(type: Type): NamedType[] {
  return isNamed(type) ? [type] : innerTypes(type).flatMap(namedIn);
}

/** A `Reach` for the types of one project, which share `MAX_USES`. */
export function namedReach(): Reach {
  const usedBy = remembered((type: NamedType) => [...new Set(innerTypes(type).flatMap(namedIn))]);
  let uses = 0;
  return (root) => {
    const found = new Set(namedIn(root));
    const refusal = (what: string): InputError => root.source.error(root.path, `${what}, which is the limit.`);
    for (let level = [...found], length = 1; level.length > 0; length++) {
      if (length > MAX_CHAIN) throw refusal(`this starts a chain of over ${MAX_CHAIN} named types`);
      level = level.flatMap(usedBy).filter((type) => found.size < found.add(type).size);
    }
    uses += found.size;
    if (uses > MAX_USES)
      throw refusal(`the named types use each other over ${grouped(MAX_USES)} times, directly or not`);
    return [...found];
  };
}
