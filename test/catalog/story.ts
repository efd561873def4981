import { release } from "../../src/check/release/release.js";
import { retire } from "../../src/check/retire.js";
import { openProject } from "../../src/history/project.js";
import { jsonLines, project } from "../support/cli.js";

export const MARKUP = `<img src=x onerror="document.title='ran'"></script>&amp;`;

const paid = (properties) => ({
  description: "A payment was taken. It is final.",
  type: "object",
  "x-outbox": { owner: "payments", key: "id" },
  properties: { id: { type: "string" }, currency: { type: "string" }, ...properties },
});
const counting = (type, unit, more) => ({ type, "x-outbox": { unit, ...more } });

/** A project with a break, a correction, a withdrawal, an unreleased change, a retired event, and markup in its texts. */
export async function storyProject() {
  const folder = project({
    "schemas/Old.json": { type: "object" },
    "fixtures/rows.jsonl": jsonLines([
      { eventType: "Paid", schemaVersion: 1, payload: { id: "1", currency: "EUR", amount: 1.5 } },
    ]),
  });
  const step = async (properties, options) => {
    folder.write({ "schemas/Paid.json": paid(properties) });
    const { findings } = await release({ cwd: folder.root, ...options });
    const errors = findings.filter(({ severity }) => severity === "error");
    if (errors.length > 0) throw new Error(JSON.stringify(errors));
  };
  const money = { currencyField: "currency" };
  const [wait, amount] = [counting("integer", "s"), counting("integer", "money.minor", money)];
  await step({ amount: counting("number", "money.major", money), wait: counting("integer", "ms") });
  await step({ amount, wait: counting("integer", "ms") }, { intent: "breaking", reason: "Floats lost cents" });
  await step({ amount, wait }, { intent: "correction", reason: "It always was seconds" });
  await step({ amount, wait, memo: { type: "string" } });
  await step({ amount, wait }, { intent: "revert", reason: "Memos held card numbers" });
  folder.remove("schemas/Old.json");
  await retire(openProject(folder.root), "Old", "Nothing writes it");
  const odd = { description: MARKUP, enum: [MARKUP], "x-outbox": { meaning: MARKUP } };
  return folder.write({
    "schemas/Paid.json": paid({
      amount,
      wait,
      lines: { type: "array", items: { properties: { weight_kg: { type: "number" } } } },
    }),
    "schemas/odd.json": {
      description: MARKUP,
      "x-outbox": { type: `../${MARKUP}`, owner: MARKUP },
      properties: { [MARKUP]: odd },
    },
    "contracts/consumers/ledger.json": { owner: "finance", events: { Paid: { version: 1, fields: ["amount"] } } },
    "contracts/consumers/a b.json": {
      owner: MARKUP,
      events: { Paid: { version: 3, fields: ["lines"] }, [MARKUP]: { version: 1 } },
    },
  });
}
