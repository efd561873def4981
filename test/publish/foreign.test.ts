import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runCli } from "../support/cli.js";
import { formats, schemaFile } from "../support/events.js";
import { foreignRegistry } from "./foreign-registry.js";
import { breaking, job, memo, registered, repositoryAt } from "./support.js";

const ANNOTATIONS = "outbox/v1/annotations.proto";

async function setUp(options) {
  const registry = await foreignRegistry(options);
  return { registry, shop: repositoryAt(registry.url) };
}

describe("publish", () => {
  test.each([...formats.map((format) => [format, "7.9"]), ["protobuf", "8"]])(
    "%s to %s: in order, and once",
    async (format, style) => {
      const { registry, shop } = await setUp({ style });
      await shop.release(format, job());
      await shop.release(format, job("s", { memo: { ...memo, doc: "Free text." } }));
      expect((await shop.publish({ dryRun: true })).text).toContain("Would register v2 in Job.");
      expect([registry.writes(), existsSync(join(shop.root, "contracts/registry-ids.json"))]).toEqual([[], false]);

      expect((await shop.publish()).errors).toEqual([]);
      const held = format === "protobuf" ? { [ANNOTATIONS]: [1], Job: [2, 3] } : { Job: [1, 2] };
      expect(registry.held()).toEqual(held);
      expect(shop.ids()).toEqual({ Job: { 1: held.Job[0], 2: held.Job[1] } });
      expect(registry.writes().every((line) => line.startsWith("POST"))).toBe(true);

      registry.requests.length = 0;
      expect((await shop.publish()).text).toContain("is up to date");
      shop.remove("contracts/registry-ids.json");
      await shop.publish();
      expect([registry.writes(), shop.ids().Job[2]]).toEqual([[], held.Job[1]]);
    },
  );

  test("nothing is registered if a change is unreleased, or misreads what others registered", async () => {
    const { registry, shop } = await setUp();
    await shop.release("avro", job("s"));
    shop.write(schemaFile("avro", job("s", { memo })));
    expect((await shop.publish()).errors).toEqual(["history/unreleased"]);
    await shop.release();
    registry.add("Job", registered("avro", job("ms")));
    const report = await shop.publish();
    expect([report.errors, registry.writes()]).toEqual([["semantics/unit-changed"], []]);
    expect(report.text).toContain("registry's version 1 of Job");
  });

  test("an interrupted run keeps its ids, and the next finishes it", async () => {
    const { registry, shop } = await setUp();
    await shop.release("avro", job());
    await shop.release("avro", job("s", { memo }));
    await shop.release("avro", job("s", { memo, note: memo }));
    registry.intercept = (_line, response) => registry.writes().length === 2 && [response.destroy()];
    await expect(shop.publish()).rejects.toThrow("POST");
    expect(shop.ids()).toEqual({ Job: { 1: 1 } });
    registry.intercept = () => false;
    await shop.publish();
    expect([registry.held(), shop.ids()]).toEqual([{ Job: [1, 2, 3] }, { Job: { 1: 1, 2: 2, 3: 3 } }]);
  });

  test("a version that someone else registered keeps its id, and no older one follows it", async () => {
    const { registry, shop } = await setUp();
    await shop.release("json-schema", job());
    await shop.release("json-schema", job("s", { memo }));
    const { schema } = registered("json-schema", job("s", { memo }));
    registry.add("Job", { schemaType: "JSON", schema: { description: "Theirs", ...JSON.parse(schema) } });
    await shop.publish();
    expect([registry.writes(), shop.ids()]).toEqual([[], { Job: { 2: 1 } }]);
  });

  test("the id of a file that has the event second does not frame it", async () => {
    const { registry, shop } = await setUp();
    const schema = 'syntax = "proto3";\nmessage Line { int32 n = 1; }\nmessage Order { Line line = 1; }\n';
    registry.add("Order", { schemaType: "PROTOBUF", schema });
    shop.write({ "schemas/order.proto": schema });
    await shop.release();
    await shop.publish();
    expect(shop.ids()).toEqual({ Order: { 1: 2 } });
  });

  test("subjects are named by topic, record or both", async () => {
    const { registry, shop } = await setUp();
    const record = (name) => ({ type: "record", name, namespace: "shop", fields: [] });
    shop.write({ "schemas/A.avsc": record("A") });
    await shop.release();
    await expect(shop.publish({ strategy: "topic" })).rejects.toThrow("needs a topic");
    await shop.publish();
    await shop.publish({ topic: "orders" });
    shop.write({ "schemas/B.avsc": record("B") });
    shop.settings({ A: { topic: "orders" }, B: { topic: "orders" } });
    await shop.release();
    await shop.publish();
    expect(registry.held()).toEqual({ "shop.A": [1], "orders-value": [1], "orders-shop.B": [2] });
    await shop.publish({ strategy: "topic-record" });
    expect(registry.held()["orders-shop.A"]).toEqual([1]);
  });

  test("two events never share a subject by accident", async () => {
    const { shop } = await setUp();
    shop.write({
      "schemas/A.json": { title: "Event", type: "object" },
      "schemas/B.json": { title: "Event", type: "object" },
    });
    await shop.release();
    await expect(shop.publish()).rejects.toThrow("A and B would both go to the subject Event");
  });

  test("a break is held until every consumer is known and has upgraded", async () => {
    const { registry, shop } = await setUp();
    const reader = (version) =>
      shop.write({ "contracts/consumers/cron.json": { owner: "ops", events: { Job: { version } } } });
    await shop.release("avro", job("s"));
    reader(1);
    await shop.release("avro", job("ms"), breaking);
    await shop.release("avro", job("ms", { memo }));
    expect((await shop.publish()).errors).toEqual(["delivery/consumers-incomplete", "delivery/consumer-behind"]);
    shop.settings({ Job: { consumersComplete: true } });
    expect((await shop.publish()).text).toContain("v2 is held. cron (ops) is on v1");
    expect(registry.held()).toEqual({ Job: [1] });
    reader(2);
    // The old subject still has its own writers, and is no longer this schema's concern.
    registry.add("Job", registered("avro", job("s", { other: memo })));
    expect((await shop.publish()).errors).toEqual([]);
    expect(registry.held()).toEqual({ Job: [1, 2], "Job-v2": [3, 4] });
  });

  test("an old commit can be published again after a break", async () => {
    const { registry, shop } = await setUp();
    await shop.release("avro", job("s"));
    await shop.publish();
    registry.add("Job-v2", registered("avro", job("ms")));
    expect((await shop.publish()).errors).toEqual([]);
    await shop.release("avro", job("s", { memo }));
    expect((await shop.publish()).errors).toEqual(["semantics/unit-changed"]);
  });

  test("a withdrawn version is not registered, and one that was keeps its id", async () => {
    const { registry, shop } = await setUp();
    await shop.release("avro", job());
    await shop.release("avro", job("s", { memo }));
    await shop.publish();
    await shop.release("avro", job("s", { memo, note: memo }));
    await shop.release("avro", job(), { intent: "revert" });
    expect((await shop.publish()).text).toContain("v2 is withdrawn, and stays in Job as version 2");
    registry.softDelete("Job", 2);
    await shop.publish();
    expect([registry.held(), shop.ids()]).toEqual([{ Job: [1] }, { Job: { 1: 1, 2: 2 } }]);
    registry.wipe();
    for (const name of ["X", "Y"]) registry.add(name, registered("avro", { ...job(), name }));
    await shop.publish();
    expect(shop.ids()).toEqual({ Job: { 1: 3 } });
  });

  test.each(["7.9", "8"])("what %s refuses is a finding, and stops only that event", async (style) => {
    const { registry, shop } = await setUp({ style });
    await shop.release("avro", job());
    await shop.publish();
    await shop.release("avro", job("s", { memo }));
    await shop.release("avro", job("s", { memo, note: memo }));
    await shop.release("avro", { ...job(), name: "Other" });
    registry.refuse = (subject) => subject === "Job" && "READER_FIELD_MISSING_DEFAULT_VALUE";
    for (const dryRun of [true, false]) {
      const report = await shop.publish({ dryRun });
      expect(report.errors).toEqual(["delivery/registry-refused"]);
      expect(report.text).toContain("refuses v2 in Job, whose level is BACKWARD:\nREADER_FIELD");
    }
    expect(registry.held()).toEqual({ Job: [1], Other: [2] });
  });

  test.each([
    [422, 42209],
    [413, 413],
  ])("a schema that is too large (%d) stops only its event", async (status, error_code) => {
    const registry = await foreignRegistry();
    const repository = repositoryAt(registry.url);
    for (const name of ["Job", "Other"]) await repository.release("avro", job("s", {}, { name }));
    registry.intercept = (line, response) =>
      /Job\/versions$/.test(line) && response.writeHead(status).end(JSON.stringify({ error_code, message: "Large" }));
    const { errors, text } = await repository.publish();
    expect([errors, text]).toEqual([["delivery/registry-refused"], expect.stringContaining("Shorten")]);
    expect(Object.keys(repository.ids())).toEqual(["Other"]);
  });

  test("it says when the kafkajs client cannot load what was registered", async () => {
    const { url } = await foreignRegistry({ authorization: "Bearer abc" });
    const shop = repositoryAt(url, {}, { OUTBOX_REGISTRY_TOKEN: "abc" });
    await shop.release("json-schema", job("s"));
    await shop.release("json-schema", { ...job(null), name: "Plain" });
    shop.write({
      "schemas/timed.proto":
        'syntax = "proto3"; import "google/protobuf/timestamp.proto"; message Timed { google.protobuf.Timestamp at = 1; }',
    });
    await shop.release("protobuf", { ...job("s"), name: "Proto" });
    const notes = (await shop.publish()).findings.filter(({ rule }) => rule === "delivery/client-cannot-load");
    expect(notes.map(({ message }) => message).sort()).toEqual([
      expect.stringMatching(/cannot load Job: .*x-outbox/),
      expect.stringMatching(/cannot load Timed: .*Timestamp/),
    ]);
  });
});

