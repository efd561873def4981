import { cpSync, readdirSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defaultSettings } from "../../src/model/settings.js";
import { adoptRegistry } from "../../src/registry/client/adopt.js";
import { codecsOf } from "../codegen/support.js";
import { runCli } from "../support/cli.js";
import { formats, schemaFile } from "../support/events.js";
import { startRegistry } from "../support/registry.js";
import { foreignRegistry } from "./foreign-registry.js";
import { breaking, job, memo, registered, repositoryAt, summarized } from "./support.js";

const require = createRequire(import.meta.url);
const confluent = require("@confluentinc/schemaregistry");
const { SchemaRegistry } = require("@kafkajs/confluent-schema-registry");

const value = { id: "a", wait: 7 };
const reader = (use, more) => ({ "contracts/consumers/cron.json": { owner: "ops", events: { Job: use }, ...more } });

test("both real clients decode what generated code frames with the published ids", async () => {
  const { url } = await startRegistry();
  const shop = repositoryAt(url);
  const names = { protobuf: "Protobuf", "json-schema": "Json", avro: "Avro" };
  for (const more of [{}, { memo }]) {
    for (const format of formats)
      shop.write(schemaFile(format, job("s", more, { name: names[format], says: { key: "id" } })));
    await shop.release();
  }
  expect((await shop.publish({ topic: "jobs" })).errors).toEqual([]);
  expect((await shop.publish({ topic: "jobs" })).text).toContain("is up to date");
  const codecs = await codecsOf(shop);
  const kafkajs = new SchemaRegistry({ host: url }, { JSON: { strict: false } });
  const client = new confluent.SchemaRegistryClient({ baseURLs: [url] });
  for (const name of Object.values(names)) {
    const sent = { ...value, memo: "é" };
    const { value: framed } = codecs[name].toKafka(sent);
    expect(framed.readInt32BE(1)).toBe(shop.ids()[name][2]);
    expect(await kafkajs.decode(framed)).toMatchObject(sent);
    const deserializer = new confluent[`${name}Deserializer`](client, confluent.SerdeType.VALUE, {});
    expect(await deserializer.deserialize("jobs", framed)).toMatchObject(sent);
  }

  const { files, eventSettings } = await adoptRegistry(url, defaultSettings);
  const copy = repositoryAt(url, Object.fromEntries(files));
  copy.settings(eventSettings);
  expect([(await copy.publish()).text, copy.ids()]).toEqual([expect.stringContaining("is up to date"), shop.ids()]);
});

test("another team's event of the same name is not deployed as the registry's", async () => {
  const { url } = await startRegistry();
  const [shop, other] = [repositoryAt(url), repositoryAt(url)];
  await shop.release("avro", job("s"));
  await shop.publish();
  await other.release("avro", job("kg"));
  const deploy = ["--producer", "--env", "live", "--registry", url];
  for (const command of ["can-i-deploy", "deployed"]) {
    expect(await other.run(command, ...deploy)).toMatchObject({
      exit: 2,
      stderr: expect.stringContaining("another v1.json of Job"),
    });
    expect((await shop.run(command, ...deploy)).exit).toBe(0);
  }
});

