import { toJson } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { expect, test } from "vitest";
import { memoryFiles } from "../../src/formats/memory-files.js";
import { compileFile, compileTogether } from "../../src/formats/protobuf/load/file-descriptor.js";
import { headers, load } from "./support.js";

const { proto2, proto3 } = headers;
const imports = {
  "money.proto": `${proto3} package common; message Money { int64 units = 1; }`,
  "loose.proto": `${proto3} message Loose {}`,
};

const outline = (definitions) =>
  definitions.map(({ id, event, auxiliary, uses, contract }) => [id, event, auxiliary, uses, contract().document]);
const descriptor = ({ file, registry }) => toJson(FileDescriptorProtoSchema, file, { registry });

test("files that declare the same names compile together as each does alone", async () => {
  const texts = [
    `${proto3} message M { .M m = 1; map<string, .M.N> n = 2; message N {} } // The last line`,
    `${proto3} message M { int32 package = 1; // In seconds.\n}`,
    `${proto3}\n// package other;\npackage a.b; import "money.proto"; import "google/protobuf/timestamp.proto";
     message M { a.b.M x = 1; b.M y = 2; .a.b.E e = 3; .common.Money p = 4; google.protobuf.Timestamp t = 5; }
     enum E { E_Z = 0; } message Ask {} service S { rpc Get(.a.b.Ask) returns (stream .a.b.M); }`,
    `${proto3} package a.b; import "outbox/v1/annotations.proto";
     message Ask { option (.outbox.v1.event) = { type: ".a.b.Ask" }; int32 n = 1 [(outbox.v1.field).unit = "ms"]; }`,
    `${proto2} package a; message M { optional double d = 1 [default = .5]; optional group G = 2 { optional .a.M m = 1; } }`,
    `${proto3} import "google/protobuf/descriptor.proto"; message M { map<int32, google.protobuf.UninterpretedOption> m = 1; }`,
    `edition = "2024"; package a.b; export message M { .a.b.M m = 1 [features.message_encoding = DELIMITED]; }`,
  ];
  const together = await compileTogether(texts, imports, "f.proto");
  for (const [index, text] of texts.entries()) {
    const files = { ...imports, "f.proto": text };
    expect(descriptor(together[index])).toEqual(descriptor(await compileFile(memoryFiles(files), "f.proto")));
    expect(outline(together[index].definitions())).toEqual(outline(await load(files, ["f.proto"])));
  }
});

test("a file that shares a name or a package with an import is left to be compiled alone", async () => {
  const clashing = [
    `${proto3} package common; import "money.proto"; message Money {}`,
    `${proto3} package /* hidden */ common; import "money.proto"; message Money {}`,
    `${proto3} import "loose.proto"; message Loose {}`,
    `${proto3} import "money.proto"; enum E { common = 0; }`,
  ];
  for (const text of clashing)
    await expect(compileFile(memoryFiles({ ...imports, "f.proto": text }), "f.proto")).rejects.toThrow();
  expect(await compileTogether(clashing, imports, "f.proto")).toEqual(clashing.map(() => undefined));
});

test("no file sees another's types or imports", async () => {
  const giver = `${proto3} package a; import "money.proto"; message Given {}`;
  for (const type of ["Given", ".a.Given", "common.Money"]) {
    const taker = `${proto3} package a; message M { ${type} f = 1; }`;
    await expect(compileTogether([giver, taker], imports, "f.proto")).rejects.toThrow();
  }
});
