import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { memo, released } from "../check/released.js";
import { install, localEnv, project, repository } from "../support/cli.js";
import { major, paid } from "../support/events.js";
import { blocksOf } from "../support/manual.js";

const actionText = readFileSync(join(repository, "action.yml"), "utf8");
const [workflow, gitlab] = blocksOf("docs/ci.md")
  .filter(({ language }) => language === "yaml")
  .map(({ body }) => body);

/** A shallow clone of a pull request that changes a unit, as a CI system checks it out. */
async function pullRequest() {
  const origin = await released();
  origin.commit();
  const base = origin.git("rev-parse", "HEAD").trim();
  origin.git("switch", "-c", "change");
  origin.remove("contracts");
  origin.edit(paid({ amount: { type: "long", says: major } }));
  await origin.release();
  origin.commit();
  return { ...checkedOut(origin), base };
}

function checkedOut(origin) {
  const clone = project();
  clone.git("clone", "--depth=1", "--branch=change", `file://${origin.root}`, ".");
  install(clone);
  const shell = (script, env) =>
    spawnSync("bash", ["-eo", "pipefail", "-c", script], {
      cwd: clone.root,
      encoding: "utf8",
      env: { ...localEnv, CI: "true", ...env },
    });
  return { ...clone, shell };
}

test("the action fetches the base, and annotates what the ledger alone would hide", async () => {
  const { shell } = await pullRequest();
  const [{ run }] = parse(actionText).runs.steps;
  const { status, stdout } = shell(run, { GITHUB_ACTIONS: "true", AGAINST: "main", SAMPLES: "", FAIL_ON: "warning" });
  expect([status, stdout]).toEqual([1, expect.stringContaining("::error file=schemas/Paid.json")]);
  expect(shell(run, { AGAINST: "origin/main", SAMPLES: "", FAIL_ON: "" }).status).toBe(1);
  expect(shell(run, { AGAINST: "", SAMPLES: "", FAIL_ON: "" }).status).toBe(0);
});

test("the action does not blame a change for what the base released after it", async () => {
  const origin = await released();
  origin.commit();
  origin.git("branch", "change");
  origin.edit(paid({ memo }));
  await origin.release();
  for (let count = 0; count < 3; count++) origin.commit();
  const [{ run }] = parse(actionText).runs.steps;
  const { status, stdout, stderr } = checkedOut(origin).shell(run, { AGAINST: "main", SAMPLES: "", FAIL_ON: "" });
  expect(status, stdout + stderr).toBe(0);
});

test("the GitLab recipe does too", async () => {
  const { shell, base, read } = await pullRequest();
  const script = parse(gitlab).contracts.script.filter((line) => line !== "npm ci");
  expect(shell(script.join("\n"), { CI_MERGE_REQUEST_DIFF_BASE_SHA: base }).status).toBe(1);
  expect(read("contracts.xml")).toContain("semantics/unit-changed");
});

const hasActionlint = spawnSync("actionlint", ["-version"]).status === 0;

test.skipIf(!hasActionlint && !process.env.CI)(
  "actionlint passes the action, the manual's workflow and our own",
  () => {
    const folder = project({
      "node_modules/outbox-schema/action.yml": actionText,
      ".github/workflows/contracts.yml": workflow,
      ".github/workflows/ci.yml": readFileSync(join(repository, ".github/workflows/ci.yml"), "utf8"),
      // actionlint reads an action's inputs but not its steps, so they are also given as a workflow's.
      ".github/workflows/steps.yml": {
        on: {
          workflow_call: {
            inputs: Object.fromEntries(Object.keys(parse(actionText).inputs).map((name) => [name, { type: "string" }])),
          },
        },
        jobs: { steps: { "runs-on": "ubuntu-latest", steps: parse(actionText).runs.steps } },
      },
    });
    folder.git("init");
    const { status, stdout, error } = spawnSync("actionlint", { cwd: folder.root, encoding: "utf8" });
    expect([error, stdout, status]).toEqual([undefined, "", 0]);
  },
);
