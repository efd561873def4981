import { childPath } from "../model/shape.js";
import type { JsonPlan } from "./json-plan.js";

/**
 * The path of each plan that has just one. A plan has none if it is shared or recursive, or if the scan may enter it
 * and then go back to try another branch.
 */
export function uniquePaths(root: JsonPlan): Map<JsonPlan, string | undefined> {
  const paths = new Map<JsonPlan, string | undefined>();
  const queue: (readonly [JsonPlan, string | undefined])[] = [[root, ""]];
  for (const [plan, reached] of queue) {
    if (paths.has(plan) && paths.get(plan) === undefined) continue;
    const path = paths.has(plan) ? undefined : reached;
    paths.set(plan, path);
    const below = (step: (parent: string) => string): string | undefined => (path === undefined ? path : step(path));
    if (plan.kind === "list") queue.push([plan.item, below((parent) => `${parent}[]`)]);
    if (plan.kind === "tuple")
      for (const item of [...plan.prefix, plan.item]) queue.push([item, below((parent) => `${parent}[]`)]);
    if (plan.kind === "record")
      for (const { plan: inner } of plan.rest?.() ?? []) queue.push([inner, below((parent) => `${parent}{}`)]);
    if (plan.kind === "map") queue.push([plan.value, below((parent) => `${parent}{}`)]);
    if (plan.kind === "record")
      for (const { name, plan: inner } of plan.members())
        queue.push([inner, below((parent) => childPath(parent, name))]);
    if (plan.kind === "choice") {
      const containers = plan.branches.filter(({ kind }) =>
        ["record", "map", "list", "tuple", "choice", "any"].includes(kind),
      );
      for (const branch of containers) queue.push([branch, containers.length === 1 ? path : undefined]);
    }
  }
  return paths;
}
