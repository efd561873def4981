import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { memoryFiles } from "../../src/formats/memory-files.js";
import { messageDescriptor } from "../../src/formats/protobuf/descriptor.js";
import { format } from "../../src/formats/protobuf/index.js";
import { compileFile } from "../../src/formats/protobuf/load/file-descriptor.js";
import { eventKeys, fieldKeys } from "../../src/model/annotations.js";
import { InputError } from "../../src/model/input-error.js";
import { formatJson } from "../../src/model/json.js";
import { fieldsAlong } from "../../src/model/shape.js";
import { contractsOf, headers, load } from "./support.js";

const { proto2, proto3 } = headers;
const annotations = 'import "outbox/v1/annotations.proto";';
const ids = (definitions) => definitions.map(({ id }) => id);

const payments = {
  "schemas/settled.proto": `${proto3}
package shop.v1;
${annotations}
import "common/line.proto";
import "google/protobuf/timestamp.proto";
import "google/type/money.proto";

// Detached, and so nobody's.

// Funds moved.
message Settled {
  option (outbox.v1.event) = { type: "payment.settled", key: "id", invariants: ["amount > 0"] };
  string id = 1;
  /** The gross,
   * in cents. */
  int64 amount = 2 [(outbox.v1.field) = { currency_field: "id", scale: 0 }, deprecated = true]; // Never negative.
  repeated common.Line lines = 3;
  map<string, google.type.Money> fees = 4;
  google.protobuf.Timestamp at = 5;
  oneof outcome { Status status = 6; Note note = 7; }
  enum Status { UNKNOWN = 0; FINAL = 1 [(outbox.v1.value).meaning = "funds-moved"]; }
  message Note {}
}
message Ask {}
service Payments { rpc Settle(Ask) returns (Ask); }`,
  "schemas/common/line.proto": `${proto2} package common;
message Line { optional uint64 count = 1 [default = 18446744073709551615]; required bool gift = 2; }
message Unused {}`,
};

