import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { project } from "../support/cli.js";
import { blocksOf, runPage } from "../support/manual.js";

const page = "docs/avro.md";

test("the page's commands run as shown", { timeout: 60_000 }, async () => {
  expect(await runPage(page, project())).toBe(2);
});

test("a reader that was generated at v1 reads v2's row by its layout", { timeout: 60_000 }, async () => {
  const blocks = blocksOf(page);
  const files = blocks.filter(({ language }) => language === "json").map(({ title, body }) => [title, body]);
  const folder = project(Object.fromEntries(files));
  async function generate(out) {
    for (const args of [["release"], ["generate", "--module", "esm", "--out", out]])
      expect(await folder.run(...args)).toMatchObject({ exit: 0 });
    return import(pathToFileURL(join(folder.root, out, "index.js")).href);
  }
  const first = await generate("first");
  const schema = JSON.parse(folder.read("schemas/PaymentSettled.avsc"));
  schema.fields.reverse().unshift({ name: "notes", type: { type: "array", items: "string" }, default: [] });
  folder.write({ "schemas/PaymentSettled.avsc": schema });
  const second = await generate("second");

  const value = { payment_id: "p", total: { amount: 5n, currency: "EUR" }, settled_at: 1772366400000n };
  const old = first.PaymentSettled.toRow(value, { encoding: "binary" });
  const row = second.PaymentSettled.toRow({ ...value, notes: ["né"] }, { encoding: "binary" });
  expect(old.writerLayout).toBe(blocks.find(({ language }) => language === "text").body.trim());
  expect(first.decodeEvent(row).payload).toEqual(value);
  expect(second.decodeEvent(old).payload).toEqual({ ...value, notes: [] });
});
