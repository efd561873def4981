import { runInNewContext } from "node:vm";
import { describe, expect, test } from "vitest";
import { compileDecoder, compileReader } from "../../src/codegen/reader.js";
import { loadHistories } from "../../src/history/events.js";
import { formatMarkerFile } from "../../src/history/ledger-file.js";
import { openProject } from "../../src/history/project.js";
import { project } from "../support/cli.js";
import { codecsFor, codecsOf, failure, ledger, object, proto } from "./support.js";

const historyOf = async (files) => (await loadHistories(openProject(project(files).root)))[0];

/** `Job`, with integer fields. Those after the first may be missing from older payloads. */
const job = {
  protobuf: (...names) => proto(`message Job { ${names.map((name, at) => `int32 ${name} = ${at + 1};`).join(" ")} }`),
  "json-schema": (...names) =>
    object(Object.fromEntries(names.map((name) => [name, { type: "integer" }])), { required: names.slice(0, 1) }),
  avro: (...names) => ({
    type: "record",
    name: "Job",
    fields: names.map((name, at) => ({ name, type: "int", ...(at > 0 && { default: 0 }) })),
  }),
};

describe.each(Object.keys(job))("%s", (format) => {
  const schema = job[format];
  const versions = [
    { schema: schema("wait") },
    { schema: schema("wait", "tries") },
    { schema: schema("wait", "tries"), kind: "breaking", upcaster: "(old: any) => ({ ...old, wait: old.wait * 60 })" },
    { schema: schema("wait", "tries", "rank") },
    {
      schema: schema("wait", "tries", "rank"),
      kind: "breaking",
      upcaster: "(old: any) => ({ ...old, wait: old.wait * 1000 + (old.rank ?? 0) })",
    },
  ];
  const at = async (version, files = {}) =>
    codecsFor({ ...(await ledger("Job", format, versions.slice(0, version))), ...files });
  const rowsOf = ({ Job }, value) =>
    ["json", "binary"].map((encoding) => Job.toRow(value, { aggregateId: "a", encoding }));

  test("reads every version through the chain of upcasters, and newer ones only if they allow it", async () => {
    const [v1, v2, v3, v4, v5] = await Promise.all([1, 2, 3, 4, 5].map((version) => at(version)));
    for (const row of rowsOf(v1, { wait: 2 }))
      expect(v5.decodeEvent(row)).toMatchObject({ schemaVersion: 1, payload: { wait: 120_000 } });
    for (const row of rowsOf(v2, { wait: 2, tries: 3 })) {
      expect(v4.Job.decode(row.payload, 2)).toMatchObject({ wait: 120, tries: 3 });
      expect(v1.decodeEvent(row).payload).toEqual({ wait: 2 });
      expect(v1.Job.decode(row.payload, row)).toEqual({ wait: 2 });
      expect(failure(() => v1.Job.decode(row.payload, 2)).code).toBe("unknown-version");
    }
    for (const row of rowsOf(v4, { wait: 2, tries: 3, rank: 4 })) {
      expect(v5.decodeEvent(row).payload).toEqual({ wait: 2004, tries: 3, rank: 4 });
      expect(v3.decodeEvent(row).payload).toEqual({ wait: 2, tries: 3 });
      const error = failure(() => v2.decodeEvent(row));
      expect(error).toBeInstanceOf(v2.DecodeError);
      expect(error).toMatchObject({
        code: "unknown-version",
        message: expect.stringContaining("a reader of v3 or later"),
      });
    }
    for (const version of [0, -1, 1.5, "0", Number.NaN])
      expect(failure(() => v2.Job.decode('{"wait":1}', version)).code).toBe("unknown-version");
  });

  test("never guesses the version of a payload", async () => {
    const [v1, v2, v3] = await Promise.all([1, 2, 3].map((version) => at(version)));
    for (const { payload } of rowsOf(v1, { wait: 2 })) expect(v2.Job.decode(payload).wait).toBe(2);
    for (const { payload } of rowsOf(v2, { wait: 2, tries: 3 })) {
      expect(v2.Job.decode(payload)).toEqual({ wait: 2, tries: 3 });
      expect(failure(() => v3.Job.decode(payload)).code).toBe("ambiguous-version");
    }
    for (const { payload } of rowsOf(v2, { wait: 0, tries: 3 }))
      expect(v3.Job.decode(payload)).toEqual({ wait: 0, tries: 3 });

    const assignVersions = [
      { when: 'occurredAt < "2026-01-01"', version: 2 },
      { when: "payload.tries >= 100", version: 3 },
    ];
    const { decodeEvent } = await at(3, { "outbox-schema.json": { events: { Job: { assignVersions } } } });
    const read = ({ payload }, created_at) => decodeEvent({ event_type: "Job", payload, created_at }).payload.wait;
    for (const row of rowsOf(v2, { wait: 2, tries: 3 })) {
      expect(read(row, new Date("2025-12-31T23:59:59Z"))).toBe(120);
      expect(failure(() => read(row, new Date("2026-01-01"))).code).toBe("ambiguous-version");
      expect(failure(() => read(row, undefined)).code).toBe("ambiguous-version");
    }
    for (const row of rowsOf(v3, { wait: 2, tries: 100 })) expect(read(row, new Date("2026-02-01"))).toBe(2);
  });

  test("a row whose time is not seen falls through to no version, and one in any case style is read by its own", async () => {
    const assignVersions = [
      { when: 'occurredAt >= "2026-01-01"', version: 3 },
      { when: "true", version: 2 },
    ];
    const { Job, decodeEvent } = await at(3, { "outbox-schema.json": { events: { Job: { assignVersions } } } });
    for (const { payload } of rowsOf({ Job }, { wait: 2, tries: 3 })) {
      const row = { event_type: "Job", payload, written_on: "2025-05-01" };
      for (const read of [() => Job.decode(payload), () => Job.decode(payload, row), () => decodeEvent(row)])
        expect(failure(read).code).toBe("ambiguous-version");
      expect(decodeEvent(row, { columns: { occurredAt: "written_on" } }).payload.wait).toBe(120);
      const written = [{ created_at: new Date("2026-05-01") }, { occurredAt: "2025-05-01" }, { schema_version: "3" }];
      expect(written.map((columns) => Job.decode(payload, columns).wait)).toEqual([2, 120, 2]);
      expect(failure(() => Job.decode(payload, { schema_version: 5, min_reader: 5 })).code).toBe("unknown-version");
    }
  });

  test("a row whose payload column is not found is refused", async () => {
    const { decodeEvent } = await at(1);
    const row = { id: 1, event_type: "Job", schema_version: 1, content: '{"wait":2}' };
    expect(failure(() => decodeEvent(row)).message).toContain("no payload column");
    expect(decodeEvent(row, { columns: { payload: "content" } }).payload).toEqual({ wait: 2 });
    expect(decodeEvent({ event_type: "Job", wait: 2 }).payload).toEqual({ wait: 2 });
  });

  test("a column that no version rests on may hold anything", async () => {
    const { Job } = await at(1);
    expect(Job.decode('{"wait":2}', { timestamp: { seconds: 1 }, aggregateVersion: "a1" })).toEqual({ wait: 2 });
  });

  test("a withdrawn version still reads, and is no longer written", async () => {
    const withdrawn = (version) => ({
      [`contracts/events/Job/v${version}.withdrawn.json`]: formatMarkerFile("undone"),
    });
    const back = {
      "contracts/events/Job/v3-to-v2.ts": "export default (old: any) => ({ ...old, wait: old.wait / 60 });",
    };
    const [v2, v3, lessV2, lessV3] = await Promise.all([
      at(2),
      at(3),
      at(2, withdrawn(2)),
      at(3, { ...withdrawn(3), ...back }),
    ]);
    expect([lessV2.Job.schemaVersion, lessV3.Job.schemaVersion]).toEqual([1, 2]);
    for (const row of rowsOf(v2, { wait: 2, tries: 3 })) expect(lessV2.decodeEvent(row).payload).toEqual({ wait: 2 });
    for (const row of rowsOf(v3, { wait: 120, tries: 3 }))
      expect(lessV3.decodeEvent(row).payload).toEqual({ wait: 2, tries: 3 });
    // What follows the withdrawal goes on from v2, in v2's units.
    expect(failure(() => v3.Job.decode('{"wait":2}', { schemaVersion: 4, minReader: 1 })).code).toBe("unknown-version");
  });
});

