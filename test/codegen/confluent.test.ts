import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { schemaFormat } from "../../src/formats/index.js";
import { loadHistories } from "../../src/history/events.js";
import { openProject } from "../../src/history/project.js";
import { project, repository } from "../support/cli.js";
import { codecsFor, codecsOf, failure, ledger, object, payment, payments, proto } from "./support.js";

const require = createRequire(import.meta.url);
const confluent = require("@confluentinc/schemaregistry");
const { SchemaRegistry } = require("@kafkajs/confluent-schema-registry");
const { create, createFileRegistry, fromBinary, toBinary } = require("@bufbuild/protobuf");
const { FileDescriptorProtoSchema, FileDescriptorSetSchema } = require("@bufbuild/protobuf/wkt");

const ID = 70_000;
const ANNOTATIONS = "outbox/v1/annotations.proto";
const TYPES = { protobuf: "PROTOBUF", "json-schema": "JSON", avro: "AVRO" };

/** Serves the event's schema as `publish` would register it, under one id, to both clients. */
async function registryFor(folder, event) {
  const histories = await loadHistories(openProject(folder.root));
  const { contract } = histories.find((history) => history.event === event).versions.at(-1);
  const schema = await (await schemaFormat(contract.format)).print(contract);
  const descriptors = contract.format === "protobuf" ? compileProto(schema) : undefined;
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://localhost");
    const serialized = descriptors && searchParams.get("format") === "serialized";
    const entry = (name) =>
      Buffer.from(toBinary(FileDescriptorProtoSchema, descriptors.getFile(name).proto)).toString("base64");
    const references =
      serialized && schema.includes(ANNOTATIONS)
        ? [{ name: ANNOTATIONS, subject: "annotations", version: 1 }]
        : undefined;
    const event = {
      id: ID,
      schema: serialized ? entry("event.proto") : schema,
      schemaType: TYPES[contract.format],
      references,
    };
    const body = {
      [`/schemas/ids/${ID}`]: event,
      "/subjects/topic-value": event,
      "/subjects/annotations/versions/1": serialized && { schema: entry(ANNOTATIONS), schemaType: "PROTOBUF" },
    }[pathname];
    response.writeHead(body ? 200 : 404, { "content-type": "application/vnd.schemaregistry.v1+json" });
    response.end(JSON.stringify(body || { error_code: 40403, message: "not found" }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, descriptors };
}

function compileProto(text) {
  const { root } = project({ "event.proto": text });
  cpSync(join(repository, "assets/proto"), root, { recursive: true });
  const buf = join(repository, "node_modules/@bufbuild/buf/bin/buf");
  const image = execFileSync(
    process.execPath,
    [buf, "build", "--as-file-descriptor-set", "--exclude-source-info", "-o", "-"],
    { cwd: root },
  );
  return createFileRegistry(fromBinary(FileDescriptorSetSchema, image));
}

const asNumbers = { ...payment, amount: 10000, net: 9700, fee: 300 };

describe.each(Object.keys(payments))("%s", (format) => {
  async function setUp() {
    const folder = project(payments[format]);
    const { PaymentSettled, decodeEvent } = await codecsOf(folder);
    const read = (value) => decodeEvent({ value }, { eventType: "PaymentSettled" }).payload;
    const { value } = PaymentSettled.toKafka(payment, { schemaId: ID });
    return { ...(await registryFor(folder, "PaymentSettled")), read, value };
  }

  test("round-trips with @kafkajs/confluent-schema-registry", async () => {
    const { url, read, value } = await setUp();
    const client = new SchemaRegistry({ host: url }, { JSON: { strict: false, logger: false } });
    const { payment_id: paymentId, ...amounts } = asNumbers;
    const theirs = format === "protobuf" ? { paymentId, ...amounts } : asNumbers;
    const decoded = await client.decode(value);
    expect(Object.entries(decoded).map(([name, held]) => `${name} ${held}`)).toEqual(
      Object.entries(theirs).map((pair) => pair.join(" ")),
    );
    expect(read(await client.encode(ID, theirs))).toEqual(payment);
  });

  test("round-trips with @confluentinc/schemaregistry", async () => {
    const { url, descriptors, read, value } = await setUp();
    const client = new confluent.SchemaRegistryClient({ baseURLs: [url] });
    const name = { protobuf: "Protobuf", "json-schema": "Json", avro: "Avro" }[format];
    const theirs = await new confluent[`${name}Deserializer`](client, confluent.SerdeType.VALUE, {}).deserialize(
      "topic",
      value,
    );
    const { payment_id: paymentId, ...amounts } = payment;
    expect(theirs).toMatchObject(format === "protobuf" ? { paymentId, ...amounts } : asNumbers);
    const serializer = new confluent[`${name}Serializer`](client, confluent.SerdeType.VALUE, {
      useSchemaId: ID,
      registry: descriptors,
    });
    const written = await serializer.serialize("topic", theirs);
    expect(written).toEqual(value);
    expect(read(written)).toEqual(payment);
  });
});

test("a nested message is framed with its indexes", async () => {
  const folder = project({
    "schemas/a.proto": proto(
      "message Outer { message Other { int32 a = 1; } message Inner { option (outbox.v1.event) = {}; Other other = 1; } }",
    ),
  });
  const { Inner } = await codecsOf(folder);
  const { url, descriptors } = await registryFor(folder, "Inner");
  const client = new confluent.SchemaRegistryClient({ baseURLs: [url] });
  const serializer = new confluent.ProtobufSerializer(client, confluent.SerdeType.VALUE, {
    useSchemaId: ID,
    registry: descriptors,
  });
  const message = [...descriptors].find(({ typeName }) => typeName.endsWith("Inner"));
  const written = await serializer.serialize("topic", create(message, { other: { a: 5 } }));
  expect(Inner.toKafka({ other: { a: 5 } }, { schemaId: ID }).value).toEqual(written);
  expect(Inner.decode(written)).toEqual({ other: { a: 5 } });
});

test("recorded ids frame by default, and tell a bare record's type and version", async () => {
  const schema = object({ wait: { type: "integer" } });
  const versions = [{ schema }, { schema, kind: "breaking", upcaster: "(old) => ({ wait: old.wait * 60 })" }];
  const registries = { "http://live/": { Job: { 1: 11, 2: 12 } }, "http://test": { Job: { 1: 1 } } };
  const files = {
    ...(await ledger("Job", "json-schema", versions)),
    "contracts/registry-ids.json": { formatVersion: 1, registries },
  };
  const { Job, decodeEvent } = await codecsFor(files, { registry: "http://live" });
  const framed = (id) => Buffer.concat([Buffer.of(0, 0, 0, 0, id), Buffer.from('{"wait":2}')]);
  expect(Job.toKafka({ wait: 2 }).value).toEqual(framed(12));
  expect(Job.toKafka({ wait: 2 }, { schemaId: null }).value.toString()).toBe('{"wait":2}');
  expect(decodeEvent({ value: framed(11) })).toMatchObject({
    eventType: "Job",
    schemaVersion: 1,
    payload: { wait: 120 },
  });
  expect(failure(() => decodeEvent({ value: framed(13) }, { eventType: "Job" })).code).toBe("unknown-version");
  expect(failure(() => decodeEvent({ value: framed(13) })).message).toContain("schema id 13 tells none");
  const behind = await codecsFor(files, { registry: "http://test" });
  expect(() => behind.Job.toKafka({ wait: 2 })).toThrow("v2 of Job has not been published");
});

test("a GUID in the header may be of a version that breaks, as may an id that was not recorded", async () => {
  const files = {
    ...(await ledger("Job", "json-schema", [{ schema: object({ wait: { type: "integer" } }) }])),
    "contracts/registry-ids.json": { formatVersion: 1, registries: { "http://live": { Job: { 1: 11 } } } },
  };
  const headers = { eventType: "Job", __value_schema_id: Buffer.from(`01${"ab".repeat(16)}`, "hex") };
  const message = { value: Buffer.from('{"wait":2}'), headers };
  const { decodeEvent } = await codecsFor(files);
  expect(failure(() => decodeEvent(message)).code).toBe("unknown-version");
  expect(decodeEvent({ ...message, headers: { ...headers, schemaVersion: "1" } }).payload).toEqual({ wait: 2 });
  const withoutIds = await codecsFor(files, { registry: "none" });
  expect(withoutIds.decodeEvent(message).payload).toEqual({ wait: 2 });
});
