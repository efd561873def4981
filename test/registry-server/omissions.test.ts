// What Confluent's registry lets a request leave out.
import { expect, test } from "vitest";
import { apiOf, avro, cents, proto, useRegistry } from "./support.js";

const api = apiOf(useRegistry());
const ruleSet = { domainRules: [{ name: "encrypt", kind: "TRANSFORM", mode: "WRITEREAD", type: "ENCRYPT" }] };

test("a producer that sends no metadata or rules finds its version, and its next one keeps them", async () => {
  const metadata = (version) => ({ properties: { owner: "finance", "confluent:version": version } });
  const { id } = await api.register("ruled", { ...cents(), metadata: metadata("1"), ruleSet });
  expect(await api.ok("POST", "/subjects/ruled", cents())).toMatchObject({ id, version: 1 });
  expect(await api.register("ruled", cents("note"))).toMatchObject({ version: 2, metadata: metadata("2"), ruleSet });
  for (const [schema, version] of [
    [cents(), 1],
    [cents("note"), 2],
  ])
    expect(await api.register("ruled", { ...schema, metadata: null })).toMatchObject({ version });
  const cleared = await api.register("ruled", { ...cents("note"), ruleSet: {} });
  expect([cleared.version, cleared.ruleSet, cleared.metadata]).toEqual([3, undefined, metadata("3")]);
});

test("rules can be added without sending the schema again", async () => {
  const { schema } = await api.register("later", proto("message Later {}"));
  expect(await api.register("later", { ruleSet })).toMatchObject({
    version: 2,
    schemaType: "PROTOBUF",
    schema,
    ruleSet,
  });
  for (const [subject, body] of [
    ["none", { ruleSet }],
    ["later", {}],
  ])
    expect(await api.code("POST", `/subjects/${subject}/versions`, body)).toBe(42201);
});

test("a reference's version -1 is the latest, and a schema with its references written out is the same", async () => {
  const money = (...more) => ({
    type: "record",
    name: "Money",
    fields: ["units", ...more].map((name) => ({ name, type: "int", default: 0 })),
  });
  for (const fields of [[], ["nanos"]]) await api.register("money", avro([], money(...fields)));
  const order = (subject) => ({
    ...avro([{ name: "total", type: "Money" }]),
    references: [{ name: "shop.Money", subject, version: -1 }],
  });
  const { id, references } = await api.register("order", order("money"));
  expect(references).toMatchObject([{ version: 2 }]);
  expect(await api.ok("POST", "/subjects/order", order("money"))).toMatchObject({ id });
  expect(await api.code("POST", "/subjects/order/versions", order("none"))).toBe(42201);

  const total = { name: "total", type: money("nanos") };
  expect(await api.register("order", avro([total]))).toMatchObject({ id, version: 1 });
  expect(await api.register("order", avro([{ ...total, doc: "New" }]))).toMatchObject({ version: 2 });

  for (const subject of ["order", "money"]) await api.ok("DELETE", `/subjects/${subject}`);
  expect(await api.get("/subjects/money/versions/2/referencedby")).toEqual([]);
  expect(await api.get("/subjects/money/versions/2/referencedby?deleted=true&limit=0")).toEqual([id]);
});

test("Confluent's own options need no import, as Kafka Connect writes them", async () => {
  const row = (type) =>
    proto(
      `message Value { ${type} n = 1 [(confluent.field_meta) = { params: [{ key: "connect.type", value: "int16" }] }]; }`,
    );
  expect(await api.register("connect", row("int32"))).toMatchObject({ schema: row("int32").schema });
  await api.register("flink", { ...row("int32"), schema: row("int32").schema.replace("shop", "io.confluent.rows") });
  expect(await api.refused("connect", row("string"))).not.toEqual([]);
  expect(await api.get("/subjects?subjectPrefix=:.:conn")).toEqual(["connect"]);
});