describe("a contract", async () => {
  const definitions = await load(payments, ["schemas/settled.proto"], ["schemas"]);
  const contract = definitions[0].contract();
  const field = (path) => fieldsAlong(contract.shape, path).at(-1);

  test("comes from each message of the roots", () => {
    expect(definitions.map(({ id, event, annotated, auxiliary }) => [id, event, annotated, auxiliary])).toEqual([
      ["shop.v1.Settled", "payment.settled", true, false],
      ["shop.v1.Settled.Note", "Note", false, true],
      ["shop.v1.Ask", "Ask", false, true],
    ]);
    expect(definitions[0].uses).toContain("common.Line");
    expect(definitions[0].files).toEqual(Object.keys(payments));
  });

  test("has annotations, comments and positions", () => {
    expect(contract).toMatchObject({ doc: "Funds moved.", annotations: { key: "id", invariants: ["amount > 0"] } });
    expect(field("amount")).toMatchObject({
      doc: "The gross,\nin cents.\nNever negative.",
      annotations: { currencyField: "id", scale: 0 },
      deprecated: true,
      optional: false,
      shape: { type: "int64" },
    });
    expect(field("amount").locate()).toEqual({ file: "schemas/settled.proto", line: 16, column: 3 });
    expect(field("lines[].gift").locate().file).toBe("schemas/common/line.proto");
    expect(field("fees{}.units").locate()).toBeUndefined();
    expect(field("status")).toMatchObject({ oneof: "outcome", optional: true, shape: { keepsUnknown: true } });
    expect(field("status").shape.values[1]).toMatchObject({ value: "FINAL", annotations: { meaning: "funds-moved" } });
  });

  test("has stated defaults and implied units", () => {
    expect(field("lines[].count")).toMatchObject({ default: 18446744073709551615n, optional: true });
    expect(field("lines[].gift")).toMatchObject({ default: undefined, optional: false });
    expect(field("at.seconds").shape.implied).toEqual({ unit: "epoch.s" });
    expect(field("fees{}.nanos").shape.implied).toEqual({
      unit: "money.major",
      scale: 9,
      currencyField: "currency_code",
    });
  });

  test("is stored with only what it reaches, and reopens the same", () => {
    const text = formatJson(contract.document);
    expect(text).not.toMatch(/Unused|Ask|outbox\.v1|schemas\//);
    const reopened = format.open(contract.event, JSON.parse(text));
    expect(format.fingerprint(reopened)).toBe(format.fingerprint(contract));
    expect(JSON.stringify(reopened.shape, (_, value) => (typeof value === "bigint" ? 0 : value))).toBe(
      JSON.stringify(contract.shape, (_, value) => (typeof value === "bigint" ? 0 : value)),
    );
  });

  test.each([
    [null, "not valid at schema."],
    [{ messages: [] }, "schema.messages."],
    [
      { messages: [{ name: "M", fields: [{ number: "1", name: "a", type: "bool" }] }] },
      "schema.messages[0].fields[0].number",
    ],
    [{ messages: [{ name: "M", fields: [], later: true }] }, "schema.messages[0].later"],
    [{ messages: [{ name: "M", fields: [{ number: 1, name: "a", type: ".N" }] }] }, "lacks .N, the type of M.a"],
  ])("is not reopened from %j", (document, words) => {
    expect(() => format.open("M", document)).toThrow(InputError);
    expect(() => format.open("M", document)).toThrow(words);
  });
});

test("the descriptor agrees with the compiler's on every feature", async () => {
  const texts = [
    `${proto2} message M { required string a = 1 [default = "x"]; repeated E b = 2; repeated int32 c = 3 [packed = true];
      optional group G = 4 {} map<string, E> e = 5; oneof o { bytes f = 6 [default = "\\001"]; } enum E { A = 0; } }`,
    `${proto3} message M { string a = 1; optional E b = 2; repeated E c = 3 [packed = false]; M d_d = 4 [json_name = "x"]; enum E { A = 0; } }`,
    `edition = "2024"; option features.utf8_validation = NONE; option features.message_encoding = DELIMITED;
      option features.field_presence = IMPLICIT; option features.repeated_field_encoding = EXPANDED;
      message M { string a = 1; M b = 2; map<string, M> c = 3; repeated M d = 4 [features.message_encoding = LENGTH_PREFIXED];
        E e = 5 [features.field_presence = EXPLICIT]; repeated bool f = 6; enum E { option features.enum_type = CLOSED; A = 2; } }`,
  ];
  const facts = ({ fields }) =>
    fields.map((f) => ({
      same: [f.name, f.jsonName, f.fieldKind, f.scalar, f.presence, f.packed, f.delimitedEncoding, f.oneof?.name],
      held: [f.enum?.open, f.message?.typeName, f.getDefaultValue?.()],
      utf8: [f.scalar, f.mapKey].includes(9) && f.utf8Validation,
    }));
  for (const text of texts) {
    const [[definition], { registry }] = await Promise.all([
      load({ "m.proto": text }),
      compileFile(memoryFiles({ "m.proto": text }), "m.proto"),
    ]);
    expect(facts(messageDescriptor(definition.contract()))).toEqual(facts(registry.getMessage("M")));
  }
});

test("the fingerprint follows all but comments, order and the names of types", async () => {
  const base =
    "message M { int32 a = 1; L b = 2; reserved 3, 4; } message L { E e = 1; } enum E { Z = 0; A = 1; B = 2; }";
  const same =
    "message N { reserved 3 to 4; K b = 2; /* New. */ int32 a = 1; message K { F e = 1; } } enum F { Z = 0; B = 2; A = 1; }";
  const edits = [
    ["int32", "sint32"],
    ["int32 a", "optional int32 a"],
    ["a = 1", "c = 1"],
    ["a = 1", "a = 1 [deprecated = true]"],
    ["3, 4", "3"],
    ["B = 2", "B = 3"],
    ["L b", "M b"],
  ];
  const [first, second, ...others] = (
    await contractsOf([base, same, ...edits.map((edit) => base.replace(...edit))])
  ).map(format.fingerprint);
  expect(second).toBe(first);
  expect(new Set([first, ...others]).size).toBe(edits.length + 1);
});

describe("imports", () => {
  const line = `${proto3} package common; message Line { int32 n = 1; }`;
  const event = (path) => `${proto3} import "${path}"; message M { common.Line line = 1; }`;

  test("of one file by several paths are of one file", async () => {
    const files = {
      "schemas/common/line.proto": line,
      "schemas/a.proto": `${event("common/line.proto")}`,
      "schemas/b.proto": event("schemas/common/line.proto").replace("M", "B"),
      "schemas/common/c.proto": event("line.proto").replace("M", "C"),
    };
    expect(ids(await load(files, undefined, ["schemas"]))).toEqual(["common.Line", "M", "B", "C"]);
  });

  test("in comments and strings are not imports", async () => {
    const text = `${proto2} // import "a.proto";\n/* import "b.proto"; */ import /* c */ public 'l.proto';
      message M { optional string s = 1 [default = 'import "d.proto"']; }`;
    const [definition] = await load({ "m.proto": text, "l.proto": line });
    expect(definition.contract().shape.fields[0].default).toBe('import "d.proto"');
  });

  test.each([
    [
      "v2",
      {
        "buf.yaml":
          "version: v2\nmodules:\n  - path: schemas/events\n    excludes: [schemas/events/old]\n  - path: ./lib/\ndeps: [buf.build/acme/unused]",
      },
    ],
    [
      "v2 in the schema folder",
      { "schemas/buf.yaml": "version: v2\nmodules: [{ path: events, includes: [events/new] }, { path: ../lib }]" },
    ],
    [
      "v1",
      {
        "buf.work.yaml": "version: v1\ndirectories: [schemas/events, lib]",
        "schemas/events/buf.yaml": "version: v1\nbuild:\n  excludes: [old]",
      },
    ],
  ])("follow a buf configuration: %s", async (_, config) => {
    const files = {
      ...config,
      "lib/common/line.proto": line,
      "schemas/events/new/m.proto": event("common/line.proto"),
      "schemas/events/old/m.proto": "not Protobuf",
    };
    const definitions = await load(files, Object.keys(files).slice(-2), ["schemas"]);
    expect(ids(definitions)).toEqual(["M"]);
    expect(definitions[0].files).toEqual(expect.arrayContaining([...Object.keys(config), "lib/common/line.proto"]));
  });

  test("take the project's own copy of a supplied file, which holds no events", async () => {
    const own = readFileSync("assets/proto/outbox/v1/annotations.proto", "utf8").replaceAll("58201", "50001");
    const definitions = await load({
      "outbox/v1/annotations.proto": own.replace("optional string owner", "optional string team"),
      "m.proto": `${proto3} ${annotations} message M { option (outbox.v1.event).team = "a"; }`,
    });
    expect(definitions.map((each) => each.contract().annotations)).toEqual([{ team: "a" }]);
  });

  test("of every supplied file compile, and the annotations have the model's keys", async () => {
    const paths = readdirSync("assets/proto", { recursive: true }).filter((path) => path.endsWith(".proto"));
    const text = `${proto3} ${paths.map((path) => `import "${path.replaceAll("\\", "/")}";`).join(" ")}`;
    const { registry } = await compileFile(memoryFiles({ "m.proto": text }), "m.proto");
    const keys = (name) => registry.getMessage(`outbox.v1.${name}`).fields.map(({ jsonName }) => jsonName);
    expect(keys("EventOptions")).toEqual(Object.keys(eventKeys));
    expect(keys("FieldOptions")).toEqual(Object.keys(fieldKeys).filter((key) => key !== "values"));
  });

  test("that only declare options need not be there", async () => {
    const [definition] = await load({
      "m.proto": `${proto3} ${annotations}
import "buf/validate/validate.proto"; import "google/api/field_behavior.proto"; import "google/api/annotations.proto";
message M {
  option (buf.validate.message).cel = { id: "a;]", expression: "this.a in [1, 2]" };
  int32 a = 1 [(buf.validate.field).int32 = { in: [1, 2] }];
  int32 b = 2 [(google.api.field_behavior) = REQUIRED, (outbox.v1.field).unit = "s", (.buf.validate.field).int32.gt = -1];
  // Kept.
  int32 c = 3 [(buf.validate.field).required = true,
    (google.api.field_behavior) = OPTIONAL];
  int32 d = 4 [deprecated = true, (buf.validate.field).required = true, json_name = "e"];
}
service S { rpc Get(M) returns (M) { option (google.api.http) = { get: "/v1/{a}" }; } }`,
    });
    const { fields } = definition.contract().shape;
    expect(fields).toMatchObject([{}, { annotations: { unit: "s" } }, { doc: "Kept." }, { deprecated: true }]);
    expect(fields[3].locate().line).toBe(10);
  });

  test("bring the extensions that they declare, and no other file does", async () => {
    const [base, user] = await load({
      "a.proto": `${proto2} message A { optional int32 n = 1; extensions 5 to 9; }`,
      "b.proto": `${proto2} package b; import "a.proto"; message B { optional A a = 1; } extend A { optional string n = 5; }`,
    });
    expect(messageDescriptor(base.contract()).fields).toHaveLength(1);
    expect(messageDescriptor(user.contract()).fields[0].message.fields[1]).toMatchObject({
      name: "n_5",
      jsonName: "[b.n]",
    });
    expect(fieldsAlong(user.contract().shape, "a.n_5")[1].locate().file).toBe("b.proto");
  });
});

test.each([
  ["a syntax error", "message M {\n  int32 a = ;\n}", /^s\/m\.proto:3:\d+: /],
  ["an unknown type", "message M {\n  Nope a = 1;\n}", /^s\/m\.proto:3:3: .*Nope/],
  ["a fault in an import", 'import "bad.proto";', /^s\/bad\.proto:2:/],
  [
    "a misspelt import",
    '\nimport "google/type/mony.proto";',
    /^s\/m\.proto:3: .*Did you mean "google\/type\/money\.proto"\?/,
  ],
  [
    "a missing dependency",
    'import "acme/geo/v1/point.proto";',
    /^s\/m\.proto:2: the import .* is not in the project\.$/,
  ],
  ["a dependency near a supplied path", 'import "google/rpc/status.proto";', /is not in the project\.$/],
  ["an import from above", 'import "../top.proto";', /^s\/m\.proto:2: .*not a plain relative path/],
  ["an absolute import", 'import "/top.proto";', /not a plain relative path/],
  ["an import cycle", 'import "m.proto";', /^s\/m\.proto:2:\d+: (?!.*source-)/],
  ["a no-break space", "message\u00a0M {}", /^s\/m\.proto:2:8: the character U\+00A0/],
  ["a merge conflict", "<<<<<<< HEAD\n", /^s\/m\.proto:2: .*merge conflict/],
  [
    "a misspelt key",
    `${annotations}\nmessage M { int32 a = 1 [(outbox.v1.field) = { currencyField: "c" }]; }`,
    /^s\/m\.proto:3:\d+: "currencyField" is not an annotation key\. Did you mean "currency_field"\?/,
  ],
  [
    "a misspelt key after a dot",
    `${annotations}\nmessage M { option (outbox.v1.event).onwer = "a"; }`,
    /"onwer".*Did you mean "owner"\?/,
  ],
])("%s names its place and cause", async (_, body, message) => {
  const files = { "s/m.proto": `${proto3}\n${body}`, "s/bad.proto": `${proto3}\nmessage {`, "top.proto": proto3 };
  const error = await load(files, ["s/m.proto"], ["s"]).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});

test("an annotation in the wrong place says where it belongs", async () => {
  const body = `${proto3}\n${annotations}\nenum E { option (outbox.v1.field) = { open: true }; A = 0; }`;
  const error = await load({ "s/m.proto": body }, ["s/m.proto"], ["s"]).catch((thrown) => thrown);
  expect(error.fix).toContain("also for `open`, on a field");
});

test("annotations without their import say what to add", async () => {
  const error = await load({ "m.proto": `${proto3} message M { option (outbox.v1.event) = {}; }` }).catch(
    (thrown) => thrown,
  );
  expect(error.fix).toContain(annotations);
});

test("a minified file loads, with its comments and lines", async () => {
  const messages = Array.from(
    { length: 300 },
    (_, n) => `message M${n} { optional string a = 1 [default = ";}"]; }`,
  ).join(" ");
  const text = `${proto2}\n${messages}\nmessage Last { optional int32 n = 1; // In ms.\n}`;
  const definitions = await load({ "m.proto": text });
  expect(definitions[299].contract().shape.fields[0].default).toBe(";}");
  const [field] = definitions[300].contract().shape.fields;
  expect([field.doc, field.locate()]).toEqual(["In ms.", { file: "m.proto", line: 3 }]);
  await expect(load({ "m.proto": text.replace("int32", "Nope") })).rejects.toThrow(/^m\.proto:3: .*Nope/);
});

test("a broken buf.yaml names its line", async () => {
  await expect(load({ "buf.yaml": "version: v2\nmodules: [\n", "m.proto": proto3 })).rejects.toThrow(
    /^buf\.yaml:\d: not valid YAML/,
  );
});

test("more roots than one compiler takes keep their order, and still may not share a name", async () => {
  const names = Array.from({ length: 520 }, (_, index) => `M${index}`);
  const files = Object.fromEntries(names.map((name) => [`${name}.proto`, `${proto3} message ${name} {}`]));
  expect(ids(await load(files))).toEqual(names);
  await expect(load({ ...files, "z.proto": `${proto3} message M0 {}` })).rejects.toThrow(
    "z.proto:1:20: M0 is also declared in M0.proto",
  );
});

test("an event may hold a type of descriptor.proto", async () => {
  const text = `syntax = "proto3"; import "google/protobuf/descriptor.proto";
message M { google.protobuf.UninterpretedOption.NamePart part = 1; }`;
  const [definition] = await load({ "a.proto": text });
  expect(definition.uses).toEqual(["google.protobuf.UninterpretedOption.NamePart"]);
  expect(messageDescriptor(definition.contract()).fields[0].message.fields).toHaveLength(2);
});

test("a file whose messages all reach each other is refused past the limit", async () => {
  const ring = (size) => Array.from({ length: size }, (_, at) => `message T${at} { T${(at + 1) % size} next = 1; }`);
  const usesIn = async (size) =>
    (await load({ "ring.proto": `${proto3}\n${ring(size).join("\n")}` })).map(({ uses }) => uses.length);
  expect(new Set(await usesIn(300))).toEqual(new Set([299]));
  await expect(usesIn(1500)).rejects.toThrow(/ring\.proto:\d+.*over 2,000,000 times/);
});
