import { toJson } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { expect, test } from "vitest";
import { memoryFiles } from "../../src/formats/memory-files.js";
import { format } from "../../src/formats/protobuf/index.js";
import { compileFile } from "../../src/formats/protobuf/load/file-descriptor.js";
import { printFile } from "../../src/formats/protobuf/print/file.js";
import { headers, load } from "./support.js";

const { proto2, proto3 } = headers;

async function reprinted(files, id) {
  const contract = (await load(files)).find((definition) => definition.id === id).contract();
  const text = await format.print(contract);
  const [first, ...others] = await load({ "printed.proto": text });
  expect(format.fingerprint(first.contract()), text).toBe(format.fingerprint(contract));
  expect(first.event).toBe(contract.event);
  expect(others.filter(({ id, auxiliary }) => !auxiliary && !first.uses.includes(id))).toEqual([]);
  return text;
}

test("an event prints as one file that imports only built-ins", async () => {
  const files = {
    "line.proto": `${proto3} package common; message Line { double weight = 1; }`,
    "order.proto": `${proto3} package shop;
import "line.proto"; import "google/type/interval.proto"; import "outbox/v1/annotations.proto";
message Other {}
// Was placed.
message Placed {
  option (outbox.v1.event) = { invariants: ["note != \\"é\\\\n\\""] };
  repeated common.Line lines = 1;
  optional string note = 2 [(outbox.v1.field).sensitive = true]; // Free */ text.
  google.type.Interval slot = 3;
  reserved 4, 9 to max;
  reserved "old";
}`,
  };
  expect(await reprinted(files, "shop.Placed")).toBe(`syntax = "proto3";

package shop;

import "google/type/interval.proto";
import "outbox/v1/annotations.proto";

// Was placed.
message Placed {
  option (outbox.v1.event) = { invariants: ["note != \\"é\\\\n\\""] };

  repeated .shop.Line lines = 1;
  // Free */ text.
  optional string note = 2 [(outbox.v1.field) = { sensitive: true }];
  .google.type.Interval slot = 3;

  reserved 4, 9 to max;
  reserved "old";
}

message Line {
  double weight = 1;
}
`);
});

test("names from several packages that clash are kept apart, and a nested event comes first", async () => {
  const types = "message M { E e = 1; } enum E { UNKNOWN = 0; }";
  const files = {
    "a.proto": `${proto3} package a; ${types}`,
    "b.proto": `${proto3} package b; ${types} enum F { NONE = 0; }`,
    "c.proto": `${proto3} package c; import "a.proto"; import "b.proto"; enum G { NONE = 0; }
      message Outer { message M { a.M a = 1; b.M b = 2; b.F f = 3; G g = 4; Sibling s = 5; } message Sibling { M m = 1; } }`,
  };
  expect(await reprinted(files, "c.Outer.M")).toMatch(/^syntax = "proto3";\n\npackage c;\n\nmessage M \{/);
});

test("proto2 stays proto2, and a mixture becomes an edition", async () => {
  const old = `${proto2} package p; message Old { required bytes b = 1 [default = "\\"\\377"]; optional string s = 2 [default = "\\n'\\""];
    optional float f = 3 [default = -inf]; map<string, E> m = 4; extensions 10 to 20; enum E { A = 0; } }
    extend Old { repeated int32 more = 10; }`;
  const files = {
    "old.proto": old,
    "new.proto": `${proto3} package p; import "old.proto"; message New { Old old = 1; int32 n = 2; }`,
  };
  expect(await reprinted(files, "p.Old")).toMatch(/^syntax = "proto2"/);
  expect(await reprinted(files, "p.New")).toMatch(/^edition = "2023"/);
});

test("JSON names of enum values are kept", async () => {
  const files = {
    "e.proto": `edition = "2026"; import option "google/protobuf/json_enumvalue_options.proto";
      export enum E { E_A = 0 [(pb.enumvalue.json).string = "a"]; }`,
    "m.proto": `${proto3} import "e.proto"; message M { E oddName = 1; N.O o = 2; message N { message O {} } }`,
  };
  expect(await reprinted(files, "M")).toContain('(pb.enumvalue.json) = { string: "a" }');
});

test.each([
  `${proto2} package a.b; import public "google/protobuf/descriptor.proto"; import "confluent/meta.proto";
   option java_package = "x\\"y"; option optimize_for = SPEED; option (tags) = "a"; option (tags) = "b";
   message M {
     option (confluent.message_meta) = { doc: "}\\n", params: [{ key: "k", value: "v" }], tags: ["p", "q"] };
     optional group G = 1 [deprecated = true] { required E e = 1 [default = B]; }
     oneof o { option (mark) = -1.5; int32 a = 2 [json_name = "A"]; group H = 3 {} }
     map<int32, M> m = 4; repeated sint32 r = 5 [packed = true];
     extensions 100 to max; reserved 7, 9 to 11; reserved "x";
     extend M { optional M self = 100 [(confluent.field_meta) = {}]; }
   }
   enum E { option allow_alias = true; A = -1; B = 2 [deprecated = true]; C = 2; reserved 5 to max; }
   extend google.protobuf.FileOptions { repeated string tags = 50000; }
   extend google.protobuf.OneofOptions { optional double mark = 50000; }
   service S { option deprecated = true; rpc A(stream M) returns (M); rpc B(M) returns (stream M) { option idempotency_level = IDEMPOTENT; } }`,
  `${proto3} message M { optional int32 a = 1; oneof o { M b = 2; } message N { enum E { Z = 0; } } }`,
  `edition = "2024"; package e; option features.field_presence = IMPLICIT;
   local message M { M m = 1 [features.message_encoding = DELIMITED]; reserved x; export enum E { E_Z = 0; } }`,
])("any file descriptor prints as text that compiles to it (%#)", async (text) => {
  const compile = (source) => compileFile(memoryFiles({ "f.proto": source }), "f.proto");
  const json = ({ file, registry }) => toJson(FileDescriptorProtoSchema, file, { registry });
  const original = await compile(text);
  expect(original.file.name).toBe("f.proto");
  expect(json(await compile(printFile(original.file, { registry: original.registry })))).toEqual(json(original));
});