describe("check against a registry", () => {
  const avro = (name, fields) => ({ type: "record", name, fields });
  const wait = (name) => [{ name, type: "int" }];

  test.each(formats)("%s, with no ledger: annotations may be added, and nothing may be lost", async (format) => {
    const { registry, shop } = await setUp();
    registry.add("jobs-value", registered(format, job(null, { memo })));
    shop.write(schemaFile(format, job("s", { memo }, { says: { kind: "snapshot", key: "id" } })));
    expect((await shop.check({ topic: "jobs" })).errors).toEqual([]);
    shop.write(schemaFile(format, job("s")));
    expect((await shop.check({ topic: "jobs" })).errors).toContain("semantics/field-removed");
  });

  test("it says when it found nothing to compare with", async () => {
    const { registry, shop } = await setUp();
    registry.add("jobs-value", registered("avro", job("ms")));
    await shop.release("avro", job("s"));
    expect((await shop.check()).text).toContain("no version of this event under Job, Job-value");
    expect((await shop.check({ topic: "jobs" })).errors).toEqual(["semantics/unit-changed"]);
  });

  test("another name is an earlier name, unless the subject mixes events", async () => {
    const { registry, shop } = await setUp();
    shop.write({ "schemas/Job.avsc": avro("Job", wait("wait")) });
    registry.add("jobs-value", { schema: avro("Task", wait("delay")) });
    registry.add("jobs-value", { schema: avro("Job", wait("wait")) });
    expect((await shop.check({ topic: "jobs" })).ok).toBe(false);
    registry.levels["jobs-value"] = "NONE";
    expect((await shop.check({ topic: "jobs" })).errors).toEqual([]);
  });

  test.each(["avro", "json-schema"])("%s: an event is found in a union of references", async (format) => {
    const { registry, shop } = await setUp();
    const titled = (event) => ({
      ...registered(format, event),
      schema: { title: event.name, ...JSON.parse(registered(format, event).schema) },
    });
    registry.add("first", titled({ name: "Other", fields: { other: { type: "string" } } }));
    registry.add("second", titled(job("ms")));
    const references = [
      { name: "Other", subject: "first", version: 1 },
      { name: "Job", subject: "second", version: 1 },
    ];
    const schema = format === "avro" ? ["Other", "Job"] : { oneOf: [{ $ref: "Other" }, { $ref: "Job" }] };
    registry.add("jobs-value", { schemaType: titled(job()).schemaType, schema, references });
    shop.write(schemaFile(format, job("ms")));
    expect((await shop.check({ topic: "jobs" })).errors).toEqual([]);
    shop.write(schemaFile(format, job("s")));
    expect((await shop.check({ topic: "jobs" })).errors).toEqual(["semantics/unit-changed"]);
  });

  test("versions of a shared subject that name no event are reported", async () => {
    const { registry, shop } = await setUp();
    await shop.release("json-schema", job());
    await shop.release("json-schema", { ...job(), name: "Other" });
    registry.add("jobs-value", registered("json-schema", job("ms")));
    expect((await shop.check({ topic: "jobs" })).warnings).toContain("history/registry-not-compared");
  });

  test("a second event on a topic is not held to the first one's untitled schemas", async () => {
    const { registry, shop } = await setUp();
    registry.add("jobs-value", registered("json-schema", job()));
    await shop.release("json-schema", job());
    await shop.publish({ topic: "jobs" });
    shop.write(schemaFile("json-schema", { name: "Other", fields: { wait: { type: "string" } } }));
    const report = await shop.check({ topic: "jobs" });
    expect([report.errors, report.warnings.includes("history/registry-not-compared")]).toEqual([[], false]);
    await shop.release();
    await shop.publish({ topic: "jobs" });
    expect(registry.held()).toEqual({ "jobs-value": [1], "jobs-Other": [2] });
  });

  test("with no baseline anywhere, it names the subjects that it tried", async () => {
    const { shop } = await setUp();
    shop.write(schemaFile("avro", job()));
    await expect(shop.check()).rejects.toThrow(/nothing to compare with.*Job, Job-value/s);
  });

  test("only a URL loads the client, and it can stand beside a git ref", async () => {
    const { registry, shop } = await setUp();
    shop.write(schemaFile("avro", job("s"))).commit();
    shop.write(schemaFile("avro", job("s", { memo })));
    registry.add("Job", registered("avro", job("ms")));
    const run = async (...args) => {
      const { exit, stderr } = await runCli(["check", "--against", "main", ...args], {
        cwd: shop.root,
        env: { NODE_DEBUG: "esm" },
      });
      return [exit, stderr.includes("p-retry")];
    };
    expect([await run(), await run("--against", registry.url)]).toEqual([
      [0, false],
      [1, true],
    ]);
  });

  test("a version that does not load fails, until it is waived", async () => {
    const { registry, shop } = await setUp();
    await shop.release("avro", job());
    registry.add("Job", { schema: avro("Job", [{ name: "a", type: "Missing" }]) });
    const report = await shop.check();
    expect(report.errors).toEqual(["history/registry-unreadable"]);
    const waived = await shop.run(
      "waive",
      report.findings[0].id,
      "--against",
      registry.url,
      "--reason",
      "Unused",
      "--owner",
      "ops",
    );
    expect(waived.stderr).toBe("");
    expect(await shop.check()).toMatchObject({ errors: [], warnings: ["history/no-fixtures"] });
  });

  test("a correction relabels what others registered, too", async () => {
    const { registry, shop } = await setUp();
    await shop.release("avro", job("s"));
    registry.add("Job", registered("avro", job("s", { memo })));
    await shop.release("avro", job("ms", { memo }), { intent: "correction", reason: "It always was" });
    expect((await shop.check()).errors).toEqual([]);
  });
});
