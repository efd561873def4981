import { expect, test } from "vitest";
import { replay } from "../../src/index.js";
import { jsonLines, project } from "../support/cli.js";
import { useOwnHome } from "./support.js";

useOwnHome();

test("the library reads `since` as the command does", async () => {
  const times = ["2020-01-01T00:00:00Z", "2020-03-01T10:00:00Z", new Date().toISOString()];
  const { root } = project({
    "schemas/Paid.json": { type: "object" },
    "dump.jsonl": jsonLines(times.map((occurredAt) => ({ eventType: "Paid", occurredAt, payload: {} }))),
  });
  const rowsSince = async (since) => (await replay({ cwd: root, sources: ["dump.jsonl"], since })).summary.rows;
  expect(await rowsSince("7d")).toBe(1);
  expect(await rowsSince("2020-03-01T10:00:00Z")).toBe(2);
  expect(await rowsSince("2020-03-01T12:00:00+02:00")).toBe(2);
  await expect(rowsSince("2020-02-31")).rejects.toThrow("there is no 2020-02-31");
  await expect(rowsSince("last week")).rejects.toThrow("--since");
});
