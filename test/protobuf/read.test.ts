import { beforeAll, describe, expect, test } from "vitest";
import { format } from "../../src/formats/protobuf/index.js";
import { breaksOf } from "../../src/formats/protobuf/read/read.js";
import { protobufRules } from "../../src/formats/protobuf/rules.js";
import { contractsOf, headers, readOptions } from "./support.js";

const imports = ["timestamp", "duration", "wrappers", "struct"]
  .map((name) => `import "google/protobuf/${name}.proto";`)
  .join(" ");
const file =
  (header) =>
  (body, rest = "") =>
    `${header} ${imports} import "outbox/v1/annotations.proto"; message M { ${body.replaceAll("$", "google.protobuf.")} } ${rest}`;
const [p2, p3, ed] = Object.values(headers).map(file);
const ed2026 = (body, rest) =>
  `edition = "2026"; import option "google/protobuf/json_enumvalue_options.proto"; message M { ${body} } ${rest}`;
const typed = (older, newer) => [p3(`${older} f = 1;`), p3(`${newer} f = 1;`)];
const enums = (older, newer, { syntax = p3, field = "E f = 1;" } = {}) =>
  [older, newer].map((values) => syntax(field, `enum E { ${values} }`));
const open = "E f = 1 [(outbox.v1.field) = { open: true }];";

const TYPE = "type-changed f";
const RANGE = "range-narrowed f";
const MANY = "cardinality-changed f";
const NAME = "json-name-changed f";
const UNKNOWN = "enum-value-unknown f";
const PRESENCE = "presence-changed f";

