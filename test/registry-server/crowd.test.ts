// The server shares compiler runs, commits and proofs among requests. None may gain or lose by its neighbours.
import { expect, test } from "vitest";
import { RegistryClient } from "../../src/registry/client/confluent.js";
import { OutboxApi } from "../../src/registry/client/outbox-api.js";
import { apiOf, avro, json, onBothStores, payments, proto } from "./support.js";

const range = (length) => Array.from({ length }, (_, index) => index);

onBothStores(["--allow-override"], (registry) => {
  const api = apiOf(registry);

  test("each of many Protobuf files at once gets its own answer", async () => {
    const file = (index, type = "int32") => proto(`message Crowd { ${type} field_${index} = 1; }`);
    for (const broken of [-1, 7]) {
      const sent = range(12).map((index) => file(broken + 1 + index, index === broken ? "Missing" : undefined));
      const answers = await Promise.all(
        sent.map((body, index) => api.call("POST", `/subjects/crowd${broken}-${index}/versions`, body)),
      );
      for (const [index, { body }] of answers.entries())
        if (index === broken) expect(body.message).toMatch(/schema\.proto:3.*Missing/);
        else expect(body.schema).toBe(sent[index].schema);
    }
  });

  test("a write that is refused half-way leaves nothing, and those beside it stand", async () => {
    const subjects = range(12).map((index) => `shared-${index}`);
    const part = (index) => proto(`message Part { int32 field_${index} = 1; }`);
    for (const subject of subjects) await api.register(subject, avro([]));
    await api.register("parts", proto("message Part {}"));
    await api.register("parts", part(1));
    const references = [{ name: "part.proto", subject: "parts", version: 1 }];
    await api.register("whole", proto('import "part.proto"; message Whole { Part part = 1; }', references));
    // Version 2 is deleted before version 1 is found to be in use.
    const doomed = subjects.flatMap((subject) => [subject, "parts"]);
    const answers = await Promise.all(doomed.map((subject) => api.call("DELETE", `/subjects/${subject}`)));
    expect(answers.map(({ status }) => status)).toEqual(subjects.flatMap(() => [200, 422]));
    expect(await api.get("/subjects?subjectPrefix=shared")).toEqual([]);
    expect(await api.get("/subjects/parts/versions")).toEqual([1, 2]);
  });

  test("a change that passed under one level, history or list of consumers is judged anew under another", async () => {
    const [first, second] = [payments.AVRO("money.minor", "note"), payments.AVRO("money.minor")];
    await api.ok("PUT", "/config/lax?override=test", { compatibility: "BACKWARD" });
    for (const subject of ["lax", "strict"]) await api.register(subject, first);
    await api.register("lax", second);
    expect(await api.refused("strict", second)).toEqual(["semantics/field-removed"]);

    const [kept, dropped] = [
      json({ a: { type: "string" }, b: { type: "string", deprecated: true } }),
      json({ a: { type: "string" } }),
    ];
    for (const subject of ["Unread", "Read"]) await api.register(subject, kept);
    await api.ok("PUT", "/outbox/v1/consumers/reader", { owner: "o", events: { Read: { version: 1, fields: ["b"] } } });
    await api.register("Unread", dropped);
    expect(await api.refused("Read", dropped)).toHaveLength(1);
  });

  test("a lookup that is cut short is read to its end", async () => {
    const subjects = range(3).map((index) => `large-${index}`);
    for (const subject of subjects) await api.register(subject, avro([], { doc: subject.repeat(220_000) }));
    expect(await api.ok("POST", "/outbox/v1/lookup/subjects", subjects)).toHaveLength(2);
    const outbox = await OutboxApi.of(new RegistryClient(registry.url, { env: {} }));
    const found = await Promise.all([...subjects, "none"].map(outbox.entries));
    expect(found.map((entries) => entries[0]?.subject)).toEqual([...subjects, undefined]);
  });
});