test("a break crosses repositories: held, pulled, upgraded, published, deployed", async () => {
  const { url } = await startRegistry();
  const [shop, cron] = [repositoryAt(url), repositoryAt(url, reader({ version: 1, fields: ["wiat"] }))];
  const deploy = ["--env", "live", "--registry", url];
  await shop.release("avro", job("s", { memo }));
  await shop.publish();
  const old = (await codecsOf(shop)).Job.toKafka(value);
  expect((await cron.publish()).text).toContain('Did you mean "wait"');
  cron.write(reader({ version: 1, fields: ["wait", "memo"] }));
  await cron.pull();
  await cron.publish();
  await cron.run("deployed", "--consumer", "cron", ...deploy);

  shop.settings({ Job: { consumersComplete: true } });
  shop.write(schemaFile("avro", job("s")));
  expect((await shop.check()).findings[0]).toMatchObject({ rule: "semantics/field-removed", consumers: ["cron"] });

  await shop.release("avro", job("ms", { memo }), breaking);
  expect((await shop.publish()).errors).toEqual(["delivery/consumer-behind"]);
  expect(Object.keys(shop.ids().Job)).toEqual(["1"]);
  const pulled = await cron.pull();
  expect(pulled.warnings).toEqual(["history/upcaster-pulled"]);
  expect(pulled.text).toContain("+export default function upcast");
  for (const name of readdirSync(join(shop.root, "contracts/events/Job")).filter((file) => file !== "verified.json"))
    expect(cron.read(`contracts/events/Job/${name}`)).toBe(shop.read(`contracts/events/Job/${name}`));
  const { decodeEvent } = await codecsOf(cron);
  expect(decodeEvent(old).payload.wait).toBe(7000);

  cron.write(reader({ version: 2, fields: ["wait"] }));
  await cron.publish();
  expect((await shop.publish()).errors).toEqual([]);
  expect(decodeEvent((await codecsOf(shop)).Job.toKafka(value)).payload.wait).toBe(7);
  expect((await shop.report("can-i-deploy", "--producer", ...deploy)).errors).toEqual(["delivery/consumer-behind"]);
  await cron.run("deployed", "--consumer", "cron", ...deploy);
  expect((await shop.report("can-i-deploy", "--producer", ...deploy)).errors).toEqual([]);
  await shop.run("deployed", "--producer", ...deploy);
  const rollback = await repositoryAt(url).report(
    "can-i-deploy",
    "--consumer",
    "cron",
    "--version",
    "Job=1",
    ...deploy,
  );
  expect(rollback.errors).toEqual(["delivery/cannot-read-retained"]);

  const upcaster = "contracts/events/Job/v1-to-v2.ts";
  cron.write({ [upcaster]: `// Ours\n${cron.read(upcaster)}` });
  expect(await cron.pull()).toMatchObject({
    errors: ["history/registry-differs"],
    text: expect.stringContaining("-// Ours"),
  });
  expect(cron.read(upcaster)).toContain("// Ours");
});

test("deploys go by OUTBOX_REGISTRY_URL if it is an outbox-schema server, and else by the files", async () => {
  const { url } = await startRegistry();
  const shop = repositoryAt(url);
  await shop.release("avro", job("s"));
  await shop.publish();
  const cron = repositoryAt(url, reader({ version: 1 }));
  const run = ({ root }, registry, ...args) =>
    runCli([...args, "--env", "production"], { cwd: root, env: { OUTBOX_REGISTRY_URL: registry } });
  expect((await run(cron, url, "deployed", "--consumer", "cron")).stdout).toBe(`Recorded in ${url}.\n`);

  shop.settings({ Job: { consumersComplete: true } });
  await shop.release("avro", job("ms"), breaking);
  expect(await run(shop, url, "can-i-deploy", "--producer")).toMatchObject({
    exit: 1,
    stdout: expect.stringContaining("cron (ops) is on v1 in production"),
  });
  const foreign = await foreignRegistry();
  expect((await run(shop, foreign.url, "deployed", "--producer")).stdout).toContain("Commit contracts/deployments/");
});

test("an address below the registry's, and a consumer with no file, are told what to do", async () => {
  const { url } = await startRegistry();
  const shop = repositoryAt(url, reader({ version: 1 }));
  await shop.release("avro", job("s"));
  expect((await shop.run("pull", "--registry", `${url}/catalog`)).stderr).toContain("fix: Give the registry's own");
  expect((await shop.run("publish", "--registry", url, "--consumer", "mail")).stderr).toContain(
    "fix: Declare it in contracts/consumers/mail.json.",
  );
});

test("a producer's old copy of a consumer file undoes nothing", async () => {
  const { url, call } = await startRegistry();
  const shop = repositoryAt(url, reader({ version: 1, fields: ["id"] }));
  const served = async () => (await call("GET", "/outbox/v1/consumers")).body[0].events.Job.fields;
  await shop.release("avro", job());
  await shop.publish();
  await repositoryAt(url, reader({ version: 1, fields: ["id", "wait"] })).publish();
  expect((await shop.publish()).text).toContain("publish --consumer cron");
  expect(await served()).toEqual(["id", "wait"]);
  await shop.publish({ consumers: ["cron"] });
  expect(await served()).toEqual(["id"]);
});

