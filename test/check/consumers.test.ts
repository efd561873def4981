import { expect, test } from "vitest";
import { project } from "../support/cli.js";
import { major, paid, paidRows } from "../support/events.js";
import { memo, released, rulesOf } from "./released.js";

const consumer = (name, use, more = {}) => ({
  [`contracts/consumers/${name}.json`]: { owner: `${name} team`, events: { Paid: { version: 1, ...use } }, ...more },
});
const complete = { "outbox-schema.json": { events: { Paid: { consumersComplete: true } } } };

test("findings name who breaks", async () => {
  const shop = await released();
  shop.write({
    ...consumer("ledger", { fields: ["amount"] }),
    ...consumer("mail", { fields: ["id"] }),
    ...consumer("lake", {}),
  });
  shop.edit(paid({ amount: { type: "long", says: major } }));
  expect((await shop.report("check")).findings[0].consumers).toEqual(["lake", "ledger"]);
});

test("with a complete list, a field can go exactly when no consumer reads it, deprecated or not", async () => {
  const shop = await released({ event: paid({ memo, note: { ...memo, deprecated: true } }) });
  shop.write({ ...complete, ...consumer("mail", { fields: ["note"] }) });
  shop.edit(paid());
  expect(await shop.errors()).toEqual(["semantics/field-removed note"]);
  shop.write(consumer("mail", { fields: ["id"] }));
  await shop.release();
  shop.write(consumer("late", {}));
  expect((await shop.errors()).sort()).toEqual(["semantics/field-removed memo", "semantics/field-removed note"]);
});

test("a consumer that rejects unknown fields blocks a new one", async () => {
  const shop = await released();
  shop.write(consumer("java", {}, { rejectsUnknownFields: true }));
  expect(await shop.errors()).toEqual([]);
  shop.edit(paid({ memo }));
  expect(await shop.errors()).toEqual(["delivery/unknown-field-rejected memo"]);
});

test.each([
  [{ Paid: { version: 1, fields: ["ammount"] } }, 'Did you mean "amount"?'],
  [{ Paid: { version: 4 } }, "v4, which is not released"],
  [{ Payd: { version: 1 } }, 'Did you mean "Paid"?'],
])("a consumer of %j is refused", async (events, message) => {
  const shop = await released();
  shop.write(consumer("a", {}, { events }));
  expect((await shop.report("check")).findings[0]).toMatchObject({
    rule: "delivery/consumer-invalid",
    message: expect.stringContaining(message),
  });
});

test("consumers are read from other git repositories, and a source that fails stops the check", async () => {
  const theirs = project(
    consumer("mail", {}, { events: { Paid: { version: 1, fields: ["memo"] }, SomeoneElses: { version: 3 } } }),
  );
  theirs.commit();
  const shop = await released({ event: paid({ memo: { ...memo, deprecated: true } }) });
  shop.edit(paid()).write({ "outbox-schema.json": { consumerSources: [{ git: `file://${theirs.root}` }] } });
  expect(await shop.errors()).toEqual(["semantics/field-removed memo"]);
  shop.write({ "outbox-schema.json": { consumerSources: [{ git: `file://${theirs.root}`, ref: "gone" }] } });
  expect(await shop.run("check")).toMatchObject({ exit: 2, stderr: expect.stringContaining("cannot fetch gone") });
});

