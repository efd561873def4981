import type { CatalogPage } from "../../catalog/index.js";
import { judge } from "./judge.js";
import { judgeLedger } from "./judge-ledger.js";
import type { PageRequest } from "./pages.js";
import { prepare, prepareTogether } from "./prepare.js";

/** All that reads a schema, and so may be slow. It runs in worker threads. */
export const tasks = {
  prepare,
  prepareTogether,
  judge,
  judgeLedger,
  page: async (request: PageRequest): Promise<CatalogPage | undefined> => (await import("./pages.js")).page(request),
};

export type Tasks = typeof tasks;

export interface TaskMessage {
  readonly task: keyof Tasks;
  readonly input: unknown;
}

export type WorkerMessage =
  | { readonly kind: "ready" }
  | { readonly kind: "spawned" | "exited"; readonly pid: number }
  | { readonly kind: "done"; readonly output: unknown }
  | { readonly kind: "refused" | "failed"; readonly message: string };