test("an upcaster that fails, or gives an invalid value, is a typed error that quotes no value", async () => {
  const schema = job["json-schema"]("wait");
  const upcaster =
    "(old: any) => { if (old.wait === 7) throw new Error('secret 7'); const note = `a\n    b`; return { wait: old.wait === 1 ? 'x' : note.length }; }";
  const { Job } = await codecsFor(
    await ledger("Job", "json-schema", [{ schema }, { schema, kind: "breaking", upcaster }]),
  );
  expect(failure(() => Job.decode({ wait: 1 }, 1))).toMatchObject({ code: "upcast", path: "wait" });
  expect(failure(() => Job.decode({ wait: 7 }, 1))).toMatchObject({
    code: "upcast",
    message: expect.not.stringContaining("secret"),
  });
  expect(failure(() => Job.decode({ wait: 7 })).code).toBe("ambiguous-version");
  expect(Job.decode({ wait: 2 }, 1)).toEqual({ wait: 7 });
});

test("an upcaster that uses a name which it lacks says which", async () => {
  const schema = job["json-schema"]("wait");
  const upcaster = "(old) => ({ wait: old.wait * PER_MINUTE })";
  const { Job } = await codecsFor(
    await ledger("Job", "json-schema", [{ schema }, { schema, kind: "breaking", upcaster }]),
  );
  expect(() => Job.decode({ wait: 7 }, 1)).toThrow("the upcaster threw ReferenceError: PER_MINUTE is not defined");
});