test("can-i-deploy holds a break for each environment, and remembers what was written there", async () => {
  const shop = await released({
    event: paid({ amount: { type: "float", says: major } }),
    files: { "fixtures/rows.jsonl": paidRows(undefined, { schemaVersion: 1 }) },
  });
  const asking = async (...args) => (await shop.report("can-i-deploy", "--env", "prod", ...args)).errors;
  const record = async (...args) => expect((await shop.run("deployed", "--env", "prod", ...args)).exit).toBe(0);
  shop.write(consumer("ledger", {}));
  expect(await asking("--producer")).toEqual([]);
  await record("--producer");
  await record("--consumer", "ledger");

  shop.edit(paid());
  expect((await shop.run("can-i-deploy", "--env", "prod", "--producer")).stderr).toContain("not released");
  expect(rulesOf(await shop.release("--breaking", "--reason", "Cents"), "warning")).toEqual([
    "delivery/consumer-behind",
  ]);
  shop.write(consumer("ledger", { version: 2 }));
  expect(await asking("--producer")).toEqual(["delivery/consumers-incomplete", "delivery/consumer-behind"]);
  shop.write(complete);
  await record("--consumer", "ledger");
  expect(await asking("--producer")).toEqual([]);
  expect((await shop.report("can-i-deploy", "--env", "staging", "--producer")).errors).toEqual([
    "delivery/consumer-behind",
  ]);

  const rollback = ["--consumer", "ledger", "--version", "Paid=1"];
  expect(await asking(...rollback)).toEqual([]);
  await record("--producer");
  await record("--producer", "--version", "Paid=1");
  expect(await asking(...rollback)).toEqual(["delivery/cannot-read-retained"]);
});

test.each([
  ["rejects a new field", { rejectsUnknownFields: true }, {}, paid(), paid({ memo }), ["delivery/consumer-behind"]],
  ["reads a dropped field", {}, {}, paid({ memo }), paid(), ["delivery/consumer-behind"]],
  ["skips a new field", {}, {}, paid(), paid({ memo }), []],
  ["reads other fields", {}, { fields: ["id"] }, paid({ memo }), paid(), []],
])(
  "can-i-deploy, while a consumer's file is ahead of a deploy that %s",
  async (_, traits, use, event, next, errors) => {
    const shop = await released({ event, files: complete });
    const declare = (version) =>
      shop.write({ "contracts/consumers/a.json": { owner: "a", ...traits, events: { Paid: { version, ...use } } } });
    const asking = async () => (await shop.report("can-i-deploy", "--env", "prod", "--producer")).errors;
    await declare(1).run("deployed", "--env", "prod", "--consumer", "a");
    declare(2);
    shop.edit(next);
    await shop.release();
    expect(await asking()).toEqual(errors);
    await shop.run("deployed", "--env", "prod", "--consumer", "a");
    expect(await asking()).toEqual([]);
  },
);

test("a consumer is not cleared for a place whose writes are not known", async () => {
  const shop = await released({
    event: paid({ amount: { type: "float", says: major } }),
    files: { "fixtures/rows.jsonl": paidRows(undefined, { schemaVersion: 1 }), ...consumer("ledger", {}) },
  });
  const asking = async (env) => (await shop.report("can-i-deploy", "--env", env, "--consumer", "ledger")).errors;
  expect(await asking("prod")).toEqual([]);
  await shop.run("deployed", "--env", "prod", "--producer");
  shop.edit(paid());
  await shop.release("--breaking", "--reason", "Cents");
  expect([await asking("prod"), await asking("pord")]).toEqual([
    [],
    ["delivery/environment-unknown", "delivery/cannot-read-retained"],
  ]);
  shop.write({ "contracts/deployments/prod/producer.json": { events: { Paid: { version: 3, highest: 3 } } } });
  expect(await asking("prod")).toEqual(["delivery/cannot-read-retained"]);
});

test("a revert does not take a field from a consumer that reads it", async () => {
  const shop = await released();
  shop.edit(paid({ memo }));
  await shop.release();
  shop.write(consumer("mail", { version: 2, fields: ["memo"] }));
  shop.edit(paid());
  expect((await shop.report("release", "--revert")).errors).toEqual(["delivery/consumer-behind memo"]);
  shop.write(consumer("mail", { version: 2 }));
  expect(rulesOf(await shop.release("--revert"), "warning")).toEqual(["delivery/consumer-behind"]);
});