test("two branches cannot both publish a v2, and a checkout that is behind changes nothing", async () => {
  const { url, call } = await startRegistry();
  const [shop, branch] = [repositoryAt(url), repositoryAt(url)];
  await shop.release("avro", job());
  cpSync(shop.root, branch.root, { recursive: true });
  await shop.release("avro", job("s", { memo }, { says: { key: "id" } }));
  shop.settings({ Job: { consumersComplete: true } });
  await shop.publish();
  await repositoryAt(url, reader({ version: 2 })).publish();
  expect((await branch.publish()).errors).toEqual([]);
  expect((await call("GET", "/outbox/v1/events/Job")).body.consumersComplete).toBe(true);
  await branch.release("avro", job("s", { note: memo }));
  expect((await branch.publish()).errors).toContain("history/registry-differs");
  expect((await call("GET", "/subjects/Job/versions")).body).toEqual([1, 2]);
});

test("going around the server's gate takes a flag and an administrator", async () => {
  const registry = await startRegistry();
  const env = { OUTBOX_REGISTRY_TOKEN: await registry.token("write") };
  const admin = await registry.token("admin");
  const shop = repositoryAt(registry.url, {}, env);
  await shop.release("avro", job("s"));
  await shop.publish();
  await shop.release("avro", job("ms"), { intent: "correction", reason: "It always was" });
  expect(await shop.publish()).toMatchObject({
    errors: ["delivery/registry-refused"],
    text: expect.stringContaining("--override"),
  });
  await expect(shop.publish({ override: "Relabelled" })).rejects.toThrow("403");
  env.OUTBOX_REGISTRY_TOKEN = admin;
  expect((await shop.publish({ override: "Relabelled" })).errors).toEqual([]);
  const { body } = await registry.call("GET", "/outbox/v1/audit", undefined, { token: admin });
  expect(body.some(({ reason }) => reason === "Relabelled")).toBe(true);
});

test("a subject that a plain client registered is pulled as from any registry", async () => {
  const { url, call } = await startRegistry();
  await call("POST", "/subjects/jobs-value/versions", registered("protobuf", job()));
  const cron = repositoryAt(url);
  await cron.pull();
  cron.write(reader({ version: 1 }));
  expect(await cron.publish()).toMatchObject({ ok: true, warnings: ["delivery/consumer-invalid"] });
  expect(JSON.parse(cron.read("contracts/events/Job/pulled.json")).built.subject).toBe("jobs-value");
});

test("an event that was retired and is written again is live on the server, and for those who pull it", async () => {
  const { url } = await startRegistry();
  const [shop, cron] = [repositoryAt(url), repositoryAt(url)];
  const isRetired = async () => {
    expect((await shop.publish()).errors).toEqual([]);
    await cron.pull();
    return readdirSync(join(cron.root, "contracts/events/Job")).includes("retired.json");
  };
  await shop.release("avro", job("s", {}, { name: "Other" }));
  await shop.release("avro", job());
  expect(await isRetired()).toBe(false);
  shop.remove("schemas/Job.avsc");
  await shop.run("retire", "Job", "--reason", "Unused");
  expect(await isRetired()).toBe(true);
  await shop.release("avro", job());
  expect(await isRetired()).toBe(false);
});

test("a run that leaves out the topic of the last one is warned of", async () => {
  const folder = repositoryAt((await startRegistry()).url);
  await folder.release("avro", job());
  const moves = async (options) => (await folder.publish(options)).text.includes("goes to a new subject");
  expect([await moves({ topic: "jobs" }), await moves({ topic: "jobs" }), await moves()]).toEqual([false, false, true]);
});