test("a conversion that would round says so", async () => {
  const schema = job["json-schema"]("wait");
  const upcaster = '(old, tools) => ({ wait: tools.rescale(old.wait, "number", 1, 3) })';
  const { Job } = await codecsFor(
    await ledger("Job", "json-schema", [{ schema }, { schema, kind: "breaking", upcaster }]),
  );
  expect(Job.decode({ wait: 6 }, 1)).toEqual({ wait: 2 });
  expect(() => Job.decode({ wait: 7 }, 1)).toThrow("cannot convert v1 to v2: the value cannot be held exactly");
});

test("a version may be given as a header or a bigint column gives it", async () => {
  const upcaster = "(old: any) => ({ wait: old.wait * 60 })";
  const schema = job.protobuf("wait");
  const { Job } = await codecsFor(
    await ledger("Job", "protobuf", [{ schema }, { schema, kind: "breaking", upcaster }]),
  );
  const bytes = Job.encode({ wait: 2 });
  for (const written of ["1", 1n, { schemaVersion: "1" }, { schemaVersion: Buffer.from("1"), minReader: null }])
    expect(Job.decode(bytes, written)).toEqual({ wait: 120 });
  expect(Job.decode(bytes, { schemaVersion: "3", minReader: "2" })).toEqual({ wait: 2 });
  for (const written of ["", "v1", true]) expect(failure(() => Job.decode(bytes, written)).code).toBe("malformed");
});

