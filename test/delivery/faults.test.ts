import { join } from "node:path";
import { expect, test } from "vitest";
import { bin } from "../support/cli.js";
import { describeKafka, useKafka } from "../support/kafka.js";
import { describePostgres, usePostgres } from "../support/postgres.js";
import { faultRun, LEASE_MS } from "./fault-run.js";
import { generatedIn, ledgerProject } from "./support.js";

const seed = Number(process.env.FAULT_SEED ?? 1);
const program = (name) => join(import.meta.dirname, "programs", name);
const NONE = { lost: 0, invented: 0, repeated: 0, outOfOrder: 0, wrongBalances: 0, crashes: 0 };

describePostgres("under kills, pauses, lost connections and late commits", () => {
  describeKafka("on the mock cluster", () => {
    const postgres = usePostgres();
    const kafka = useKafka();

    async function run(topic, programsFor) {
      const folder = ledgerProject();
      const database = await postgres.database();
      const events = await generatedIn(folder);
      const programs = programsFor([database.url, kafka.broker, topic]);
      const result = await faultRun({ seed, database, kafka, topic, events, cwd: folder.root, programs });
      const audit = await folder.report("audit", kafka.url(topic));
      if (process.env.FAULT_SEED)
        console.log(
          result,
          audit.findings.map(({ rule, count }) => `${rule} ${count}`),
        );
      return { ...result, audit };
    }

    test("every committed event is applied exactly once and in order", { timeout: 600_000 }, async () => {
      const { committed, faults, audit } = await run("ours", (addresses) => ({
        relay: [
          bin,
          "relay",
          addresses[0],
          kafka.url("ours"),
          `--lease=${LEASE_MS / 1000}s`,
          "--gap-wait=0s",
          "--poll=0.2s",
        ],
        consumer: [program("ledger-consumer.mjs"), ...addresses],
      }));
      expect(committed).toBeGreaterThan(200);
      expect(faults).toEqual(NONE);
      expect(audit.errors).toEqual([]);
    });

    test("a SKIP LOCKED poller and a plain consumer fail, and audit names the cause", {
      timeout: 600_000,
    }, async () => {
      const { faults, audit } = await run("naive", (addresses) => ({
        relay: [program("naive-poller.mjs"), ...addresses],
        consumer: [program("ledger-consumer.mjs"), ...addresses, "--naive"],
      }));
      expect(faults.outOfOrder).toBeGreaterThan(0);
      expect(audit.errors).toContain("delivery/out-of-order");
    });
  });
});