test("another team's consumer of the same name is added to, however often it is published", async () => {
  const { url } = await startRegistry();
  const reading = (fields, owner) =>
    repositoryAt(url, { "contracts/consumers/cron.json": { owner, events: { Job: { version: 1, fields } } } });
  const [shop, ours, theirs] = [repositoryAt(url), reading(["memo"], "ops"), reading(["id"], "growth")];
  await shop.release("avro", job("s", { memo }));
  await shop.publish();
  await ours.publish();
  for (const _ of [1, 2]) expect((await theirs.publish()).text).toContain("belongs to ops");
  expect((await theirs.publish({ consumers: ["cron"], dryRun: true })).text).toContain("would pass from ops to growth");
  shop.settings({ Job: { consumersComplete: true } });
  shop.write(schemaFile("avro", job("s")));
  expect((await shop.check()).findings[0]).toMatchObject({ rule: "semantics/field-removed", consumers: ["cron"] });
});

test("pull drops a recorded id that the server does not give", async () => {
  const { url } = await startRegistry();
  const [shop, cron] = [repositoryAt(url), repositoryAt(url, reader({ version: 1 }))];
  await shop.release("avro", job("s"));
  await shop.publish();
  cron.write({ "contracts/registry-ids.json": { formatVersion: 1, registries: { [url]: { Job: { 1: 9, 2: 1 } } } } });
  await cron.pull();
  expect(cron.ids()).toEqual(shop.ids());
});

test("after a break, Confluent's serializer is told its new subject, and its messages then read as written", async () => {
  const { url } = await startRegistry();
  const shop = repositoryAt(url);
  await shop.release("avro", job("s"));
  shop.settings({ Job: { consumersComplete: true } });
  await shop.release("avro", job("ms"), breaking);
  expect((await shop.publish({ topic: "jobs" })).text).toContain("must name jobs-value-v2");
  const client = new confluent.SchemaRegistryClient({ baseURLs: [url] });
  const config = { useSchemaId: shop.ids().Job[2], subjectNameStrategy: () => "jobs-value-v2" };
  const framed = await new confluent.AvroSerializer(client, confluent.SerdeType.VALUE, config).serialize("jobs", value);
  expect((await codecsOf(shop)).decodeEvent({ topic: "jobs", key: null, value: framed }).payload).toMatchObject(value);
});

test("a serializer whose id is pinned stays readable when a later version is published", async () => {
  const { url } = await startRegistry();
  const shop = repositoryAt(url);
  const release = async (properties) => {
    shop.write({ "schemas/Job.json": { title: "Job", type: "object", properties } });
    await shop.release();
    await shop.publish({ topic: "jobs" });
  };
  const framedAs = (version) => {
    const [client, config] = [
      new confluent.SchemaRegistryClient({ baseURLs: [url] }),
      { useSchemaId: shop.ids().Job[version] },
    ];
    return new confluent.JsonSerializer(client, confluent.SerdeType.VALUE, config).serialize("jobs", { id: "a" });
  };
  await release({ id: { type: "string" } });
  const { decodeEvent } = await codecsOf(shop);
  await release({ id: { type: "string" }, memo: { type: "string" } });
  expect(decodeEvent({ value: await framedAs(1) }).payload).toEqual({ id: "a" });
  const headers = { eventType: "Job", schemaVersion: "2", minReader: "1" };
  expect(decodeEvent({ value: await framedAs(2), headers }).payload).toEqual({ id: "a" });
});

test("deployed publishes no consumer that publish would refuse", async () => {
  const { url } = await startRegistry();
  const [shop, cron] = [repositoryAt(url), repositoryAt(url, reader({ version: 1, fields: ["wiat"] }))];
  await shop.release("avro", job("s"));
  await shop.publish();
  const { exit, stderr } = await cron.run("deployed", "--consumer", "cron", "--env", "live", "--registry", url);
  expect([exit, stderr]).toEqual([2, expect.stringContaining('Did you mean "wait"')]);
  expect((await shop.publish()).errors).toEqual([]);
});

