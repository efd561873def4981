import { expect } from "vitest";
import { project } from "../support/cli.js";
import { paid, paidRows, schemaFile } from "../support/events.js";

/** A project whose event has a first release. `edit` writes another schema for it. */
export async function released({ format = "json-schema", event = paid(), files = {} } = {}) {
  const folder = project({ ...schemaFile(format, event), "fixtures/rows.jsonl": paidRows(), ...files });
  const shop = {
    ...folder,
    edit: (next) => folder.write(schemaFile(format, next)),
    version: (number, name = "Paid") => JSON.parse(folder.read(`contracts/events/${name}/v${number}.json`)),
    async release(...args) {
      const report = await folder.report("release", ...args);
      expect(report.errors).toEqual([]);
      return report;
    },
    errors: async (...args) => (await folder.report("check", ...args)).errors,
  };
  await shop.release();
  return shop;
}

export const memo = { type: "string", optional: true };
export const rulesOf = (report, severity) => report.findings.filter((f) => f.severity === severity).map((f) => f.rule);
