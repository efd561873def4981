import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { XMLParser, XMLValidator } from "fast-xml-parser";
import markdown from "markdown-it";
import { expect, test } from "vitest";
import { released } from "../check/released.js";
import { repository, runCli } from "../support/cli.js";
import { paid } from "../support/events.js";

const HOSTILE = '<img src=x>]]>&"\n```\n::error::x %0A @team [a](b) {0} \u0000';

/** One error, whose path and message hold text that each format gives a meaning to. */
async function failing() {
  const labelled = (meaning) => paid({ "a,b:c": { type: "string", optional: true, says: { meaning } } });
  const shop = await released({ event: labelled("plain") });
  return shop.edit(labelled(HOSTILE));
}

test("GitHub Actions gets one annotation, placed from the top of the checkout, and a summary", async () => {
  const shop = await failing();
  const env = {
    GITHUB_ACTIONS: "true",
    GITHUB_WORKSPACE: dirname(shop.root),
    GITHUB_STEP_SUMMARY: join(shop.root, "summary.md"),
  };
  const { exit, stdout } = await runCli(["check"], { cwd: shop.root, env });
  const errors = stdout.split("\n").filter((line) => /^\s*::error/.test(line));
  expect([exit, errors.length]).toEqual([1, 1]);
  expect(errors[0]).toMatch(
    /^::error file=outbox-schema-\w+\/schemas\/Paid.json,line=\d+,col=\d+,title=semantics\/meaning-changed Paid.a%2Cb%3Ac::v1 means.*%250A/,
  );
  expect(shop.read("summary.md")).toContain("Failed: 1 event, 2 rows; 1 error");
});

test("Markdown keeps a schema's text as text", async () => {
  const html = markdown({ html: true, linkify: true }).render(
    (await (await failing()).run("check", "--format", "markdown")).stdout,
  );
  expect(html).toContain("&lt;img src=x&gt;");
  expect(html.replace(/<pre>.*?<\/pre>/gs, "")).not.toMatch(/img|@team|href/);
});

test("SARIF is valid against its schema, and describes the rules that it uses", async () => {
  const log = JSON.parse((await (await failing()).run("check", "--format", "sarif")).stdout);
  const schema = JSON.parse(
    readFileSync(join(repository, "node_modules/@microsoft/sarif-multitool-ts/assets/sarif-2.1.0.schema.json"), "utf8"),
  );
  const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);
  expect([validate(log), validate.errors]).toEqual([true, null]);
  const [{ results, tool }] = log.runs;
  expect(results[0]).toMatchObject({ ruleId: "semantics/meaning-changed", level: "error" });
  expect(tool.driver.rules.map(({ id }) => id).sort()).toEqual(results.map(({ ruleId }) => ruleId).sort());
});

test("JUnit is well formed, and fails exactly when the run does", async () => {
  const suiteOf = async (shop, ...args) => {
    const { stdout } = await shop.run("check", "--format", "junit", ...args);
    expect([XMLValidator.validate(stdout), stdout.includes("\u0000")]).toEqual([true, false]);
    return new XMLParser({ ignoreAttributes: false, attributeNamePrefix: "" }).parse(stdout).testsuites.testsuite;
  };
  expect(await suiteOf(await failing())).toMatchObject({ failures: "1" });
  const shop = await released();
  expect(await suiteOf(shop)).toMatchObject({ tests: "1", failures: "0" });
  shop.remove("fixtures");
  expect([(await suiteOf(shop)).failures, (await suiteOf(shop, "--fail-on", "warning")).failures]).toEqual(["0", "1"]);
});