test("a consumer that is recorded as reading nothing somewhere holds no break there", async () => {
  const shop = await released({ files: complete });
  shop.remove("fixtures");
  await shop.run("deployed", "--producer", "--env", "live");
  const held = async () => {
    shop.write(consumer("beta", { version: 2 }));
    return (await shop.report("can-i-deploy", "--producer", "--env", "live")).errors;
  };
  shop.edit(paid({ amount: { type: "float", says: major } }));
  await shop.release("--breaking", "--reason", "Euros");
  expect(await held()).toEqual(["delivery/consumer-behind"]);
  shop.write({ "contracts/consumers/beta.json": { owner: "beta team", events: {} } });
  await shop.run("deployed", "--consumer", "beta", "--env", "live");
  expect(await held()).toEqual([]);
});

test("a version that drops a required property is released before its consumers move, and held for them", async () => {
  const reader = { owner: "finance", events: { Paid: { version: 1, fields: ["id"] } } };
  const shop = await released({
    event: paid({ note: { type: "string", deprecated: true } }),
    files: { "fixtures/rows.jsonl": paidRows([{ amount: 1, note: "" }]), "contracts/consumers/books.json": reader },
  });
  await shop.run("deployed", "--env", "live", "--consumer", "books");
  shop.edit(paid());
  shop.write({ "outbox-schema.json": { events: { Paid: { oldestReader: 2, consumersComplete: true } } } });
  await shop.release();
  expect(await shop.errors()).toEqual([]);
  const held = async () => (await shop.report("can-i-deploy", "--env", "live", "--producer")).errors;
  expect(await held()).toEqual(["delivery/consumer-behind"]);
  // Its record holds the version, even once its file is gone.
  shop.remove("contracts/consumers/books.json");
  expect(await held()).toEqual(["delivery/consumer-behind"]);
  shop.remove("contracts/deployments/live/consumers/books.json");
  expect(await held()).toEqual([]);
});

test("a strict consumer may not run ahead of a field that is still written", async () => {
  const shop = await released({ event: paid({ memo }) });
  const live = (command, ...args) => shop.report(command, "--env", "live", ...args).then(({ errors }) => errors);
  const deployed = (...args) => shop.run("deployed", "--env", "live", ...args);
  await deployed("--producer");
  shop.edit(paid());
  shop.write({ "outbox-schema.json": { events: { Paid: { consumersComplete: true } } } });
  await shop.release();
  const strict = { owner: "finance", rejectsUnknownFields: true, events: { Paid: { version: 2 } } };
  shop.write({ "contracts/consumers/books.json": strict });
  expect(await live("can-i-deploy", "--consumer", "books")).toEqual(["delivery/consumer-behind memo"]);
  await deployed("--producer");
  expect(await live("can-i-deploy", "--consumer", "books")).toEqual([]);
  await deployed("--consumer", "books");
  expect(await live("can-i-deploy", "--producer")).toEqual([]);
  expect(await live("can-i-deploy", "--producer", "--version", "Paid=1")).toEqual(["delivery/consumer-behind"]);
});

test.each([
  [true, ["delivery/unknown-field-rejected via"]],
  [false, []],
])(
  "a new value of an open Protobuf enum, with rejectsUnknownFields %s, gives %j",
  async (rejectsUnknownFields, errors) => {
    const through = (...values) => paid({ via: { type: { values }, says: { open: true } } });
    const reader = { owner: "finance", rejectsUnknownFields, events: { Paid: { version: 1 } } };
    const shop = await released({
      format: "protobuf",
      event: through("APP"),
      files: { "contracts/consumers/books.json": reader },
    });
    shop.edit(through("APP", "CARD"));
    expect(await shop.errors()).toEqual(errors);
  },
);

test("an `oldestReader` that names a withdrawn break excuses no consumer", async () => {
  const reader = { owner: "finance", events: { Paid: { version: 1, fields: ["id"] } } };
  const shop = await released({ event: paid({ memo }) });
  shop.edit(paid({ memo: { type: "integer" } }));
  await shop.release("--breaking", "--reason", "A number");
  shop.edit(paid({ memo }));
  await shop.release("--revert", "--reason", "Too soon");
  shop.write({
    "outbox-schema.json": { events: { Paid: { oldestReader: 2 } } },
    "contracts/consumers/books.json": reader,
  });
  expect(await shop.errors()).toContain("delivery/consumer-behind");
});

