import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { check } from "../../src/check/check.js";
import { project } from "../support/cli.js";
import { startRegistry } from "../support/registry.js";

const id = { name: "id", type: "string" };

test("a registry's subjects become schemas and a ledger that pass the gate", async () => {
  const { url, call } = await startRegistry();
  const register = async (subject, name, fields) => {
    const schema = JSON.stringify({ type: "record", name, fields });
    expect((await call("POST", `/subjects/${subject}/versions`, { schema })).status).toBe(200);
  };
  await register("payments-value", "Paid", [id]);
  await register("payments-value", "Paid", [id, { name: "memo", type: "string", default: "" }]);
  await register("orders-value", "Placed", [id]);

  const folder = project();
  expect((await folder.run("init", "--from", url, "--subject", "nothing-value")).exit).toBe(2);
  expect(readdirSync(folder.root)).toEqual([]);

  const report = await folder.report("init", "--from", url, "--subject", "payments-value");
  expect(report).toMatchObject({ exit: 0, summary: { events: 1 } });
  expect(readdirSync(`${folder.root}/contracts/events/Paid`)).toEqual(["v1.json", "v2.json"]);
  expect(JSON.parse(folder.read("outbox-schema.json")).events).toEqual({ Paid: { topic: "payments" } });
  expect((await check({ cwd: folder.root, frozen: true })).ok).toBe(true);
  expect((await folder.run("init", "--from", url)).stderr).toContain("overwrites nothing");
}, 60_000);
