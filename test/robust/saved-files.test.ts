import { expect, test } from "vitest";
import { diff } from "../../dist/index.js";
import { parseConsumer } from "../../src/history/consumers.js";
import { readWaivers } from "../../src/history/waivers.js";
import { defaultSettings } from "../../src/model/settings.js";

test.each([
  ["", "c.json:1:1: not valid JSON: the file is empty."],
  ['{\n  "owner": "a",\n}', 'c.json:2:15: not valid JSON: a comma stands before "}".'],
  ['// Ours\n{ "owner": "a" }', "c.json:1:1: not valid JSON: comments are not allowed."],
  ['{ "owner": NaN }', 'c.json:1:12: not valid JSON: "NaN" is unexpected.'],
  ['{ "owner": "a"', "c.json:1:15: not valid JSON: the file ends too soon."],
  [
    '{ "owner": "a", "events": {\n"Paid": { "version": 1, "fields": ["a"] },\n"Paid": { "version": 1, "fields": [] } } }',
    'c.json:3:1: the key "Paid" is given twice.',
  ],
])("a slip in a hand-written file is named: %j", (text, message) => {
  expect(() => parseConsumer("c.json", text)).toThrow(message);
});

test("an Avro schema may have comments, which move no position", async () => {
  const schema = (type) => {
    const text = `/*\n * Licence\n */\n{ "type": "record", "name": "A", "doc": "https://example.com/*", "fields": [\n// Why\n/* x */ { "name": "x", "type": "${type}" }] }`;
    return { files: { "a.avsc": text }, root: "a.avsc" };
  };
  const { findings } = await diff(schema("string"), schema("int"), { mode: "backward" });
  expect(findings).toMatchObject([{ rule: "structure/type-changed", location: { line: 6, column: 11 } }]);
});

test("a waiver whose expiry is no time is refused, since it would hold for ever", () => {
  const text = '{ "rule": "r", "reason": "r", "owner": "o",\n"expires": "2026-03-01T25:00Z" }';
  const tree = { list: () => ["w.json"], read: () => text };
  expect(() => readWaivers(tree, defaultSettings)).toThrow('w.json:2:1: "expires" is wrong.');
});