/** The older and the newer schema; then the breaks, backward and forward, in binary and (where it differs) in JSON. */
const cases = {
  "int32 to int64": [...typed("int32", "int64"), ["", RANGE]],
  "int64 to uint32": [...typed("int64", "uint32"), [RANGE, ""]],
  "int64 to uint64": [...typed("int64", "uint64"), [RANGE, RANGE]],
  "sint32 to sint64": [...typed("sint32", "sint64"), ["", RANGE]],
  "zig-zag": [...typed("int32", "sint32"), [TYPE, TYPE], ["", ""]],
  "fixed width": [...typed("fixed32", "fixed64"), [TYPE, TYPE], ["", RANGE]],
  "bool to int": [...typed("bool", "uint32"), ["", RANGE], [TYPE, TYPE]],
  "float to double": [...typed("float", "double"), [TYPE, TYPE], ["", RANGE]],
  "int32 to double": [...typed("int32", "double"), [TYPE, TYPE], ["", TYPE]],
  "int64 to double": [...typed("int64", "double"), [TYPE, TYPE], [RANGE, TYPE]],
  "int64 to string": [...typed("int64", "string"), [TYPE, TYPE]],
  "string to bytes": [...typed("string", "bytes"), ["", TYPE], [TYPE, TYPE]],
  "a check for UTF-8": [p2("optional string f = 1;"), p3("optional string f = 1;"), [TYPE, ""], ["", ""]],
  "the same check in an edition": [
    p2("optional string f = 1;"),
    ed("string f = 1 [features.utf8_validation = NONE];"),
    ["", ""],
  ],
  "packed to unpacked": [p3("repeated int32 f = 1;"), p3("repeated int32 f = 1 [packed = false];"), ["", ""]],
  "optional to repeated": [...typed("optional int32", "repeated int32"), ["", MANY], [MANY, MANY]],
  "implicit to repeated": [...typed("int32", "repeated int32"), [PRESENCE, MANY], [MANY, MANY]],
  "map values": [...typed("map<string, int32>", "map<string, int64>"), ["", RANGE]],
  "map keys": [...typed("map<int32, bool>", "map<int64, bool>"), ["", RANGE]],
  "map keys to strings": [...typed("map<int32, bool>", "map<string, bool>"), [TYPE, TYPE], ["", TYPE]],
  "map to its entries": [
    p3("map<string, int32> f = 1;"),
    p3("repeated E f = 1;", "message E { string key = 1; int32 value = 2; }"),
    ["", MANY],
    [MANY, MANY],
  ],
  "optional added": [...typed("int32", "optional int32"), [PRESENCE, ""]],
  "optional added to a message": [...typed("$Timestamp", "optional $Timestamp"), ["", ""]],
  "proto3 to an edition": [p3("int32 f = 1;"), ed("int32 f = 1 [features.field_presence = IMPLICIT];"), ["", ""]],
  "made required": [p2("optional int32 f = 1;"), p2("required int32 f = 1;"), ["required-missing f", ""]],
  "required added": [
    p2(""),
    ed("int32 f = 1 [features.field_presence = LEGACY_REQUIRED];"),
    ["required-missing f", ""],
  ],
  "optional field added": [p2("required int32 f = 1;"), p2("required int32 f = 1; optional int32 g = 2;"), ["", ""]],
  "default changed": [
    p2("optional int32 f = 1;"),
    p2("optional int32 f = 1 [default = 3];"),
    Array(2).fill("unset-value-changed f"),
  ],
  "default stated": [p2("optional int32 f = 1;"), p2("optional int32 f = 1 [default = 0];"), ["", ""]],
  "first value changed": [
    ...enums("A = 1; B = 2;", "B = 2; A = 1;", { syntax: p2, field: "optional E f = 1;" }),
    Array(2).fill("unset-value-changed f"),
  ],
  "gathered into a oneof": [
    p3("optional int32 f = 1; optional int32 g = 2;"),
    p3("oneof o { int32 f = 1; int32 g = 2; }"),
    ["oneof-conflict f", ""],
  ],
  "alone in a new oneof": [p3("optional int32 f = 1;"), p3("oneof o { int32 f = 1; int32 g = 2; }"), ["", ""]],
  "moved between oneofs": [
    p3("oneof a { int32 f = 1; int32 g = 2; } oneof b { int32 h = 3; }"),
    p3("oneof a { int32 f = 1; } oneof b { int32 g = 2; int32 h = 3; }"),
    ["oneof-conflict h", "oneof-conflict g"],
  ],
  "oneof renamed": [p3("oneof a { int32 f = 1; int32 g = 2; }"), p3("oneof b { int32 g = 2; int32 f = 1; }"), ["", ""]],
  renamed: [p3("int32 e = 1;"), p3("int32 f = 1;"), ["", ""], [NAME, NAME]],
  "renamed, keeping json_name": [
    p3("int32 old_f = 1;"),
    p3('int32 f = 1 [json_name = "oldF"];'),
    ["", ""],
    [NAME, NAME],
  ],
  "json_name changed": [p3("int32 f = 1;"), p3('int32 f = 1 [json_name = "F"];'), ["", ""], ["", NAME]],
  "JSON name taken over": [p3("int32 e = 1;"), p3('int32 f = 2 [json_name = "e"];'), ["", ""], [NAME, NAME]],
  renumbered: [p3("int32 f = 1;"), p3("int32 f = 2;"), Array(2).fill("number-changed f"), ["", ""]],
  "numbers shifted": [p3("int32 f = 1;"), p3("string e = 1; int32 f = 2;"), Array(2).fill("number-changed f")],
  "reserved number used": [p3("reserved 1;"), p3("int32 f = 1;"), ["reserved-reused f", ""]],
  "reserved name used": [p3('reserved "f";'), p3("int32 f = 1;"), ["reserved-reused f", ""]],
  "reserved value used": [...enums("A = 0; reserved 1;", "A = 0; B = 1;", { field: open }), ["reserved-reused f", ""]],
  "reservation dropped": [p3("reserved 1 to 5;"), p3("reserved 1 to 2, 4 to 5;"), ["reservation-dropped", ""]],
  "reservations split and widened": [p3("reserved 1 to 5;"), p3("reserved 1, 2 to 9;"), ["", ""]],
  "removed and reserved": [p3("int32 f = 1;"), p3('reserved 1; reserved "f";'), ["", ""]],
  "open enum grows": [...enums("A = 0;", "A = 0; B = 1;"), ["", ""], ["", UNKNOWN]],
  "closed enum grows": [...enums("A = 0;", "A = 0; B = 1;", { syntax: p2, field: "repeated E f = 1;" }), ["", UNKNOWN]],
  "enum of an `open` field grows": [...enums("A = 0;", "A = 0; B = 1;", { field: open }), ["", ""]],
  "enum of an `open` field shrinks": [...enums("A = 0; B = 1;", "A = 0;", { field: open }), ["", ""], [UNKNOWN, ""]],
  "field made `open` as its enum grows": [
    p3("E f = 1;", "enum E { A = 0; }"),
    p3(open, "enum E { A = 0; B = 1; }"),
    ["", ""],
    ["", UNKNOWN],
  ],
  "enum closed": [
    ed("E f = 1;", "enum E { A = 0; }"),
    ed("E f = 1;", "enum E { option features.enum_type = CLOSED; A = 0; }"),
    [UNKNOWN, ""],
  ],
  "value renamed": [...enums("A = 0; B = 1;", "A = 0; C = 1;", { field: open }), ["", ""], [NAME, NAME]],
  "zero value renamed": [...enums("A = 0; B = 1;", "Z = 0; B = 1;"), ["", ""]],
  "alias added last": [...enums("A = 0; B = 1;", "option allow_alias = true; A = 0; B = 1; C = 1;"), ["", ""]],
  "alias added first": [
    ...enums("A = 0; B = 1;", "option allow_alias = true; A = 0; C = 1; B = 1;"),
    ["", ""],
    ["", NAME],
  ],
  "value given a JSON name": [
    ...enums("E_A = 0; E_B = 1;", 'E_A = 0; E_B = 1 [(pb.enumvalue.json).string = "b"];', { syntax: ed2026 }),
    ["", ""],
    ["", NAME],
  ],
  "shared enum grows": [
    ...enums("A = 0;", "A = 0; B = 1;", { field: `${open.replace("f = 1", "e = 3")} E f = 1; E g = 2;` }),
    ["", ""],
    ["", UNKNOWN],
  ],
  "values swapped": [...enums("A = 0; B = 1; C = 2;", "A = 0; C = 1; B = 2;"), Array(2).fill("number-changed f")],
  "enum to int32": [p3("E f = 1;", "enum E { A = 0; B = 1; }"), p3("int32 f = 1;"), ["", ""], [TYPE, ""]],
  "group to message": [
    p2("optional group F = 1 { optional int32 a = 1; }"),
    p2("optional F f = 1; message F { optional int32 a = 1; }"),
    [TYPE, TYPE],
    ["", ""],
  ],
  "group to delimited": [
    p2("optional group F = 1 { optional int32 a = 1; }"),
    ed("G f = 1 [features.message_encoding = DELIMITED]; message G { int32 a = 1; }"),
    ["", ""],
  ],
  "extension narrowed": [
    p2("extensions 9;", "extend M { optional int64 f = 9; }"),
    p2("extensions 9;", "extend M { optional int32 f = 9; }"),
    [RANGE, ""],
    // The two are in different packages, which is part of an extension's JSON name.
    [NAME, NAME],
  ],
  "Timestamp to its likeness": [
    p3("$Timestamp f = 1;"),
    p3("T f = 1;", "message T { int64 seconds = 1; int32 nanos = 2; }"),
    ["", ""],
    [TYPE, TYPE],
  ],
  "Timestamp to Duration": [...typed("$Timestamp", "$Duration"), ["", ""], [TYPE, TYPE]],
  "wrapper to optional": [...typed("$Int32Value", "optional int32"), [TYPE, TYPE], ["", ""]],
  "wrapper widened": [...typed("$Int32Value", "$Int64Value"), ["", RANGE]],
  "Struct to Value": [
    ...typed("$Struct", "$Value"),
    ["cardinality-changed f.null_value", "cardinality-changed f.null_value"],
    [TYPE, TYPE],
  ],
  "type renamed and moved": [
    p3("A f = 1; message A { A next = 1; }"),
    p3("B f = 1;", "message B { B next = 1; }"),
    ["", ""],
  ],
  "shared type narrowed": [
    ...["int64", "int32"].map((type) =>
      p3("repeated L f = 1; map<string, L> g = 2;", `message L { ${type} n = 1; M back = 2; }`),
    ),
    ["range-narrowed f[].n", ""],
  ],
  "narrowed in a map": [
    ...["int64", "int32"].map((type) => p3("map<string, L> f = 1;", `message L { ${type} n = 1; }`)),
    ["range-narrowed f{}.n", ""],
  ],
};

