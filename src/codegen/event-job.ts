import { crc32 } from "node:zlib";
import { readHistory } from "../history/events.js";
import type { Tree } from "../history/tree.js";
import type { Contract } from "../model/contract.js";
import { consumerView } from "./consumer-view.js";
import type { Plan } from "./event-inputs.js";
import { emitEventModule, type Needs, type Role } from "./event-module.js";
import type { EventName } from "./names.js";

/** What holds for every event of a run. It is plain data, so a thread can be given it. */
export interface Run extends Pick<Plan, "project" | "module" | "consumer" | "ids"> {
  /** Version files that are as `verified.json` has them. */
  readonly vouched: ReadonlySet<string>;
}

export interface Job {
  readonly event: string;
  readonly name: EventName;
  readonly role: Role | undefined;
  readonly ledgerFiles: readonly string[] | undefined;
  readonly working: Contract | undefined;
}

export interface Emitted {
  readonly source: Uint8Array;
  readonly types: Uint8Array;
  readonly released: boolean;
  readonly output: number;
  readonly needs: Needs;
}

/** One event's files; nothing for an event with neither a standing release nor a schema. */
export async function emitEvent(run: Run, tree: Tree, job: Job): Promise<Emitted | undefined> {
  const { project, consumer, module, ids, vouched } = run;
  const { event, name, role, ledgerFiles, working } = job;
  const history = await readHistory(tree, project.settings, event, { files: ledgerFiles, working, vouched });
  if (!history) return undefined;
  const view = consumer ? consumerView(consumer, history) : { history };
  const { source, types, needs } = await emitEventModule({ ...view, ...name, role, module, ids: ids.get(event) ?? {} });
  return { source, types, released: view.history.released, output: crc32(types, crc32(source)), needs };
}