test("a consumer that drops an event holds its break until that is deployed", async () => {
  const { url } = await startRegistry();
  const [shop, cron] = [repositoryAt(url), repositoryAt(url, reader({ version: 1 }))];
  const live = ["--env", "live", "--registry", url];
  await shop.release("avro", job("s"));
  await shop.publish();
  await cron.run("deployed", "--consumer", "cron", ...live);
  shop.settings({ Job: { consumersComplete: true } });
  await shop.release("avro", job("ms"), breaking);
  cron.write({ "contracts/consumers/cron.json": { owner: "ops", events: {} } });
  await cron.publish();
  expect((await shop.report("can-i-deploy", "--producer", ...live)).errors).toEqual(["delivery/consumer-behind"]);
  const under = async (name) =>
    (await shop.report("can-i-deploy", "--producer", "--env", name, "--registry", url)).errors;
  expect([await under("liev"), await under("prd")]).toEqual([
    ["delivery/environment-unknown"],
    ["delivery/consumer-behind"],
  ]);
  expect((await cron.run("deployed", "--consumer", "cron", ...live)).exit).toBe(0);
  expect((await shop.report("can-i-deploy", "--producer", ...live)).errors).toEqual([]);
});

test.each([
  ["ignores unknown fields", job("s"), job("s", { memo }), { rejectsUnknownFields: true }, undefined],
  ["no longer reads a field", job("s", { memo }), job("s"), {}, ["wait", "memo"]],
])("a consumer that %s holds the producer wherever that is not deployed", async (_, before, after, strict, fields) => {
  const { url } = await startRegistry();
  const file = (more, read) => ({
    "contracts/consumers/cron.json": { owner: "ops", ...more, events: { Job: { version: 1, fields: read } } },
  });
  for (const server of [[], ["--registry", url]]) {
    const shop = repositoryAt(url, file(strict, fields));
    const run = (env, ...args) => shop.run(...args, "--env", env, ...server);
    shop.settings({ Job: { consumersComplete: true } });
    await shop.release("json-schema", before);
    for (const env of ["staging", "live"]) await run(env, "deployed", "--consumer", "cron");
    shop.write(file({}, ["wait"]));
    if (server.length > 0) await shop.publish({ consumers: ["cron"] });
    await run("staging", "deployed", "--consumer", "cron");
    await shop.release("json-schema", after);
    expect((await run("staging", "can-i-deploy", "--producer")).exit).toBe(0);
    expect(await run("live", "can-i-deploy", "--producer")).toMatchObject({
      exit: 1,
      stdout: expect.stringMatching(/last deployed in live, it .*memo/),
    });
  }
});

test("a consumer that must stay strict gets a new field through a break", async () => {
  const { url } = await startRegistry();
  const strict = (version) => ({
    "contracts/consumers/cron.json": { owner: "ops", rejectsUnknownFields: true, events: { Job: { version } } },
  });
  const rows = { "fixtures/rows.jsonl": JSON.stringify({ eventType: "Job", schemaVersion: 1, payload: value }) };
  const [shop, cron] = [repositoryAt(url, rows), repositoryAt(url, strict(1))];
  shop.settings({ Job: { consumersComplete: true } });
  await shop.release("json-schema", job("s"));
  await shop.publish();
  await cron.publish();
  await shop.release("json-schema", job("s", { memo }), { ...breaking, events: ["Job"] });
  const upcaster = "contracts/events/Job/v1-to-v2.ts";
  shop.write({ [upcaster]: shop.read(upcaster).replace(/^ +tools\.todo.*\n/m, "") });
  expect((await shop.publish()).errors).toEqual(["delivery/consumer-behind"]);
  await cron.pull();
  cron.write(strict(2));
  await cron.publish();
  expect((await shop.publish()).errors).toEqual([]);
});

test("a consumer's misspelt event does not replace its record, and a misspelt environment can be removed", async () => {
  const { url } = await startRegistry({ flags: ["--allow-override"] });
  const [shop, cron] = [repositoryAt(url), repositoryAt(url, reader({ version: 1 }))];
  await shop.release("avro", job("s"));
  await shop.publish();
  await cron.publish();
  cron.write({ "contracts/consumers/cron.json": { owner: "ops", events: { Jobs: { version: 1 } } } });
  expect((await cron.publish()).errors).toEqual(["delivery/consumer-invalid"]);

  const deployed = (env) => shop.run("deployed", "--producer", "--env", env, "--registry", url);
  await deployed("live");
  expect((await deployed("liev")).stdout).toContain('Did you mean "live"?');
  const environments = `${url}/outbox/v1/environments`;
  expect((await fetch(`${environments}/liev`, { method: "DELETE" })).status).toBe(200);
  expect(Object.keys(await (await fetch(environments)).json())).toEqual(["live"]);
});