const contracts = new Map();
beforeAll(async () => {
  const all = await contractsOf(Object.values(cases).flatMap((each) => each.slice(0, 2)));
  for (const [index, name] of Object.keys(cases).entries()) contracts.set(name, all.slice(index * 2, index * 2 + 2));
});

const summary = (breaks) =>
  breaks.map(({ rule, path }) => `${rule.id.replace("structure/", "")} ${path}`.trim()).join("; ");

function read(name, options) {
  const [older, newer] = contracts.get(name);
  return options?.newer === "writer"
    ? format.read(newer, older, readOptions(options))
    : format.read(older, newer, readOptions(options));
}

test.each(Object.entries(cases))("%s", async (name, [, , binary, json = binary]) => {
  const found = {};
  for (const encoding of ["binary", "json"]) {
    const both = [await read(name, { encoding }), await read(name, { encoding, newer: "writer" })];
    found[encoding] = both.map(summary);
    for (const { rule, witness } of both.flat())
      expect(witness === undefined).toBe(rule === protobufRules.reservationDropped);
  }
  expect(found).toEqual({ binary, json });
  for (const contract of contracts.get(name)) expect(breaksOf(contract, contract, readOptions())).toEqual([]);
});

test("each rule has a case", () => {
  const expected = Object.values(cases).flatMap((each) =>
    each
      .slice(2)
      .flat()
      .map((text) => `structure/${text.split(" ")[0]}`),
  );
  for (const { id } of Object.values(protobufRules)) expect(expected).toContain(id);
});

