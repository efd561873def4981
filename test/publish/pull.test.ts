import { readdirSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { check } from "../../src/check/check.js";
import { defaultSettings } from "../../src/model/settings.js";
import { adoptRegistry } from "../../src/registry/client/adopt.js";
import { codecsOf, failure } from "../codegen/support.js";
import { formats } from "../support/events.js";
import { foreignRegistry } from "./foreign-registry.js";
import { breaking, job, memo, registered, repositoryAt, summarized } from "./support.js";

const value = { id: "a", wait: 7 };
const row = { aggregateId: "a", encoding: "binary" };

async function setUp() {
  const registry = await foreignRegistry();
  return { registry, shop: repositoryAt(registry.url), cron: repositoryAt(registry.url) };
}

describe("pull from another registry", () => {
  test("a JSON Schema that only its file named takes the name that it is pulled by", async () => {
    const { registry, shop, cron } = await setUp();
    shop.write({ "schemas/Job.json": { type: "object", properties: { id: { type: "string" } } } });
    await shop.release();
    // Another client registered it, with no title.
    registry.add("jobs-value", { schemaType: "JSON", schema: JSON.parse(shop.read("schemas/Job.json")) });
    await shop.publish({ topic: "jobs" });
    const hasty = repositoryAt(registry.url);
    expect((await hasty.pull()).text).toContain("its event is called jobs");
    const byName = () => hasty.pull({ events: ["Job"], subjects: ["jobs-value"] });
    await expect(byName()).rejects.toThrow("was pulled as jobs already");
    hasty.remove("contracts/events/jobs");
    await byName();
    expect(Object.keys(hasty.ids())).toEqual(["Job"]);
    registry.add("all-Task", { schemaType: "JSON", schema: { type: "object" } });
    expect((await repositoryAt(registry.url).pull()).text).toContain("its event is called all-Task");
    expect((await cron.pull({ events: ["Job"], subjects: ["jobs-value"] })).warnings).toEqual([]);
    expect((await cron.pull()).text).toContain("Nothing new");
    const message = (await codecsOf(shop)).Job.toKafka({ id: "a" });
    expect((await codecsOf(cron)).decodeEvent(message)).toMatchObject({ eventType: "Job", payload: { id: "a" } });
  });

  test("two untitled JSON Schemas of one shape have their own subjects, ids and names", async () => {
    const { registry, shop, cron } = await setUp();
    for (const event of ["Opened", "Closed"]) {
      shop.write({ [`schemas/${event}.json`]: { type: "object", properties: { bin: { type: "string" } } } });
      await shop.release();
      await shop.publish({ topic: "bins" });
    }
    expect(registry.held()).toEqual({ "bins-value": [1], "bins-Closed": [2] });
    await cron.pull();
    expect(cron.ids()).toEqual({ Opened: { 1: 1 }, Closed: { 1: 2 } });
  });

  test("an event is not taken from its topic's subject, if that is titled as another", async () => {
    const { shop, cron } = await setUp();
    const publish = async (title) => {
      shop.write({ [`schemas/${title}.json`]: { title, type: "object", properties: { bin: { type: "string" } } } });
      await shop.release();
      await shop.publish({ topic: "bins" });
    };
    cron.write({ "outbox-schema.json": { events: { Closed: { topic: "bins" } } } });
    await publish("Opened");
    await expect(cron.pull({ events: ["Closed"] })).rejects.toThrow('no subject for the event "Closed"');
    await publish("Closed");
    await cron.pull({ events: ["Closed"] });
    expect(cron.ids()).toEqual({ Closed: { 1: 2 } });
  });

  test.each(["Task", "A job was done"])("so does one with the title %j", async (title) => {
    const { registry, shop, cron } = await setUp();
    shop.write({ "schemas/Job.json": { title, type: "object", properties: { id: { type: "string" } } } });
    await shop.release();
    await shop.publish({ topic: "jobs" });
    expect((await repositoryAt(registry.url).pull()).text).toContain("Only messages that name");
    await cron.pull({ events: ["Job"], subjects: ["jobs-value"] });
    expect((await cron.pull()).errors).toEqual([]);
    const message = (await codecsOf(shop)).Job.toKafka({ id: "a" });
    expect((await codecsOf(cron)).decodeEvent(message)).toMatchObject({ eventType: "Job", payload: { id: "a" } });
  });

  test.each(formats)("%s: a row's number is never taken for a pulled one", async (format) => {
    const { registry, shop, cron } = await setUp();
    // Two versions that the producer's ledger lacks put the numbers out of step.
    registry.add("Job", registered(format, job(null)));
    registry.add("Job", registered(format, job("s", {}, { says: { owner: "ops" } })));
    await shop.release(format, job("s"));
    await shop.publish();
    const first = (await codecsOf(shop)).Job;
    await cron.pull({ events: ["Job"] });
    const pulled = await codecsOf(cron);
    expect(pulled.Job.schemaVersion).toBe(3);

    await shop.release(format, job("s", { memo }));
    await shop.publish();
    const second = (await codecsOf(shop)).Job;
    for (const message of [
      first.toKafka(value),
      { value: first.toKafka(value).value },
      second.toKafka(value),
      second.toRow(value, row),
    ])
      expect(pulled.decodeEvent(message).payload).toEqual(expect.objectContaining(value));

    shop.settings({ Job: { consumersComplete: true } });
    await shop.release(format, job("ms", { memo }), breaking);
    await shop.publish();
    const third = (await codecsOf(shop)).Job;
    const { minReader, ...bare } = third.toRow(value, row);
    expect(bare.schemaVersion).toBe(3);
    for (const message of [third.toKafka(value), { value: third.toKafka(value).value }, third.toRow(value, row), bare])
      expect(failure(() => pulled.decodeEvent(message, { eventType: "Job" })).code).toBe("unknown-version");
    expect(failure(() => pulled.Job.decode(third.encode(value), 3)).code).toBe("unknown-version");

    const before = cron.read("contracts/events/Job/v3.json");
    expect((await cron.pull()).warnings).toEqual(["history/upcaster-pulled"]);
    expect(cron.read("contracts/events/Job/v3.json")).toBe(before);
    const drafted = await codecsOf(cron);
    expect(drafted.decodeEvent(third.toRow(value, row)).payload.wait).toBe(7);
    expect(failure(() => drafted.decodeEvent(first.toKafka(value))).code).toBe("upcast");
    const upcaster = "contracts/events/Job/v4-to-v5.ts";
    cron.write({ [upcaster]: cron.read(upcaster).replace(/.*tools\.todo\(.*\n/, "") });
    expect((await cron.pull()).text).toContain("Nothing new");
    expect((await codecsOf(cron)).decodeEvent(first.toKafka(value)).payload.wait).toBe(7000);
  });

  test("Avro bytes are read by id or layout, whatever their number is", async () => {
    const { registry, shop, cron } = await setUp();
    const pair = (...names) => ({
      name: "Job",
      fields: Object.fromEntries(names.map((name) => [name, { type: "int" }])),
    });
    registry.add("Job", registered("avro", pair("b", "a")));
    await shop.release("avro", pair("a", "b"));
    await shop.publish();
    await cron.pull();
    const [{ Job }, { decodeEvent }] = [await codecsOf(shop), await codecsOf(cron)];
    const property = fc.property(
      fc.record({ a: fc.nat(), b: fc.nat() }),
      fc.integer({ min: 1, max: 4 }),
      (sent, schemaVersion) => {
        const { writerLayout, ...rest } = { ...Job.toRow(sent, row), schemaVersion };
        expect(decodeEvent({ ...rest, writerLayout }).payload).toEqual({ ...sent });
        expect(
          decodeEvent({ value: Job.toKafka(sent).value, headers: { schemaVersion: `${schemaVersion}` } }).payload,
        ).toEqual({ ...sent });
        expect(failure(() => decodeEvent(rest)).code).toBe("unknown-version");
      },
    );
    fc.assert(property, { seed: 1, numRuns: 30 });
    const payload = Job.toKafka({ a: 1, b: 2 }).value.toString("base64");
    cron.write({ "fixtures/rows.jsonl": `${JSON.stringify({ eventType: "Job", payload })}\n` });
    expect(await check({ cwd: cron.root })).toMatchObject({ findings: [], summary: { rows: 1 } });
  });

  test("a change of unit that the registry let through becomes a break", async () => {
    const { registry, cron } = await setUp();
    registry.add("jobs-value", registered("json-schema", job("s")));
    registry.add("jobs-value", registered("json-schema", job("ms")));
    await expect(cron.pull({ events: ["Job"] })).rejects.toThrow('no subject for the event "Job"');
    expect((await cron.pull({ subjects: ["jobs-value"] })).text).toContain(
      "v2 (version 2 of jobs-value) breaks with v1",
    );
    const { decodeEvent } = await codecsOf(cron);
    const framed = (id) => ({ value: Buffer.concat([Buffer.of(0, 0, 0, 0, id), Buffer.from(JSON.stringify(value))]) });
    expect(decodeEvent(framed(2))).toMatchObject({ eventType: "jobs", payload: value });
    expect(failure(() => decodeEvent(framed(1))).code).toBe("upcast");
  });

  test("an id that both sides of a break share names neither", async () => {
    const { shop } = await setUp();
    await shop.release("json-schema", job());
    shop.write({
      "fixtures/rows.jsonl": `${JSON.stringify({ eventType: "Job", schemaVersion: 1, payload: value })}\n`,
    });
    await shop.run("release", "Job", "--breaking", "--reason", "It now includes the queue");
    shop.write({ "contracts/events/Job/v1-to-v2.ts": "export default (old) => ({ ...old, wait: old.wait + 1 });\n" });
    shop.settings({ Job: { consumersComplete: true } });
    await shop.publish();
    expect(shop.ids()).toEqual({ Job: { 1: 1, 2: 1 } });
    const { Job, decodeEvent } = await codecsOf(shop);
    expect(decodeEvent(Job.toKafka(value)).payload).toEqual(value);
    expect(failure(() => decodeEvent({ value: Job.toKafka(value).value })).code).toBe("ambiguous-version");
  });

  test("a producer's own events are left alone, and pulled ones are not its to publish or remove", async () => {
    const { registry, shop } = await setUp();
    await shop.release("avro", { ...job(), name: "Own" });
    await shop.publish();
    registry.add("Job", registered("avro", job()));
    registry.add("Job-key", { schema: '"string"' });
    await expect(shop.pull({ events: ["Own"] })).rejects.toThrow("own event");
    expect((await shop.pull({ dryRun: true })).summary.events).toBe(1);
    expect(readdirSync(`${shop.root}/contracts/events`)).toEqual(["Own"]);
    await shop.pull();
    shop.write({ "contracts/consumers/me.json": { owner: "us", events: { Job: { version: 1, fields: ["wait"] } } } });
    await shop.release();
    expect((await shop.publish()).text).toContain("is up to date");
    await shop.run("deployed", "--producer", "--env", "live");
    expect(Object.keys(JSON.parse(shop.read("contracts/deployments/live/producer.json")).events)).toEqual(["Own"]);
  });
});

test.each([
  ["../../outside.ts", "Job", /no file of a ledger/],
  ["v1.json", "../../outside", /damaged/],
])("nothing that a server names leaves contracts/: %s of %s", async (name, event, message) => {
  const { registry, shop, cron } = await setUp();
  await shop.release("avro", job());
  const summary = { event, versions: [], consumersComplete: false, registrations: [], retired: false };
  const answers = {
    "GET /outbox/v1": { product: "outbox-schema", apiVersion: 1 },
    "GET /outbox/v1/events": [summary],
    [`GET /outbox/v1/events/${encodeURIComponent(event)}`]: {
      ...summary,
      files: { [name]: shop.read("contracts/events/Job/v1.json") },
    },
  };
  registry.intercept = (line, response) => line in answers && response.end(JSON.stringify(answers[line]));
  await expect(cron.pull()).rejects.toThrow(message);
  expect(readdirSync(cron.root)).toEqual([]);
});

describe("a project from a registry", () => {
  const proto = (schema, references) => ({
    schemaType: "PROTOBUF",
    schema: `syntax = "proto3";\npackage shop;\n${schema}\n`,
    references,
  });

  async function adopted(registry) {
    const { files, eventSettings, ...rest } = await adoptRegistry(registry.url, defaultSettings);
    const shop = repositoryAt(registry.url, Object.fromEntries(files));
    shop.settings(eventSettings);
    expect(summarized(await check({ cwd: shop.root, frozen: true })).errors).toEqual([]);
    return {
      ...rest,
      shop,
      schemas: files
        .map(([path]) => path)
        .filter((path) => path.startsWith("schemas/"))
        .sort(),
    };
  }

  test("keeps the histories, the ids and the authors' own Protobuf files", async () => {
    const registry = await foreignRegistry({ style: "7.9" });
    registry.add("common/money.proto", proto("message Money { int64 cents = 1; }"));
    const references = [{ name: "common/money.proto", subject: "common/money.proto", version: 1 }];
    for (const name of ["Paid", "Refunded"])
      registry.add(
        `${name.toLowerCase()}-value`,
        proto(
          `import "common/money.proto";\noption java_package = "com.shop";\nmessage ${name} { Money sum = 1; }`,
          references,
        ),
      );
    // The second version drops a required field, which BACKWARD allows.
    registry.add("jobs-Job", registered("avro", job("s", { old: { type: "int" } })));
    registry.add("jobs-Job", registered("avro", job("s")));
    registry.add("clicks-value", { schemaType: "JSON", schema: { title: "Page clicked", type: "object" } });
    const { shop, schemas, events } = await adopted(registry);
    expect([events, schemas]).toEqual([
      4,
      ["Job.avsc", "PageClicked.json", "Paid.proto", "Refunded.proto", "common/money.proto"].map(
        (name) => `schemas/${name}`,
      ),
    ]);
    expect(shop.read("schemas/Paid.proto")).toContain("java_package");
    expect([(await shop.publish()).errors, registry.writes()]).toEqual([[], []]);
    expect(shop.ids()).toMatchObject({ Paid: { 1: 2 }, Job: { 1: 4, 2: 5 } });
    await shop.release("avro", job("s", { memo }));
    await shop.publish();
    expect(registry.held()["jobs-Job"]).toEqual([4, 5, 7]);
  });

  test("Protobuf files that clash are printed anew", async () => {
    const registry = await foreignRegistry();
    const types = (type) => `message Money { ${type} cents = 1; } enum Kind { NONE = 0; }`;
    registry.add(
      "paid-value",
      proto(
        `message Paid { message Kind { int32 a = 1; } Money sum = 1; Kind own = 2; .shop.Kind kind = 3; } ${types("int64")}`,
      ),
    );
    registry.add("refunded-value", proto(`${types("int32")} message Refunded { Money sum = 1; }`));
    const { shop, schemas } = await adopted(registry);
    expect(schemas).toEqual(["schemas/Paid.proto", "schemas/Refunded.proto"]);
    expect(shop.ids()).toEqual({ Paid: { 1: 1 } });
  });

  test("a reference's name is no way out of schemas/", async () => {
    const registry = await foreignRegistry();
    registry.add("other.proto", proto("enum Unused { NONE = 0; }"));
    const references = [{ name: "../outside.proto", subject: "other.proto", version: 1 }];
    registry.add("paid-value", proto("message Paid { int32 a = 1; }", references));
    expect((await adopted(registry)).schemas).toEqual(["schemas/Paid.proto"]);
  });
});
