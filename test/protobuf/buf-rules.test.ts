import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, repository } from "../support/cli.js";

const proto3 = 'syntax = "proto3";';
const proto2 = 'syntax = "proto2";';
const edition = 'edition = "2023";';
const binary = 'option (outbox.v1.event) = { encoding: "binary" };';
const tier = (values) => `enum Tier { NONE = 0; ${values} } Tier tier = 1;`;
const newest = 'edition = "2026"; import "google/protobuf/json_enumvalue_options.proto";';
const zero = (name) => `enum State { ${name} = 0; PAID = 1; } State state = 1;`;
const paying = (type) =>
  `${binary} message Card { string pan = 1; } message Bank { string iban = 1; } ${type} from = 1; Bank to = 2;`;
const kinds = (type) => `${binary} enum State { S = 0; } enum Kind { K = 0; } ${type} state = 1; Kind kind = 2;`;
const legacy = "option features.json_format = LEGACY_BEST_EFFORT;";

// By buf's rule: the header, the event's body before and after, and the rule of ours that fails it, if one should.
const cases = [
  ["ENUM_SAME_JSON_FORMAT", edition, tier(""), tier(legacy), undefined],
  ["MESSAGE_SAME_JSON_FORMAT", edition, "int32 n = 1;", `${legacy} int32 n = 1;`, undefined],
  ["ENUM_VALUE_NO_DELETE_UNLESS_NAME_RESERVED", proto3, tier("GOLD = 1;"), tier("reserved 1;"), "enum-value-unknown"],
  ["ENUM_VALUE_NO_DELETE_UNLESS_NUMBER_RESERVED", proto3, binary + tier("GOLD = 1;"), binary + tier(""), undefined],
  ["ENUM_VALUE_SAME_NAME", proto3, tier("GOLD = 1;"), tier("TOP = 1;"), "json-name-changed"],
  [
    "ENUM_VALUE_SAME_JSON_NAME",
    newest,
    tier("GOLD = 1;"),
    tier('GOLD = 1 [(pb.enumvalue.json).string = "gold"];'),
    "json-name-changed",
  ],
  ["ENUM_VALUE_SAME_NAME", proto3, zero("UNSPECIFIED"), zero("APPROVED"), "number-reused"],
  ["ENUM_VALUE_SAME_NAME", proto3, zero("UNKNOWN"), zero("STATE_UNSPECIFIED"), undefined],
  ["FIELD_WIRE_COMPATIBLE_TYPE", proto3, paying("Card"), paying("Bank"), "number-reused"],
  ["FIELD_WIRE_COMPATIBLE_TYPE", proto3, kinds("State"), kinds("Kind"), "number-reused"],
  ["FIELD_NO_DELETE_UNLESS_NAME_RESERVED", proto3, "int32 n = 1;", "reserved 1;", "field-removed"],
  ["FIELD_NO_DELETE_UNLESS_NUMBER_RESERVED", proto3, `${binary} int32 n = 1;`, binary, "field-removed"],
  ["FIELD_SAME_DEFAULT", proto2, "optional int32 n = 1 [default = 1];", "optional int32 n = 1;", "unset-value-changed"],
  ["FIELD_SAME_JSON_NAME", proto3, "int32 n = 1;", 'int32 n = 1 [json_name = "m"];', "json-name-changed"],
  ["FIELD_SAME_NAME", proto3, "int32 n = 1;", 'int32 m = 1 [json_name = "n"];', "json-name-changed"],
  [
    "FIELD_SAME_ONEOF",
    proto3,
    "oneof o { int32 m = 1; int32 n = 2; }",
    "optional int32 m = 1; oneof o { int32 n = 2; }",
    "oneof-conflict",
  ],
  ["FIELD_SAME_ONEOF", proto3, "oneof o { int32 n = 1; }", "oneof p { int32 n = 1; }", undefined],
  [
    "FIELD_WIRE_COMPATIBLE_CARDINALITY",
    proto3,
    `${binary} string s = 1;`,
    `${binary} repeated string s = 1;`,
    "cardinality-changed",
  ],
  [
    "FIELD_WIRE_JSON_COMPATIBLE_CARDINALITY",
    proto3,
    "map<string, int32> m = 1;",
    "message E { string key = 1; int32 value = 2; } repeated E m = 1;",
    "cardinality-changed",
  ],
  ["FIELD_WIRE_COMPATIBLE_TYPE", proto3, `${binary} int32 n = 1;`, `${binary} sint32 n = 1;`, "type-changed"],
  [
    "FIELD_WIRE_COMPATIBLE_TYPE",
    edition,
    "message P { int32 n = 1; } P p = 1;",
    "message P { int32 n = 1; } P p = 1 [features.message_encoding = DELIMITED];",
    "type-changed",
  ],
  ["FIELD_WIRE_JSON_COMPATIBLE_TYPE", proto3, "string s = 1;", "bytes s = 1;", "type-changed"],
  [
    "FIELD_WIRE_COMPATIBLE_TYPE",
    proto3,
    "message P { int32 n = 1; } P p = 1;",
    "message Q { int32 n = 1; } Q p = 1;",
    undefined,
  ],
  ["MESSAGE_SAME_REQUIRED_FIELDS", proto2, "", "required int32 n = 1;", "required-missing"],
  [
    "FIELD_WIRE_COMPATIBLE_CARDINALITY",
    edition,
    "int32 n = 1 [features.field_presence = LEGACY_REQUIRED];",
    "int32 n = 1;",
    "required-missing",
  ],
  ["RESERVED_ENUM_NO_DELETE", proto3, tier("reserved 1;"), tier(""), "reservation-dropped"],
  ["RESERVED_MESSAGE_NO_DELETE", proto3, 'reserved "n";', "", "reservation-dropped"],
];