test("a newer break is refused, in whatever form Kafka's clients name it", async () => {
  const { Job, decodeEvent } = await codecsFor(await ledger("Job", "protobuf", [{ schema: job.protobuf("wait") }]));
  const value = Job.encode({ wait: 2 });
  const messageOf = (version) => ({
    value,
    headers: { eventType: "Job", schemaVersion: Buffer.from(version), minReader: Buffer.from(version) },
  });
  const ways = [
    ({ headers }) => Job.decode(value, headers.schemaVersion),
    ({ headers }) => Job.decode(value, Uint8Array.from(headers.schemaVersion)),
    (message) => Job.decode(value, message),
    ({ headers }) =>
      Job.decode(value, { value, headers: { ce_schemaversion: Buffer.from(`"${headers.schemaVersion}"`) } }),
    (message) => Job.decode(value, { topic: "jobs", message }),
    ({ headers }) => Job.decode(value, { minReader: headers.minReader }),
    ({ headers }) =>
      decodeEvent({ value, headers: Object.entries(headers).map(([name, held]) => ({ [name]: held })) }).payload,
  ];
  for (const read of ways) {
    expect(read(messageOf("1"))).toEqual({ wait: 2 });
    expect(failure(() => read(messageOf("2"))).code).toBe("unknown-version");
  }
});

test("bytes from a test runner's sandbox are bytes, and what is neither bytes nor JSON is no empty event", async () => {
  const { Job, decodeEvent } = await codecsFor(await ledger("Job", "protobuf", [{ schema: job.protobuf("wait") }]));
  const foreign = runInNewContext("Uint8Array").from(Job.encode({ wait: 2 }));
  expect(Job.decode(foreign)).toEqual({ wait: 2 });
  expect(decodeEvent({ eventType: "Job", payload: foreign }).payload).toEqual({ wait: 2 });
  expect(decodeEvent({ headers: { eventType: "Job" }, key: null, value: foreign }).payload).toEqual({ wait: 2 });
  for (const payload of [foreign.buffer, new DataView(foreign.buffer), Promise.resolve(foreign), new Map()])
    expect(failure(() => Job.decode(payload)).code).toBe("type");
});

test("a whole row, or bytes that went through JSON, is no empty event", async () => {
  const { Job, decodeEvent } = await codecsFor(await ledger("Job", "protobuf", [{ schema: job.protobuf("wait") }]));
  const debezium = { id: "e1", aggregateid: "1", type: "Job", payload: { wait: 2 } };
  const message = Job.toKafka({ wait: 2 }, { aggregateId: "1" });
  for (const whole of [
    Job.toRow({ wait: 2 }, { aggregateId: "1" }),
    message,
    debezium,
    { topic: "jobs", partition: 0, message },
    { before: null, after: debezium, op: "c" },
    { schema: {}, payload: { wait: 2 } },
    JSON.stringify({ schema: {}, payload: { wait: 2 } }),
  ])
    expect(failure(() => Job.decode(whole)).message).toContain("which decodeEvent takes");
  const bytes = Job.encode({ wait: 2 });
  for (const payload of [Buffer.from(bytes), Uint8Array.from(bytes)]) {
    const row = JSON.parse(JSON.stringify({ eventType: "Job", payload }));
    expect(failure(() => decodeEvent(row)).message).toContain("went through JSON.stringify");
  }
  expect(Job.decode({ eventType: "Job", payload: "newer fields", wait: 2 })).toEqual({ wait: 2 });
  expect(Job.decode({ newer: 1 })).toEqual({ wait: 0 });
});

test("Avro bytes with no version read as whichever version fits, unless two do", async () => {
  const at = async (...schemas) =>
    codecsFor(
      await ledger(
        "Job",
        "avro",
        schemas.map((schema) => ({ schema })),
      ),
    );
  const appended = await at(job.avro("wait"), job.avro("wait", "tries"));
  expect(appended.Job.decode(Uint8Array.of(2, 4))).toEqual({ wait: 1, tries: 2 });
  expect(appended.Job.decode(Uint8Array.of(2))).toEqual({ wait: 1, tries: 0 });
  const swapped = await at(job.avro("wait", "tries", "rank"), job.avro("wait", "rank", "tries"));
  expect(failure(() => swapped.Job.decode(Uint8Array.of(2, 4, 6))).code).toBe("ambiguous-version");
});