test("a consumer that is rolled back may read what its file no longer names", async () => {
  const file = "contracts/consumers/books.json";
  const shop = await released({ event: paid({ memo }) });
  const live = (command, ...args) => shop.report(command, "--env", "live", ...args).then(({ errors }) => errors);
  const deployed = (...args) => shop.run("deployed", "--env", "live", ...args);
  const rollback = ["--consumer", "books", "--version", "Paid=1"];
  shop.edit(paid({ memo: { ...memo, deprecated: true }, tag: memo }));
  await shop.release();
  await deployed("--producer");
  shop.write({ [file]: { owner: "finance", events: { Paid: { version: 2, fields: ["tag"] } } } });
  expect(await live("can-i-deploy", ...rollback)).toEqual([]);
  await deployed(...rollback);
  shop.edit(paid({ tag: memo }));
  await shop.release();
  expect(await live("can-i-deploy", "--producer")).toEqual(["delivery/consumer-behind"]);
  await deployed("--consumer", "books");
  expect(await live("can-i-deploy", "--producer")).toEqual([]);
  await deployed("--producer");
  expect(await live("can-i-deploy", ...rollback)).toEqual(["delivery/consumer-behind memo"]);
  shop.write({ [file]: { owner: "finance", events: {} } });
  expect(await live("can-i-deploy", ...rollback)).toEqual(["delivery/consumer-behind memo"]);
});

test("a consumer that moved to a correction is told when it is reverted", async () => {
  const shop = await released();
  shop.edit(paid({ amount: { type: "long", says: major } }));
  await shop.release("--correct", "--reason", "Euros");
  shop.write({ ...consumer("ledger", { version: 2 }), ...consumer("mail", { version: 2, fields: ["id"] }) });
  shop.edit(paid());
  await shop.release("--revert", "--reason", "Cents after all");
  const { findings } = await shop.report("check");
  expect(findings.filter(({ rule }) => rule === "delivery/consumer-behind")).toMatchObject([
    { path: "amount", severity: "warning", consumers: ["ledger"], fix: expect.stringContaining("`version` to 1") },
  ]);
  expect((await shop.run("generate", "--consumer", "ledger")).stderr).toContain("amount, which a revert withdrew");
  expect((await shop.run("generate", "--consumer", "mail")).exit).toBe(0);
});

test("a rollback to an older build of the same version may read what the file no longer names", async () => {
  const reader = { owner: "finance", events: { Paid: { version: 1, fields: ["id"] } } };
  const shop = await released({ event: paid({ memo }), files: { "contracts/consumers/books.json": reader } });
  shop.write({ "outbox-schema.json": { events: { Paid: { consumersComplete: true } } } });
  shop.edit(paid());
  await shop.release();
  await shop.run("deployed", "--env", "live", "--producer");
  const asking = async (...args) =>
    (await shop.report("can-i-deploy", "--env", "live", "--consumer", "books", ...args)).errors;
  expect(await asking()).toEqual([]);
  expect(await asking("--version", "Paid=1")).toEqual(["delivery/consumer-behind memo"]);
});

test("a new event waits for the consumers that are to read it", async () => {
  const file = "contracts/consumers/books.json";
  const shop = await released({ files: { [file]: { owner: "finance", events: { Paid: { version: 1 } } } } });
  const deployed = (...args) => shop.run("deployed", "--env", "live", ...args);
  const held = async () => (await shop.report("can-i-deploy", "--env", "live", "--producer")).errors;
  await deployed("--producer");
  await deployed("--consumer", "books");
  shop.edit({ ...paid(), name: "Refunded" });
  await shop.release();
  expect(await held()).toEqual([]);
  shop.write({ [file]: { owner: "finance", events: { Paid: { version: 1 }, Refunded: { version: 1 } } } });
  expect(await held()).toEqual(["delivery/consumer-behind"]);
  await deployed("--consumer", "books");
  expect(await held()).toEqual([]);
});
