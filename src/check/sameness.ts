import { sameSchema } from "../history/events.js";
import type { Contract } from "../model/contract.js";
import { align } from "../semantics/align.js";
import { compareMeaning } from "../semantics/compare.js";

/** The same structure, and nothing said about meaning by only one of the two, as a comment can. */
export async function saysTheSame(a: Contract, b: Contract): Promise<boolean> {
  const differs = async (older: Contract, newer: Contract): Promise<boolean> =>
    (await compareMeaning(older, newer, align(older.shape, newer.shape), { older: "", newer: "" })).length > 0;
  return (await sameSchema(a, b)) && !(await differs(a, b)) && !(await differs(b, a));
}