test("each of buf's WIRE and WIRE_JSON rules for payloads is caught, or passed as the manual says", async () => {
  const side = (at) =>
    Object.fromEntries(
      cases.map((one, index) => [
        `schemas/e${index}.proto`,
        `${one[1].replace(";", '; import "outbox/v1/annotations.proto";')} message E${index} { ${one[at]} }`,
      ]),
    );
  const common = {
    "buf.yaml": "version: v2\nmodules: [{ path: schemas }]\nbreaking: { use: [WIRE, WIRE_JSON] }\n",
  };
  const [before, shop] = [project({ ...common, ...side(2) }), project({ ...common, ...side(2) })];
  for (const folder of [before, shop]) await folder.run("init", "--annotations", "schemas");
  expect((await shop.report("release")).errors).toEqual([]);
  shop.write(side(3));

  const buf = (...args) => {
    const options = { cwd: shop.root, encoding: "utf8" };
    const { stdout, stderr } = spawnSync(join(repository, "node_modules/.bin/buf"), args, options);
    expect(stderr).toBe("");
    return stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  };
  const theirs = buf("breaking", "--against", before.root, "--error-format", "json");
  const { findings } = await shop.report("check");
  for (const [index, [rule, , , , ours]] of cases.entries()) {
    const fired = theirs.filter(({ path }) => path === `schemas/e${index}.proto`).map(({ type }) => type);
    expect.soft(fired, `${index} ${rule}`).toContain(rule);
    const errors = findings.filter(({ event, severity }) => event === `E${index}` && severity === "error");
    expect
      .soft(
        errors.map((found) => found.rule.split("/")[1]),
        `${index} ${rule}`,
      )
      .toEqual(ours ? expect.arrayContaining([ours]) : []);
  }
  const rules = buf("config", "ls-breaking-rules", "--configured-only", "--format", "json").map(({ id }) => id);
  expect(rules.filter((id) => !id.startsWith("RPC_") && !cases.some(([rule]) => rule === id))).toEqual([
    "FILE_SAME_PACKAGE",
  ]);
});
