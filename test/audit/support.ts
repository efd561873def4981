import { runCli } from "../support/cli.js";

export const env = { OUTBOX_SCHEMA_KEY: "a key that only these tests use" };

export const event = (aggregateId, aggregateVersion, more = {}) => ({
  eventId: `e${Buffer.from(aggregateId).toString("hex")}-${aggregateVersion}`,
  eventType: "OrderPaid",
  aggregateId,
  aggregateVersion,
  payload: { card: "4111-secret", total: Number(aggregateVersion) },
  ...more,
});

/** `counts` gives each rule that was set off, less its prefix and the status notes, with how often. */
export async function audit(folder, ...args) {
  const { exit, stdout, stderr } = await runCli(["audit", ...args, "--format", "json"], { cwd: folder.root, env });
  if (exit === 2) throw new Error(stderr);
  const { findings, summary } = JSON.parse(stdout);
  const counts = {};
  for (const { rule, count = 1 } of findings) {
    const name = rule.replace("delivery/", "");
    if (name !== "status") counts[name] = (counts[name] ?? 0) + count;
  }
  return { exit, stdout, findings, summary, counts };
}
