import { expect, test } from "vitest";
import { connect } from "../../src/registry/client/connect.js";
import { listen } from "../publish/foreign-registry.js";
import { startRegistry } from "../support/registry.js";
import { apiOf, avro, cents, json } from "./support.js";

const range = (length) => Array.from({ length }, (_, index) => index);

test("references may hold 16 MiB, however indirect", async () => {
  const api = apiOf(await startRegistry());
  const large = json({}, { description: "x".repeat(3.9 * 2 ** 20) });
  for (const index of range(5)) await api.register(`p${index}`, large);
  const using = (...subjects) => ({
    ...json(Object.fromEntries(subjects.map((subject) => [subject, { $ref: `${subject}.json` }]))),
    references: subjects.map((subject) => ({ name: `${subject}.json`, subject, version: 1 })),
  });
  await api.register("four", using("p0", "p1", "p2", "p3"));
  expect(await api.call("POST", "/subjects/five/versions", using("four", "p4"))).toMatchObject({
    status: 422,
    body: { message: expect.stringContaining("more than 16 MiB") },
  });
});

test("a schema that exhausts its thread's heap is refused, and the server goes on", async () => {
  // The flag also shrinks each thread's heap, which then fills sooner.
  const api = apiOf(await startRegistry({ env: { NODE_OPTIONS: "--max-old-space-size=60" } }));
  const wide = json(Object.fromEntries(range(200_000).map((index) => [`f${index}`, {}])));
  expect(await api.call("POST", "/subjects/wide/versions", wide)).toMatchObject({
    status: 422,
    body: { message: expect.stringContaining("its limit of 512 MB") },
  });
  expect(await api.register("paid", cents())).toMatchObject({ id: 1 });
});

test("an answer may be 64 MB, and a subject that is larger is fetched a version at a time", async () => {
  const entry = { subject: "s", version: 1, id: 1, ...cents() };
  const answers = {
    "/subjects": ["s"],
    "/outbox/v1": { product: "outbox-schema", apiVersion: 1 },
    "/subjects/s/versions": [1],
    "/subjects/s/versions/1": entry,
  };
  const url = await listen(({ url: path }, response) =>
    response.end(JSON.stringify(answers[path]) ?? Buffer.alloc(64 * 2 ** 20 + 1, " ")),
  );
  const { reader, client } = await connect(url);
  expect(await reader.entries("s")).toMatchObject([entry]);
  await expect(client.schema(1)).rejects.toThrow("over the limit of 64 MB");
});

test("the catalog shows a diff of up to 3,000 lines", async () => {
  const api = apiOf(await startRegistry());
  // Each field is printed on six lines.
  const field = (index) => ({ name: `f${index}`, type: "int", doc: "long ".repeat(30), default: 0 });
  const pageAdding = async (count) => {
    for (const fields of [1, count + 1]) await api.register(`d${count}`, avro(range(fields).map(field)));
    return api.get(`/catalog/events/d${count}/v2.html`);
  };
  expect((await pageAdding(500)).match(/<td class="new">/g)).toHaveLength(3000);
  expect(await pageAdding(501)).toContain("Too many lines differ");
});
