import { fieldAt } from "../../model/shape.js";
import type { Plan } from "./plan.js";

/** Whether the event had a field at `path`, and now has one with its new name in its place. */
export function isRenamed({ ledger, surveyed }: Plan, path: string, renames: ReadonlyMap<string, string>): boolean {
  const steps = path.split(".");
  const name = renames.get(path) ?? "";
  const pathTo = (index: number): string => steps.slice(0, index + 1).join(".");
  const parent = steps
    .slice(0, -1)
    .map((step, index) => renames.get(pathTo(index).replace(/(\[\]|\{\})+$/, "")) ?? step);
  const successor = surveyed.contract && fieldAt(surveyed.contract.shape, [...parent, name].join("."));
  return successor?.name === name && ledger.releases.some(({ contract }) => fieldAt(contract.shape, path));
}
