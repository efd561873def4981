import { create, createMutableRegistry } from "@bufbuild/protobuf";
import * as confluent from "@confluentinc/schemaregistry";
import { SchemaRegistry } from "@kafkajs/confluent-schema-registry";
import { describe, expect, onTestFinished, test } from "vitest";
import { memoryFiles } from "../../src/formats/memory-files.js";
import { compileFile } from "../../src/formats/protobuf/load/file-descriptor.js";
import { startRegistry } from "../support/registry.js";
import { apiOf, avro, cents, euros, json, proto, useRegistry } from "./support.js";

const record = (name, fields) => avro(fields, { name }).schema;
const id = (name) => `https://shop.example/${name}.json`;

/** An order refers to money, which refers to a currency. Each is [reference name, text]. */
const chains = {
  AVRO: [
    ["shop.Currency", record("Currency", [{ name: "code", type: "string" }])],
    [
      "shop.Money",
      record("Money", [
        { name: "units", type: "int" },
        { name: "currency", type: "shop.Currency" },
      ]),
    ],
    ["shop.Order", record("Order", [{ name: "total", type: "shop.Money" }])],
  ],
  JSON: [
    [id("currency"), json({ code: { type: "string" } }, { $id: id("currency") }).schema],
    [
      id("money"),
      json({ units: { type: "integer" }, currency: { $ref: id("currency") } }, { $id: id("money") }).schema,
    ],
    [id("order"), json({ total: { $ref: id("money") } }, { $id: id("order") }).schema],
  ],
  PROTOBUF: [
    ["shop/currency.proto", proto("// ISO 4217.\nmessage Currency { string code = 1; }").schema],
    [
      "shop/money.proto",
      proto('import "shop/currency.proto";\nmessage Money { int32 units = 1; Currency currency = 2; }').schema,
    ],
    ["shop/order.proto", proto('import "shop/money.proto";\n// An order.\nmessage Order { Money total = 1; }').schema],
  ],
};
const types = Object.keys(chains);
const order = { total: { units: 1250, currency: { code: "EUR" } } };

/** Gives the order's schema, with its reference, once all three are registered. */
async function registerChain(type, prefix, register) {
  const earlier = [];
  for (const [index, [name, schema]] of chains[type].entries()) {
    const subject = index === 2 ? `${prefix}-value` : `${prefix}-${index}`;
    // Confluent's Node client loads Avro references in the order that it meets them, so it needs all listed.
    const references = earlier.slice(prefix === "node-AVRO" ? 0 : -1);
    const id = await register(subject, schema, references);
    if (index === 2) return { schema, references, id };
    earlier.push({ name, subject, version: 1 });
  }
}

async function messageType(files, root, name) {
  const { registry } = await compileFile(memoryFiles(files), root);
  return registry.getMessage(name);
}

const server = useRegistry();
const api = apiOf(server);
const kafkajs = (options) => new SchemaRegistry({ host: server.url, ...options });

function node(options) {
  const client = new confluent.SchemaRegistryClient({ baseURLs: [server.url], ...options });
  onTestFinished(() => client.close());
  return client;
}

const VALUE = confluent.SerdeType.VALUE;
const serdes = {
  AVRO: [confluent.AvroSerializer, confluent.AvroDeserializer],
  JSON: [confluent.JsonSerializer, confluent.JsonDeserializer],
  PROTOBUF: [confluent.ProtobufSerializer, confluent.ProtobufDeserializer],
};
const decode = (type, ...message) => new serdes[type][1](node(), VALUE, {}).deserialize(...message);

function encode(descriptor, topic, value, config, headers) {
  const registry = createMutableRegistry(descriptor);
  const serializer = new confluent.ProtobufSerializer(node(), VALUE, { ...config, registry });
  return serializer.serialize(topic, create(descriptor, value), headers);
}

describe("@kafkajs/confluent-schema-registry", () => {
  test.each(types)("registers, encodes and decodes %s with references", async (type) => {
    const register = async (subject, schema, references) =>
      (await kafkajs().register({ type, schema, references }, { subject })).id;
    const { id, schema, references } = await registerChain(type, `kafkajs-${type}`, register);
    const subject = `kafkajs-${type}-value`;
    expect(await register(subject, schema, references)).toBe(id);
    expect(await kafkajs().getRegistryIdBySchema(subject, { type, schema })).toBe(id);
    expect(await kafkajs().getLatestSchemaId(subject)).toBe(id);
    expect(await kafkajs().decode(await kafkajs().encode(id, order))).toMatchObject(order);
  });

  test("its BACKWARD lets no field go, and its error explains a new unit", async () => {
    const register = ({ schema }) => kafkajs().register({ type: "AVRO", schema }, { subject: "paid" });
    await register(cents("note"));
    expect(await api.get("/config/paid")).toMatchObject({ compatibilityLevel: "BACKWARD" });
    await expect(register(cents())).rejects.toThrow("semantics/field-removed");
    await expect(register(euros("note"))).rejects.toThrow("v1 counts minor units; this change counts major units");
    await register(cents("note", "more"));
  });
});