test("a break waits for no consumer of another event", async () => {
  const { url } = await startRegistry();
  const shop = repositoryAt(url, {
    ...schemaFile("avro", job("s", {}, { name: "Task" })),
    "contracts/consumers/tasks.json": { owner: "ops", events: { Task: { version: 1 } } },
  });
  await shop.release("avro", job("s"));
  await shop.publish();
  shop.settings({ Job: { consumersComplete: true } });
  await shop.release("avro", job("ms"), breaking);
  expect((await shop.publish()).errors).toEqual([]);
  await shop.run("deployed", "--consumer", "tasks", "--env", "live");
  expect((await shop.report("can-i-deploy", "--producer", "--env", "live")).errors).toEqual([]);
});

test("a consumer cannot take to reading what is no longer written, whether or not it has pulled", async () => {
  const { url } = await startRegistry();
  const [shop, cron] = [repositoryAt(url), repositoryAt(url, reader({ version: 1, fields: ["wait"] }))];
  const live = ["--env", "live", "--registry", url];
  await shop.release("avro", job("s", { memo: { ...memo, deprecated: true } }));
  await shop.publish();
  await cron.pull();
  await shop.release("avro", job("s"));
  await shop.publish();
  await shop.run("deployed", "--producer", ...live);
  const deploying = async (...where) => (await cron.report("can-i-deploy", "--consumer", "cron", ...where)).errors;
  expect([await deploying(...live), await deploying("--env", "live")]).toEqual([[], ["delivery/environment-unknown"]]);
  cron.write(reader({ version: 1, fields: ["wait", "memo"] }));
  expect([(await cron.publish()).errors, await deploying(...live)]).toEqual([
    ["delivery/consumer-behind"],
    ["delivery/consumer-behind memo"],
  ]);
});

test("no deploy is recorded for another team's consumer, or for a version that was never pulled", async () => {
  const { url } = await startRegistry();
  const [shop, cron] = [repositoryAt(url), repositoryAt(url, reader({ version: 1 }))];
  await shop.release("avro", job("s"));
  await shop.publish();
  await cron.pull();
  await cron.publish();
  await shop.release("avro", job("s", { memo }));
  await shop.publish();
  for (const [file, refusal] of [
    [{ owner: "ads", events: { Job: { version: 1 } } }, "belongs to ops"],
    [{ owner: "ops", events: { Job: { version: 2 } } }, "lacks v2 of Job"],
  ]) {
    cron.write({ "contracts/consumers/cron.json": file });
    expect(await cron.run("deployed", "--consumer", "cron", "--env", "live", "--registry", url)).toMatchObject({
      exit: 2,
      stderr: expect.stringContaining(refusal),
    });
  }
});

test("two repositories share a topic", async () => {
  const { url } = await startRegistry();
  const texts = [];
  for (const [name, field] of [
    ["Job", "memo"],
    ["Task", "note"],
  ]) {
    const shop = repositoryAt(url);
    shop.settings({ [name]: { topic: "work" } });
    await shop.release("json-schema", job("s", { [field]: memo }, { name }));
    const { errors, warnings, text } = await shop.publish();
    expect([errors, warnings]).toEqual([[], ["history/no-fixtures"]]);
    texts.push(/in (work-\w+)/.exec(text)[1]);
  }
  expect(texts).toEqual(["work-value", "work-Task"]);
});