test("newer Avro bytes need their layout", async () => {
  const versions = [{ schema: job.avro("wait") }, { schema: job.avro("wait", "tries") }];
  const [v1, v2] = await Promise.all(
    [1, 2].map(async (count) => codecsFor(await ledger("Job", "avro", versions.slice(0, count)))),
  );
  const message = v2.Job.toKafka({ wait: 1, tries: 2 });
  expect(v1.decodeEvent(message).payload).toEqual({ wait: 1 });
  delete message.headers.writerLayout;
  expect(() => v1.decodeEvent(message)).toThrow("without their writerLayout");
});

test("rows of an unreleased change take a new number, which no released reader trusts", async () => {
  const schema = job["json-schema"];
  const folder = project({
    ...(await ledger("Job", "json-schema", [{ schema: schema("wait") }])),
    "schemas/Job.json": schema("wait", "tries"),
  });
  const [draft, released] = [await codecsOf(folder), await codecsOf(folder, { released: true })];
  const row = draft.Job.toRow({ wait: 1 }, { aggregateId: "a" });
  expect(row).toMatchObject({ schemaVersion: 2, minReader: 2 });
  expect([draft.Job.released, released.Job.released]).toEqual([false, true]);
  expect(draft.decodeEvent(row).payload).toEqual({ wait: 1 });
  expect(failure(() => released.decodeEvent(row)).code).toBe("unknown-version");
  expect((await folder.run("generate")).stdout).toContain("not released: Job");
});

test("a change of format that was not released refuses the old rows", async () => {
  const files = await ledger("Job", "json-schema", [{ schema: job["json-schema"]("wait") }]);
  const { Job } = await codecsFor({ ...files, "schemas/Job.avsc": job.avro("wait") });
  expect(failure(() => Job.decode('{"wait":1}', 1)).code).toBe("upcast");
});

describe("the in-process reader", () => {
  const invariants = 'option (outbox.v1.event) = { invariants: ["millis == wait * 1000", "wait < 10", "nonsense >"] };';
  const files = async () => ({
    ...(await ledger("Job", "protobuf", [{ schema: job.protobuf("wait") }])),
    "schemas/job.proto": proto(`message Job { ${invariants} int32 wait = 1; int32 millis = 2; }`),
  });

  test("does not hold a row to an invariant about a field that its version lacked", async () => {
    const reader = await compileReader(await historyOf(await files()));
    const broken = (text, schemaVersion) => {
      const value = reader.readText(text, { schemaVersion });
      return reader.invariants.filter(({ holds }) => !holds(value, schemaVersion)).map(({ expression }) => expression);
    };
    expect(broken('{"wait":2}', 1)).toEqual([]);
    expect(broken('{"wait":2}', undefined)).toEqual([]);
    expect(broken('{"wait":20}', 1)).toEqual(["wait < 10"]);
    expect(broken('{"wait":2}', 2)).toEqual(["millis == wait * 1000"]);
    expect(broken('{"wait":20,"millis":2}', undefined)).toEqual(["millis == wait * 1000", "wait < 10"]);
  });

  test("reads a payload as one version", async () => {
    const decode = await compileDecoder((await historyOf(await files())).versions[0].contract);
    expect(decode({ kind: "bytes", bytes: Uint8Array.of(8, 2, 16, 9) })).toEqual({ wait: 2 });
  });
});

test("a flat row may have only a field's JSON name", async () => {
  const schema = proto('message Job { string customer_id = 1 [json_name = "buyer"]; }');
  const { decodeEvent } = await codecsFor(await ledger("Job", "protobuf", [{ schema }]));
  expect(decodeEvent({ event_type: "Job", buyer: "b" }).payload).toEqual({ customer_id: "b" });
});

test.each(["protobuf", "avro"])("%s: JSON in bytes reads however the version is given", async (format) => {
  const { Job } = await codecsFor(await ledger("Job", format, [{ schema: job[format]("wait") }]));
  for (const written of [1, "1", undefined])
    expect(Job.decode(Buffer.from('{"wait":7}'), written)).toEqual({ wait: 7 });
});
