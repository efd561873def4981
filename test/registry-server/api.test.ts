import { describe, expect, test } from "vitest";
import { formatMarkerFile, formatVersionFile } from "../../src/history/ledger-file.js";
import { apiOf, avro, cents, euros, json, onBothStores, payments, proto } from "./support.js";

const field = (name, type = "int", more = {}) => ({ name, type, ...more });
const versionFile = (event, version, { schema }, more = {}) =>
  formatVersionFile({ event, version, minReader: 1, format: "avro", schema: JSON.parse(schema), ...more });

onBothStores(["--allow-override"], (registry) => {
  const { call, ok, get, code, register, refused } = apiOf(registry);
  const audited = async (target) => (await get("/outbox/v1/audit")).filter((record) => record.target === target);

  describe("the Confluent API", () => {
    test("registers, lists and fetches", async () => {
      const first = await register("a/b c", cents());
      const second = await register("a/b c", cents("note"));
      expect([first.version, second.version]).toEqual([1, 2]);
      const path = "/subjects/a%2Fb%20c";
      expect(await get("/subjects?subjectPrefix=a%2F")).toEqual(["a/b c"]);
      expect(await get(`${path}/versions`)).toEqual([1, 2]);
      expect(await get(`${path}/versions?offset=1&limit=5`)).toEqual([2]);
      for (const version of ["2", "latest", "-1"]) expect(await get(`${path}/versions/${version}`)).toEqual(second);
      expect(await get(`${path}/versions/1/schema`)).toEqual(JSON.parse(cents().schema));
      expect(await ok("POST", path, cents())).toEqual(first);
      const body = { guid: first.guid, schemaType: "AVRO", ...cents() };
      for (const place of [`ids/${first.id}`, `ids/${first.id}?subject=other`, `guids/${first.guid}`]) {
        const answer = await call("GET", `/schemas/${place}`);
        expect(answer.body).toEqual(body);
        expect(answer.headers.get("content-type")).toContain("application/vnd.schemaregistry.v1+json");
      }
      expect(await get(`/schemas/guids/${first.guid}/ids`)).toEqual([{ context: ".", id: first.id }]);
      expect(await get(`/schemas/ids/${second.id}/versions`)).toEqual([{ subject: "a/b c", version: 2 }]);
      expect(await get(`/schemas/ids/${second.id}/subjects`)).toEqual(["a/b c"]);
      expect(await get("/schemas?subjectPrefix=a%2F&latestOnly=true")).toEqual([second]);
      expect(await get("/schemas/types")).toEqual(["AVRO", "JSON", "PROTOBUF"]);
    });

    test("one schema has one id, whatever its layout and subject", async () => {
      const schema = avro([field("id", "long", { doc: 'a  "b" \\' })]);
      const { id } = await register("same-1", schema);
      await register("same-1", avro([field("id", "long"), field("more", "int", { default: 0 })]));
      const { fields, ...rest } = JSON.parse(schema.schema);
      const spaced = { schema: `\ufeff${JSON.stringify({ fields, ...rest }, null, 2).replaceAll("\n", "\r\n")}` };
      expect(await register("same-1", spaced)).toMatchObject({ id, version: 1, ...schema });
      expect(await register("same-2", { ...spaced, references: [], metadata: null })).toMatchObject({ id, version: 1 });
      const metadata = { properties: { major: "2" } };
      const tagged = await register("same-2", { ...schema, metadata });
      expect(tagged).toMatchObject({ version: 2, metadata });
      expect(tagged.id).not.toBe(id);
      expect(await get("/subjects/same-2/metadata?key=major&value=2")).toEqual(tagged);
      expect(await code("GET", "/subjects/same-2/metadata?key=major&value=3")).toBe(40403);
    });

    test("a lookup forgives docs, unless they change the meaning", async () => {
      const described = (doc) => avro([field("timeout", "int", { doc })]);
      const { id } = await register("docs", described("The wait, in milliseconds."));
      expect(await ok("POST", "/subjects/docs", described("How long, in milliseconds."))).toMatchObject({ id });
      expect(await code("POST", "/subjects/docs", described("The wait, in seconds."))).toBe(40403);
    });

    test("errors have Confluent's codes", async () => {
      await register("errors", cents());
      const cases = [
        [40401, "GET", "/subjects/none/versions"],
        [40401, "POST", "/subjects/none", cents()],
        [40402, "GET", "/subjects/errors/versions/9"],
        [40403, "GET", "/schemas/ids/999999"],
        [40403, "GET", "/schemas/ids/99999999999999"],
        [40403, "GET", "/schemas/guids/%00"],
        [40403, "POST", "/subjects/errors", euros()],
        [40408, "GET", "/config/errors"],
        [40409, "GET", "/mode/errors"],
        [404, "GET", "/associations/resources/-/topic"],
        [400, "GET", "/subjects/%ff/versions"],
        [400, "POST", "/subjects/errors/versions", "{"],
        [42201, "POST", "/subjects/errors/versions", { schema: "{" }],
        [42201, "POST", "/subjects/errors/versions", { schema: 7 }],
        [42201, "POST", "/subjects/errors/versions"],
        [42201, "POST", "/subjects/errors/versions", { schema: "AAAA", schemaType: "PROTOBUF" }],
        [42201, "POST", "/subjects/errors/versions", proto("message {")],
        [
          42201,
          "POST",
          "/subjects/errors/versions",
          { ...cents(), references: [{ name: "x", subject: "no", version: 1 }] },
        ],
        [42201, "POST", "/subjects/typo/versions", payments.AVRO("money.minr")],
        [42202, "GET", "/subjects/errors/versions/0"],
        [42203, "PUT", "/config/errors", { compatibility: "SOME" }],
        [42204, "PUT", "/mode/errors", { mode: "SOME" }],
        [42205, "PUT", "/config/errors", { compatibilityGroup: "major" }],
        [42205, "POST", "/subjects/errors/versions", { ...cents("x"), id: 5000 }],
        [42208, "POST", "/subjects/a%00b/versions", cents()],
        [42208, "POST", `/subjects/${"a".repeat(256)}/versions`, cents()],
        [42208, "POST", `/subjects/${"a".repeat(12_000)}/versions`, cents()],
      ];
      for (const [expected, ...request] of cases) expect(await code(...request), request.join(" ")).toBe(expected);
    });

    test("tells a plain client what it can do about a refusal", async () => {
      const said = async (body) => (await call("POST", "/subjects/advice/versions", body)).body.message;
      const { schema } = proto("message Paid {}");
      expect(await said({ schema })).toContain("read as AVRO, since it has no schemaType");
      expect(await said({ schema, schemaType: "AVRO" })).not.toContain("schemaType");
      await register("advice", cents());
      expect(await said(euros())).toMatch(/unit-changed.*under a new subject.*\?override=REASON\.$/);
    });

    test("deletion is soft first, spares what is referred to, and frees no id", async () => {
      const money = { schema: '{"type":"record","name":"shop.Money","fields":[{"name":"units","type":"int"}]}' };
      const references = [{ name: "shop.Money", subject: "money", version: 1 }];
      await register("money", money);
      const { id } = await register("user", { ...avro([field("price", "Money")]), references });
      expect(await get("/subjects/money/versions/1/referencedby")).toEqual([id]);
      expect(await code("DELETE", "/subjects/money")).toBe(42206);
      expect(await code("DELETE", "/subjects/user?permanent=true")).toBe(40405);
      expect(await code("DELETE", "/subjects/user/versions/1?permanent=true")).toBe(40407);
      expect(await ok("DELETE", "/subjects/user/versions/latest")).toBe(1);
      expect(await code("DELETE", "/subjects/user/versions/1")).toBe(40406);
      expect(await code("DELETE", "/subjects/user")).toBe(40404);
      expect(await get("/subjects")).not.toContain("user");
      expect(await get("/subjects?deletedOnly=true")).toContain("user");
      expect(await get("/subjects/user/versions/1?deleted=true")).toMatchObject({ id, deleted: true });
      expect(await get(`/schemas/ids/${id}`)).toMatchObject({ references });
      expect(await ok("DELETE", "/subjects/money")).toEqual([1]);
      expect(await code("DELETE", "/subjects/money?permanent=true")).toBe(42206);
      expect(await ok("DELETE", "/subjects/user?permanent=true")).toEqual([1]);
      expect(await code("GET", `/schemas/ids/${id}`)).toBe(40403);
      expect((await register("user", avro([field("other")]))).id).toBeGreaterThan(id);
      await ok("PUT", "/mode/reuse", { mode: "IMPORT" });
      expect(await code("POST", "/subjects/reuse/versions", { ...cents("reuse"), id })).toBe(42205);
      expect((await audited("user")).map(({ action }) => action)).toEqual(["delete", "delete-permanently"]);
    });

    test("modes", async () => {
      const { id } = await register("modes", cents());
      await ok("PUT", "/mode/modes", { mode: "READONLY" });
      expect(await register("modes", cents())).toMatchObject({ id });
      expect(await code("POST", "/subjects/modes/versions", cents("note"))).toBe(42205);
      expect(await code("DELETE", "/subjects/modes")).toBe(42205);
      expect(await code("PUT", "/mode/modes", { mode: "IMPORT" })).toBe(42205);
      await ok("PUT", "/mode/modes?force=true", { mode: "IMPORT" });
      expect(await code("POST", "/subjects/modes/versions", euros("imported"))).toBe(42205);
      expect(await register("modes", { ...euros("imported"), id: 7000, version: 5 })).toMatchObject({
        id: 7000,
        version: 5,
      });
      expect(await ok("DELETE", "/mode/modes")).toEqual({ mode: "IMPORT" });
      expect(await register("modes", euros("imported", "next"))).toMatchObject({ id: 7001, version: 6 });
      expect((await audited("modes")).map(({ action }) => action)).toEqual([
        "set-mode",
        "set-mode",
        "import",
        "set-mode",
      ]);
    });
  });

  describe("the gate", () => {
    test.each(Object.keys(payments))("%s: a new field passes, and a new unit is explained", async (type) => {
      const [subject, payment] = [`unit-${type}`, payments[type]];
      await register(subject, payment("money.minor"));
      await register(subject, payment("money.minor", "note"));
      const { status, body } = await call("POST", `/subjects/${subject}/versions`, payment("money.major", "note"));
      expect(status).toBe(409);
      expect(body.message).toMatch(/semantics\/unit-changed.*amount: v2 counts minor units; this change counts major/);
      const ask = (schema) => ok("POST", `/compatibility/subjects/${subject}/versions/latest?verbose=true`, schema);
      expect(await ask(payment("money.major", "note"))).toMatchObject({
        is_compatible: false,
        findings: body.findings,
      });
      expect(await ask(payment("money.minor", "note", "more"))).toMatchObject({ is_compatible: true, messages: [] });
      expect(await ask({ schemaType: type, schema: "{" })).toMatchObject({ is_compatible: false });
      expect(await get(`/subjects/${subject}/versions`)).toEqual([1, 2]);
    });

    test("every version counts, not only the last", async () => {
      const note = (type, more) => json({ id: { type: "string" }, note: { type, ...more } });
      await register("all", note("string", { deprecated: true }));
      await register("all", json({ id: { type: "string" } }));
      expect((await refused("all", note("integer")))[0]).toMatch(/^structure\//);
      const against = async (version) =>
        (await ok("POST", `/compatibility/subjects/all/versions/${version}`, note("integer"))).is_compatible;
      expect([await against(2), await against(1), await against("latest")]).toEqual([true, false, false]);
    });

    test("a unit that changes in a reference or in a comment is caught", async () => {
      const wait = (unit) => proto(`message Wait {\n  // In ${unit}.\n  int32 length = 1;\n}`);
      await register("wait-ms", wait("milliseconds"));
      await register("wait-s", wait("seconds"));
      expect(await refused("wait-ms", wait("seconds"))).toEqual(["semantics/unit-changed"]);
      const job = (subject) =>
        proto('import "wait.proto";\nmessage Job { Wait wait = 1; }', [{ name: "wait.proto", subject, version: 1 }]);
      await register("job", job("wait-ms"));
      expect(await refused("job", job("wait-s"))).toEqual(["semantics/unit-changed"]);
    });

    test("each Protobuf message is held to its own past", async () => {
      const service = "service S { rpc Get(Ask) returns (Ask); }";
      const file = (order, ask, more = "") =>
        proto(`${more} message Order { ${order} id = 1; } message Ask { ${ask} id = 1; } ${service}`);
      await register("messages", file("string", "string"));
      expect((await refused("messages", file("string", "int32")))[0]).toMatch(/^structure\//);
      expect(await refused("messages", proto("message Other { string id = 1; }"))).toEqual(["semantics/event-removed"]);
      await register("messages", file("string", "string", "message Batch { repeated Order orders = 1; }"));
      expect(await refused("messages", cents())).toContain("semantics/event-removed");
    });

    test("a `$ref` is found by its name, and never fetched", async () => {
      const name = `${registry.url}/schemas/types`;
      const schema = json({ price: { $ref: `${name}#/properties/amount` } });
      const { body } = await call("POST", "/subjects/ref/versions", schema);
      expect(body.message).toContain("does not resolve");
      expect(await get("/metrics")).toMatch(/_count\{method="GET",route="\/schemas\/types",status="200"\} 1$/m);
      await register("ref-minor", payments.JSON("money.minor"));
      await register("ref-major", payments.JSON("money.major"));
      const using = (subject) => ({ ...schema, references: [{ name, subject, version: 1 }] });
      await register("ref", using("ref-minor"));
      expect(await refused("ref", using("ref-major"))).toEqual(["semantics/unit-changed"]);
    });

    test("a level that a client sets is remembered, and weakens nothing", async () => {
      await register("level", cents("note"));
      for (const compatibility of ["BACKWARD", "NONE"]) {
        expect(await ok("PUT", "/config/level", { compatibility })).toMatchObject({ compatibility });
        expect(await get("/config/level")).toEqual({
          compatibilityLevel: compatibility,
          enforcedLevel: "FULL_TRANSITIVE",
        });
        expect(await refused("level", cents())).toEqual(["semantics/field-removed"]);
      }
      await ok("PUT", "/config/level?override=no+old+readers", { compatibility: "BACKWARD" });
      await register("level", cents());
      expect(await refused("level", euros())).toEqual(["semantics/unit-changed"]);
      expect(await audited("level")).toMatchObject([
        {
          action: "set-level",
          reason: "no old readers",
          details: { from: "FULL_TRANSITIVE", to: "BACKWARD_TRANSITIVE" },
        },
      ]);
      await ok("DELETE", "/config/level");
      expect(await get("/config/level?defaultToGlobal=true")).toMatchObject({ compatibilityLevel: "FULL_TRANSITIVE" });
    });

    test("deleting versions does not hide them", async () => {
      const { id } = await register("hidden", cents());
      await register("hidden", cents("note"));
      await ok("DELETE", "/subjects/hidden");
      expect(await refused("hidden", euros("note"))).toEqual(["semantics/unit-changed"]);
      expect(await register("hidden", cents())).toMatchObject({ id, version: 3 });
      expect(await refused("hidden", cents("other"))).toEqual(["semantics/field-removed"]);
    });

    test("an override is audited, and later versions inherit only what it accepted", async () => {
      await register("fixed", cents());
      expect(await code("POST", "/subjects/fixed/versions?override=", euros())).toBe(422);
      await register("fixed", euros(), "?override=the+label+was+wrong");
      await register("fixed", euros("note"), "?override=not+needed");
      expect(await refused("fixed", cents("note", "more"))).toEqual(["semantics/unit-changed"]);
      await register("fixed", euros(), "?force=true");
      await register("fixed", euros("other"), "?force=true");
      expect(await audited("fixed")).toMatchObject([
        {
          actor: "loopback",
          action: "override",
          reason: "the label was wrong",
          details: { version: 2, accepted: [{ rule: "semantics/unit-changed", path: "amount" }] },
        },
        { reason: "force=true", details: { version: 4, accepted: [{ rule: "semantics/field-removed" }] } },
      ]);
    });

    test("of racing registrations that exclude each other, one passes", async () => {
      await register("race", cents());
      const answers = await Promise.all(
        ["a", "b", "c", "d"].map((name) => call("POST", "/subjects/race/versions", cents(name))),
      );
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409]);
    });
  });

  describe("the extension API", () => {
    const publication = (files, more) => ({ files, registrations: [], consumersComplete: false, ...more });

    test("says what the server is", async () => {
      expect(await get("/outbox/v1")).toMatchObject({ product: "outbox-schema", apiVersion: 1, role: "admin" });
    });

    test("a ledger only grows, passes the gate, and is never run", async () => {
      const path = "/outbox/v1/events/Ledger";
      const file = (...args) => versionFile("Ledger", ...args);
      const first = { "v1.json": file(1, cents()) };
      await ok("PUT", `${path}?dryRun=true`, publication(first));
      expect(await code("GET", path)).toBe(404);
      await ok("PUT", path, publication(first));
      await ok("PUT", path, publication({ "v1.json": first["v1.json"].replaceAll("\n", "\r\n") }));
      expect(await code("PUT", path, publication({ "v1.json": file(1, euros()) }))).toBe(409);
      expect(await code("PUT", path, publication({ "v2.json": file(2, euros()) }))).toBe(409);
      for (const files of [
        { "../v2.json": file(2, cents()) },
        { "v2.json": file(3, cents("note")) },
        { "v2.json": file(2, cents("note")).replace("note", "edited") },
        { "v2.json": file(2, euros(), { minReader: 7 }) },
        { "v9.withdrawn.json": "{" },
      ])
        expect(await code("PUT", path, publication(files))).toBe(42201);
      const later = {
        "v2.json": file(2, euros(), { minReader: 2, kind: "breaking", reason: "Euros." }),
        "v1-to-v2.ts": "process.exit(1); export default (old) => old;",
        "v3.json": file(3, euros("note"), { minReader: 2 }),
        "v3.withdrawn.json": formatMarkerFile("A mistake."),
        "v4.json": file(4, euros("other"), { minReader: 2 }),
      };
      await ok("PUT", path, publication(later, { consumersComplete: true }));
      expect(await get(path)).toMatchObject({ files: { ...first, ...later }, consumersComplete: true, retired: false });
      expect((await get("/outbox/v1/events")).find(({ event }) => event === "Ledger").versions).toEqual(
        [1, 2, 3, 4].map((version) => ({ version, minReader: Math.min(version, 2), withdrawn: version === 3 })),
      );
      const mended = publication({ "v1-to-v2.ts": "export default (old) => old;" });
      expect(await code("PUT", path, mended)).toBe(409);
      await ok("PUT", `${path}?override=mended`, mended);
      expect((await get(path)).files).toMatchObject(mended.files);
      expect((await audited("Ledger")).map(({ action }) => action)).toEqual([
        "publish-event",
        "publish-event",
        "override",
      ]);
    });

    test("a published consumer keeps the fields that it reads, though they are deprecated", async () => {
      const old = json({ id: { type: "string" }, note: { type: "string", deprecated: true } });
      const { id } = await register("orders-value", old);
      const files = { "v7.json": versionFile("Order", 7, old, { format: "json-schema" }) };
      const linked = (subject) => publication(files, { registrations: [{ version: 7, subject, id }] });
      expect(await code("PUT", "/outbox/v1/events/Order", linked("elsewhere"))).toBe(42201);
      await ok("PUT", "/outbox/v1/events/Order", linked("orders-value"));
      await ok("PUT", "/outbox/v1/consumers/mailer", { owner: "growth", events: { Order: { version: 7 } } });
      expect(await get("/outbox/v1/consumers")).toMatchObject([{ name: "mailer", rejectsUnknownFields: false }]);
      const slim = json({ id: { type: "string" } });
      expect((await call("POST", "/subjects/orders-value/versions", slim)).body.findings).toMatchObject([
        { rule: "semantics/field-removed", event: "Order", consumers: ["mailer"] },
      ]);
      await ok("DELETE", "/outbox/v1/consumers/mailer");
      await register("orders-value", slim);
    });

    test("a version may leave old readers behind without a break, and still reads their rows", async () => {
      const put = (...args) =>
        call("PUT", "/outbox/v1/events/Era", publication({ [`v${args[0]}.json`]: versionFile("Era", ...args) }));
      await put(1, cents());
      await put(2, cents("note"));
      expect((await put(3, euros("note"), { minReader: 3 })).status).toBe(409);
      expect((await put(3, cents("note", "more"), { minReader: 2 })).status).toBe(200);
    });

    test("the catalog shows published events and plain subjects, and follows writes", async () => {
      await ok("PUT", "/outbox/v1/events/Shown", publication({ "v1.json": versionFile("Shown", 1, cents("remark")) }));
      const { body, headers } = await call("GET", "/catalog");
      expect(headers.get("content-security-policy")).toContain("default-src 'none'");
      const linkIn = (page, name) => new RegExp(`href="([^"]*${name}[^"]*)"`, "i").exec(page)?.[1];
      expect(await get(`/catalog/${linkIn(body, "hown")}`)).toContain("remark");
      expect(linkIn(body, "browsed")).toBeUndefined();
      await register("browsed", payments.PROTOBUF("money.minor", "memo"));
      expect(await get(`/catalog/${linkIn(await get("/catalog/"), "browsed")}`)).toContain("memo");
      expect(await code("GET", "/catalog/none.html")).toBe(404);
    });

    test("deploys keep the highest version that ever ran", async () => {
      const path = "/outbox/v1/environments/production";
      expect(await get(path)).toEqual({ producer: {}, consumers: {} });
      await Promise.all([{ A: 3 }, { B: 1 }].map((versions) => ok("POST", `${path}/deploys`, { versions })));
      await ok("POST", `${path}/deploys`, { versions: { A: 2 } });
      await ok("POST", `${path}/deploys`, { consumer: "constructor", versions: { A: 1 } });
      expect(await get(path)).toEqual({
        declared: {},
        producer: { A: { version: 2, highest: 3 }, B: { version: 1, highest: 1 } },
        consumers: { constructor: { A: { version: 1, highest: 1 } } },
      });
    });
  });
});
