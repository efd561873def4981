import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { schemaFormat } from "../../src/formats/index.js";
import { openProject } from "../../src/history/project.js";
import { checkoutSource } from "../../src/registry/catalog/checkout.js";
import { writeCatalog } from "../../src/registry/catalog/folder.js";
import { catalogPage, catalogPaths } from "../../src/registry/catalog/index.js";
import { slugOf } from "../../src/registry/catalog/paths.js";
import { sideBySide } from "../../src/registry/catalog/side-by-side.js";
import { project } from "../support/cli.js";
import { runPage } from "../support/manual.js";

const format = await schemaFormat("json-schema");

function sourceOf(events, schema = { properties: { a: { type: "string" } } }) {
  const asked = new Set();
  const history = (event) => {
    asked.add(event);
    const versions = [{ version: 1, minReader: 1, contract: format.open(event, schema) }];
    return { event, versions, released: true, assignVersions: [] };
  };
  return { events, consumers: [], history, asked };
}

test("docs/catalog.md", async () => {
  expect(await runPage("docs/catalog.md", project())).toBe(2);
});

test("a page opens only the events on it", async () => {
  const source = sourceOf(Array.from({ length: 10_000 }, (_, n) => `E${n}`));
  expect((await catalogPage(source, "events/E7/")).body).toContain("<h1>E7");
  expect([...source.asked]).toEqual(["E7"]);
  expect((await catalogPage(source, "index-50.html")).body).toContain("E9999");
  expect(source.asked.size).toBe(201);
});

test.each(["../package.json", "events/B/index.html", "events/A/v2.html", "events/A", "index-2.html", "constructor"])(
  "there is nothing at %s",
  async (path) => expect(await catalogPage(sourceOf(["A"]), path)).toBeUndefined(),
);

test("a field that a new one pushes off the end of the list is not called removed", async () => {
  const fields = Array.from({ length: 2000 }, (_, n) => [`f${n}`, { type: "string" }]);
  const versions = [fields, [["first", { type: "string" }], ...fields]].map((entries, index) => ({
    version: index + 1,
    minReader: 1,
    contract: format.open("A", { properties: Object.fromEntries(entries) }),
  }));
  const source = { ...sourceOf(["A"]), history: (event) => ({ event, versions, released: true, assignVersions: [] }) };
  const { body } = await catalogPage(source, "events/A/");
  expect([body.includes("No more than 2,000"), body.includes('class="removed"')]).toEqual([true, false]);
});

test("a recursive type, and one that doubles at each level, make pages of bounded size", async () => {
  const level = (n) => ({
    properties: { a: { $ref: `#/definitions/d${(n + 1) % 40}` }, b: { $ref: `#/definitions/d${(n + 1) % 40}` } },
  });
  const definitions = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`d${n}`, level(n)]));
  const { body } = await catalogPage(sourceOf(["A"], { ...level(0), definitions }), "events/A/index.html");
  expect(body).toContain("No more than 2,000 fields");
});

test("names get distinct paths that need no escaping", () => {
  const name = fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.constantFrom(".", "..", "con", "a b", "a-b", "x".repeat(300)),
  );
  const holds = (a, b) => /^(?!\.|con$)[\w.~-]{1,100}$/.test(slugOf(a)) && (a === b) === (slugOf(a) === slugOf(b));
  fc.assert(fc.property(name, name, holds), { seed: 1 });
});

test("each side of a diff shows its own lines, under their numbers", () => {
  const lines = fc.array(fc.constantFrom("a b", "a c", "d", "e", "f"), { minLength: 1, maxLength: 30 });
  fc.assert(
    fc.property(lines, lines, (older, newer) => {
      const { markup } = sideBySide({ label: "", text: older.join("\n") }, { label: "", text: newer.join("\n") });
      const cells = [...markup.matchAll(/<td class="number (\w+)">(\d*)<\/td><td[^>]*>(.*?)<\/td>/g)];
      const count = (kind) => cells.filter((cell) => cell[1] === kind).length;
      expect(count("new") - count("old")).toBe(newer.length - older.length);
      for (const [index, [, kind, number, text]] of cells.entries())
        if (kind !== "blank") expect(text.replace(/<[^>]+>/g, "")).toBe([older, newer][index % 2][number - 1]);
    }),
    { seed: 1 },
  );
});

test("a later run removes its own stale pages, and nothing else", async () => {
  const folder = project({ "notes.html": "mine" });
  await writeCatalog(sourceOf(["A", "B", "C"]), folder.root);
  folder.write({
    "events/Copy/index.html": folder.read("events/B/index.html"),
    "events/C/v1.html": folder.read("events/C/v1.html").replace("Fields", "My fields"),
    "index.html": folder.read("index.html").replaceAll("\n", "\r\n"),
  });
  const source = sourceOf(["A"]);
  await writeCatalog(source, folder.root);
  const files = readdirSync(folder.root, { recursive: true }).filter((path) => path.includes("."));
  const mine = ["notes.html", "events/Copy/index.html", "events/C/v1.html"];
  expect(files.sort()).toEqual([...(await catalogPaths(source)), ...mine].sort());
  expect(existsSync(join(folder.root, "events/B"))).toBe(false);
});

test.each([
  ["a page of someone else's", (folder) => folder.write({ "index.html": "mine" }), /index.html: .*not be overwritten/],
  ["a link", ({ root }) => symlinkSync("elsewhere", join(root, "catalog.css")), /catalog.css: .*not be overwritten/],
  ["a file in a folder's place", (folder) => folder.write({ events: "mine" }), /nothing was written/],
])("%s stops it, with nothing written", async (_, prepare, message) => {
  const folder = project();
  prepare(folder);
  await expect(writeCatalog(sourceOf(["A"]), folder.root)).rejects.toThrow(message);
  expect(readdirSync(folder.root)).toHaveLength(1);
});

test("a folder with no events is refused", async () => {
  await expect(checkoutSource(openProject(project().root))).rejects.toThrow(/no events/);
});