describe("a witness", () => {
  test("is the smallest payload, with what the reader gets", async () => {
    const [found, ...others] = await read("int64 to uint32");
    expect(others).toEqual([]);
    expect(found).toMatchObject({
      change: "int64 > uint32",
      witness: { payload: "CP///////////wE=", outcome: "reads 4294967295 where -1 was written" },
    });
    expect((await read("renamed"))[0].witness).toEqual({ payload: { e: 1 }, outcome: "reads 0 where 1 was written" });
  });

  test("holds the reader's error", async () => {
    const [{ witness }] = await read("a check for UTF-8");
    expect([...Buffer.from(witness.payload, "base64")]).toEqual([10, 4, 255, 255, 255, 255]);
    expect(witness.outcome).toMatch(/^fails: .*utf-8/i);
  });

  test("is a stored row where one shows the break", async () => {
    const stored = () => [
      { kind: "text", text: "not JSON" },
      { kind: "value", value: { f: [{ n: 5 }] } },
      { kind: "text", text: '{"f":[{"n":1},{"n":9007199254740993}]}' },
    ];
    const [{ witness }] = await read("shared type narrowed", { stored });
    expect(witness.payload).toEqual({ f: [{ n: 1 }, { n: 9007199254740993n }] });
    const bytes = Uint8Array.of(0x08, 0x02, 0x10, 0x07);
    const [conflict] = await read("gathered into a oneof", { stored: () => [{ kind: "bytes", bytes }] });
    expect(conflict.witness).toEqual({ payload: "CAIQBw==", outcome: "reads nothing where 2 was written" });
  });

  test("is not a stored row that reads well", async () => {
    const stored = () => [{ kind: "value", value: { oldF: 4 } }];
    expect((await read("renamed, keeping json_name", { stored }))[0].witness.payload).toEqual({ old_f: 1 });
  });
});

describe("bounded work", () => {
  const opened = (messages) => format.open("M0", { messages });
  const chain = (length, type, label) =>
    opened(
      Array.from({ length }, (_, index) => ({
        name: `M${index}`,
        fields:
          index === length - 1
            ? [{ number: 1, name: "n", type }]
            : [1, 2].map((number) => ({ number, name: `f${number}`, type: `.M${index + 1}`, label })),
      })),
    );

  test("types that branch at every level are compared once each", async () => {
    const [found, ...others] = await format.read(chain(60, "int64"), chain(60, "int32"), readOptions());
    expect([found.rule.id, others]).toEqual(["structure/range-narrowed", []]);
    expect(await format.read(chain(5000, "int32"), chain(5000, "int64"), readOptions())).toEqual([]);
  });

  test.each([
    ["deeper than a payload can nest", 3000, undefined],
    ["under required fields that double", 60, "required"],
  ])("a break %s is undecided", async (_, length, label) => {
    const breaks = await format.read(chain(length, "int64", label), chain(length, "int32", label), readOptions());
    expect(breaks.map(({ rule }) => rule.id)).toEqual(["structure/undecided"]);
  });

  test("past a hundred breaks, the rest are counted", async () => {
    const wide = (type) =>
      opened([{ name: "M0", fields: Array.from({ length: 130 }, (_, n) => ({ number: n + 1, name: `f${n}`, type })) }]);
    const breaks = await format.read(wide("int64"), wide("int32"), readOptions());
    expect(breaks).toHaveLength(101);
    expect(breaks[100]).toMatchObject({
      rule: { id: "structure/undecided" },
      message: expect.stringMatching(/^30 more/),
    });
  });
});
