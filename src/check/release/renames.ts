import { fieldAt } from "../../model/shape.js";
import type { SurveyedEvent } from "../survey.js";
import type { Plan } from "./plan.js";

/** Whether the event had a field at `path`, and now has one with its new name in its place. */
export function isRenamed({ ledger, surveyed }: Plan, path: string, renames: ReadonlyMap<string, string>): boolean {
  const steps = path.split(".");
  const has = (at: readonly string[], { contract }: Pick<SurveyedEvent, "contract">): boolean =>
    contract !== undefined && fieldAt(contract.shape, at.join(".")) !== undefined;
  const pathTo = (index: number): string => steps.slice(0, index + 1).join(".");
  const parent = steps
    .slice(0, -1)
    .map((step, index) => renames.get(pathTo(index).replace(/(\[\]|\{\})+$/, "")) ?? step);
  return ledger.releases.some((older) => has(steps, older)) && has([...parent, renames.get(path) ?? ""], surveyed);
}
