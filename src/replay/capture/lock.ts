import { join } from "node:path";
import { exclusively } from "../../io/lock.js";

/** Runs `work` while no other process changes the project's captured files, each of which is read and then replaced. */
export function aloneWithFixtures<T>(root: string, work: () => Promise<T>): Promise<T> {
  return exclusively(join(root, ".outbox-schema-capture.lock"), work);
}