describe("@confluentinc/schemaregistry", () => {
  const orderType = () => messageType(Object.fromEntries(chains.PROTOBUF), "shop/order.proto", "shop.Order");

  test.each(types)("registers, encodes and decodes %s with references", async (schemaType) => {
    const topic = `node-${schemaType}`;
    await registerChain(schemaType, topic, (subject, schema, references) =>
      node().register(subject, { schemaType, schema, references }),
    );
    const config = { useLatestVersion: true };
    const bytes =
      schemaType === "PROTOBUF"
        ? await encode(await orderType(), topic, order, config)
        : await new serdes[schemaType][0](node(), VALUE, config).serialize(topic, order);
    expect(await decode(schemaType, topic, bytes)).toMatchObject(order);
  });

  test.each(["AVRO", "JSON"])("registers the %s schema that it derives from a value", async (type) => {
    const topic = `derived-${type}`;
    const bytes = await new serdes[type][0](node(), VALUE, { autoRegisterSchemas: true }).serialize(topic, order);
    expect(await decode(type, topic, bytes)).toMatchObject(order);
  });

  test("registers descriptors, which the other client reads as text, and finds a schema by its GUID", async () => {
    const [descriptor, headers] = [await orderType(), {}];
    const bytes = await encode(descriptor, "auto", order, { autoRegisterSchemas: true });
    expect(await api.get("/subjects?subjectPrefix=shop")).toEqual(["shop/currency.proto", "shop/money.proto"]);
    expect(await decode("PROTOBUF", "auto", bytes)).toMatchObject(order);
    expect(await kafkajs().decode(bytes)).toMatchObject(order);
    expect(await encode(descriptor, "auto", order, { useSchemaId: bytes.readInt32BE(1) })).toEqual(bytes);
    const bare = await encode(
      descriptor,
      "auto",
      order,
      { schemaIdSerializer: confluent.HeaderSchemaIdSerializer },
      headers,
    );
    expect(await decode("PROTOBUF", "auto", bare, headers)).toMatchObject(order);
  });

  test("a descriptor is the same schema as its text, and its annotations count", async () => {
    const text = (unit, more = "") =>
      proto(`import "outbox/v1/annotations.proto";
import "google/protobuf/timestamp.proto";
// A payment.
message Payment {
  int32 amount = 1 [(outbox.v1.field) = { currency: "EUR", unit: "${unit}" }];
  google.protobuf.Timestamp at = 2;
  // In milliseconds.
  int32 delay = 3;
  ${more}
}`);
    const send = async (...source) =>
      encode(
        await messageType({ "p.proto": text(...source).schema }, "p.proto", "shop.Payment"),
        "annotated",
        { amount: 5 },
        {
          autoRegisterSchemas: true,
        },
      );
    const { id } = await api.register("annotated-value", text("money.minor"));
    const bytes = await send("money.minor");
    expect(bytes.readInt32BE(1)).toBe(id);
    expect(await decode("PROTOBUF", "annotated", bytes)).toMatchObject({ amount: 5 });
    const served = await api.get(`/schemas/ids/${id}?format=serialized`);
    expect(await api.ok("POST", "/subjects/annotated-value", served)).toMatchObject({ id });
    await expect(send("money.major")).rejects.toThrow("semantics/unit-changed");
    expect((await send("money.minor", "string note = 4;")).readInt32BE(1)).toBeGreaterThan(id);
    const { schema, ...rest } = text("money.minor", "string note = 4;");
    for (const [from, to, rule] of [
      ["milliseconds", "seconds", "semantics/unit-changed"],
      [/\[\(outbox.*\]|\/\/.*/g, "", "semantics/meaning-removed"],
    ])
      expect(await api.refused("annotated-value", { ...rest, schema: schema.replace(from, to) })).toContain(rule);
  });
});

test("both clients get in with a token", async () => {
  const guarded = await startRegistry();
  const token = await guarded.token("write");
  const host = guarded.url;
  const schema = { type: "AVRO", ...cents() };
  await expect(kafkajs({ host }).register(schema, { subject: "s" })).rejects.toMatchObject({ status: 401 });
  const { id } = await kafkajs({ host, auth: { username: "any", password: token } }).register(schema, { subject: "s" });
  for (const credentials of [
    { basicAuthCredentials: { credentialsSource: "USER_INFO", userInfo: `any:${token}` } },
    { bearerAuthCredentials: { credentialsSource: "STATIC_TOKEN", token, logicalCluster: "c", identityPoolId: "p" } },
  ])
    expect(await node({ baseURLs: [host], ...credentials }).getId("s", cents())).toBe(id);
});