/** `shop` produces Job. `cron` produces Task, and has pulled Job and reads it. */
async function pair(event = job("s"), format = "avro") {
  const { url } = await startRegistry({ flags: ["--allow-override"] });
  const [shop, cron] = [repositoryAt(url), repositoryAt(url)];
  await shop.release(format, event);
  await shop.publish();
  await cron.release("avro", job("s", {}, { name: "Task" }));
  cron.write(reader({ version: 1, fields: ["id", "wait"] }));
  await cron.pull();
  await cron.publish();
  return { url, shop, cron, live: ["--env", "live", "--registry", url] };
}

test("an event is not retired from under a consumer that still runs", async () => {
  const { shop, cron, live } = await pair();
  await cron.run("deployed", "--consumer", "cron", ...live);
  cron.write({ "contracts/consumers/cron.json": { owner: "ops", events: {} } });
  await cron.publish();
  rmSync(join(shop.root, "schemas/Job.avsc"));
  await shop.run("retire", "Job", "--reason", "Unused");
  expect((await shop.publish()).errors).toEqual([]);
  expect((await shop.report("can-i-deploy", "--producer", ...live)).errors).toEqual(["delivery/consumer-behind"]);
});

test("a consumer is told of a correction, and gets no code with the wrong unit", async () => {
  const { shop, cron } = await pair();
  await shop.release("avro", job("ms"), { intent: "correction", reason: "Always ms" });
  expect((await shop.publish({ override: "A correction" })).errors).toEqual([]);
  await cron.pull();
  expect(summarized(await cron.report("check")).warnings).toContain("delivery/consumer-behind");
  expect((await cron.run("generate", "--consumer", "cron")).stderr).toContain("wait, which v2 corrects");
});

test("a pulled event is not the project's to define, deploy or store", async () => {
  const { cron, live } = await pair(job("s", {}, { says: { encoding: "binary" } }), "protobuf");
  expect((await cron.run("sql", "--role", "producer")).stdout).not.toContain("bytea");
  expect((await cron.run("deployed", "--producer", "--version", "Job=1", ...live)).stderr).toContain(
    "does not produce Job",
  );
  await cron.run("deployed", "--producer", "--env", "live");
  expect((await cron.report("can-i-deploy", "--consumer", "cron", "--env", "live")).errors).toEqual([
    "delivery/environment-unknown",
  ]);
  cron.write(schemaFile("avro", job("s", { memo })));
  for (const command of ["check", "release"]) expect((await cron.run(command)).stderr).toContain("defines it too");
});

test("an event moves to another repository", async () => {
  const { shop, cron } = await pair();
  rmSync(join(cron.root, "contracts/events/Job/pulled.json"));
  await cron.release("avro", job("s", { memo }));
  expect((await cron.publish()).errors).toEqual([]);
  rmSync(join(shop.root, "schemas/Job.avsc"));
  await shop.pull({ events: ["Job"] });
  expect((await shop.report("check")).errors).toEqual([]);
  expect(readdirSync(join(shop.root, "contracts/events/Job"))).toContain("v2.json");
});

test("a consumer's deploy is recorded only on the server, and only with versions that something states", async () => {
  const { shop, cron, live } = await pair();
  const record = ["deployed", "--consumer", "cron"];
  expect((await cron.run(...record, "--env", "live")).stderr).toContain("Pass --registry");
  expect((await shop.run(...record, ...live)).stderr).toContain("--version Job=N");
  expect((await shop.run(...record, ...live, "--version", "Job=1")).exit).toBe(0);
});

test("a version that publish refused for a deployed consumer cannot be deployed", async () => {
  const { url } = await startRegistry();
  const [shop, cron] = [repositoryAt(url), repositoryAt(url, reader({ version: 1, fields: ["memo"] }))];
  const live = ["--env", "live", "--registry", url];
  await shop.release("avro", job("s", { memo: { ...memo, deprecated: true } }));
  await shop.publish();
  await shop.run("deployed", "--producer", ...live);
  await shop.release("avro", job("s"));
  await cron.pull();
  await cron.publish();
  await cron.run("deployed", "--consumer", "cron", ...live);
  expect((await shop.report("can-i-deploy", "--producer", ...live)).errors).toEqual(["delivery/consumer-behind"]);
  expect((await cron.run("generate", "--registry", url.replace("//", "//ci:secret@"))).exit).toBe(0);
});
