import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { install, project, repository, runCli } from "../support/cli.js";
import { blocksOf, runPage } from "../support/manual.js";

const read = (path) => readFileSync(join(repository, path), "utf8");

test.each(["annotations", "check", "evolving", "breaking-change", "consumers", "waivers", "ci", "library"])(
  "docs/%s.md works as written",
  async (page) => {
    expect(await runPage(`docs/${page}.md`, install(project()))).toBeGreaterThan(0);
  },
);

test("the README works as written, on the example", async () => {
  const folder = project();
  for (const part of ["schemas", "fixtures", "contracts"])
    cpSync(join(repository, part), join(folder.root, part), { recursive: true });
  expect(await runPage("README.md", folder)).toBeGreaterThan(0);
});

test("the example passes with no finding, skipping or not, and its records are up to date", async () => {
  const folder = project();
  for (const part of ["schemas", "fixtures", "contracts"])
    cpSync(join(repository, part), join(folder.root, part), { recursive: true });
  folder.commit();
  for (const args of [["check", "--frozen"], ["check", "--frozen", "--full"], ["release"]]) {
    expect(await folder.report(...args)).toMatchObject({ exit: 0, findings: [], summary: { events: 4 } });
  }
  expect(folder.git("status", "--porcelain")).toBe("");
});

test("docs/rules.md is what the rules declare, and every rule in the source is in it", async () => {
  const page = read("docs/rules.md");
  expect(page).toBe((await runCli(["explain", "--format", "markdown"])).stdout);
  const sources = readdirSync(join(repository, "src"), { recursive: true }).filter((path) => path.endsWith(".ts"));
  const declared = sources.flatMap((path) =>
    [...read(`src/${path}`).matchAll(/^ +id: "([a-z]+\/[a-z\d-]+)",$/gm)].map(([, id]) => id),
  );
  expect([...page.matchAll(/^### (.+)$/gm)].map(([, id]) => id).sort()).toEqual([...new Set(declared)].sort());
  expect(declared.length).toBe(new Set(declared).size);
});

test("explain takes a rule's last part, and suggests one for a misspelling", async () => {
  expect((await runCli(["explain", "unit-changed"])).stdout).toMatch(
    /^semantics\/unit-changed \(error\).*Example:.*Fix:/s,
  );
  expect(await runCli(["explain", "unit-chnged"])).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining('Did you mean "unit-changed"?'),
  });
});

test("every command has help with an example", async () => {
  const commands = readdirSync(join(repository, "src/commands"))
    .map((file) => file.replace(".ts", ""))
    .filter((name) => name !== "index");
  const overview = (await runCli(["--help"])).stdout;
  for (const name of commands) {
    expect(overview).toContain(`\n  ${name} `);
    expect((await runCli([name, "--help"])).stdout).toMatch(new RegExp(`EXAMPLES.*outbox-schema ${name}`, "s"));
  }
});

test("every link in the manual leads somewhere", () => {
  const pages = [
    "README.md",
    "CONTRIBUTING.md",
    ...readdirSync(join(repository, "docs"))
      .filter((name) => name.endsWith(".md"))
      .map((name) => `docs/${name}`),
  ];
  const links = pages.flatMap((page) =>
    [
      ...read(page)
        .replace(/```.*?```/gs, "")
        .matchAll(/\]\((?!https?:|#)([^)#]+)[^)]*\)/g),
    ].map(([, target]) => join(dirname(page), target)),
  );
  expect(links.filter((path) => !existsSync(join(repository, path)))).toEqual([]);
  expect(pages.filter((page) => page !== "README.md" && !links.includes(page))).toEqual([]);
});

test("the published schemas take the manual's files, and refuse a misspelling", () => {
  const validator = (name) => new Ajv({ strict: false }).compile(JSON.parse(read(`dist/schemas/${name}.json`)));
  const file = (page, title) => blocksOf(`docs/${page}.md`).find((block) => block.title?.includes(title)).body;
  for (const [name, text, key] of [
    ["settings", file("settings", "outbox-schema.json"), "failOn"],
    ["consumer", file("consumers", "consumers/"), "replaysFrom"],
    ["x-outbox", file("annotations", "ParcelShipped"), '"unit'],
    ["x-outbox", read("schemas/PaymentRefunded.avsc"), "currencyField"],
  ]) {
    const validate = validator(name);
    expect([validate(JSON.parse(text)), validate(JSON.parse(text.replace(key, `${key}z`)))]).toEqual([true, false]);
  }
});

test("the settings on their page are accepted by the tool", async () => {
  const folder = project({
    "proto/a.proto": 'syntax = "proto3"; message PaymentSettled { string id = 1; }',
    "fixtures/a.jsonl": '{"eventType":"PaymentSettled","id":"p"}',
  });
  await runPage("docs/settings.md", folder.write({ "avro/.gitkeep": "" }));
  expect(await folder.report("release")).toMatchObject({ exit: 0, summary: { events: 1, rows: 1 } });
});

test("standard input is never taken for an argument", async () => {
  expect(await runCli(["explain"], { input: "no-such-rule\n" })).toMatchObject({
    exit: 0,
    stdout: expect.stringContaining("semantics/unit-changed"),
  });
});
