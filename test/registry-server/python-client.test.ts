// Requests as Confluent's Python client, confluent-kafka 2.14.0, makes them.
import { fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { expect, test } from "vitest";
import { apiOf, cents, proto, useRegistry } from "./support.js";

const { ok, get, code, register, refused } = apiOf(useRegistry());

const priced = (price) =>
  proto(`import "confluent/types/decimal.proto";
message Priced { string id = 1; ${price} price = 2; map<string, string> tags = 3; optional int32 count = 4; }`);
/** What its ProtobufSerializer sent for `priced("confluent.type.Decimal")`, compiled by protoc 35.1. */
const sent = {
  schema:
    "Cg5yL3ByaWNlZC5wcm90bxIEc2hvcBodY29uZmx1ZW50L3R5cGVzL2RlY2ltYWwucHJvdG8irQEKBlByaWNlZBIKCgJpZBgBIAEoCRImCgVwcmljZRgCIAEoCzIXLmNvbmZsdWVudC50eXBlLkRlY2ltYWwSJAoEdGFncxgDIAMoCzIWLnNob3AuUHJpY2VkLlRhZ3NFbnRyeRISCgVjb3VudBgEIAEoBUgAiAEBGisKCVRhZ3NFbnRyeRILCgNrZXkYASABKAkSDQoFdmFsdWUYAiABKAk6AjgBQggKBl9jb3VudGIGcHJvdG8z",
  schemaType: "PROTOBUF",
  references: [],
};

test("a serializer finds no association, and registers a file that imports the client's own decimal", async () => {
  expect(await code("GET", "/associations/resources/-/priced?resourceType=topic&associationType=value")).toBe(404);
  const { id } = await ok("POST", "/subjects/priced-value/versions?normalize=False", sent);
  const { schema } = await get(`/schemas/ids/${id}?subject=priced-value&format=serialized`);
  expect(fromBinary(FileDescriptorProtoSchema, Buffer.from(schema, "base64")).dependency).toEqual([
    "confluent/types/decimal.proto",
  ]);
  expect(await register("priced-value", priced("confluent.type.Decimal"))).toMatchObject({ id });
  expect(await refused("priced-value", priced("double"))).toContain("structure/type-changed");
});

test("its names for a prefix and for only what is deleted narrow a list", async () => {
  for (const subject of ["old-gone", "old-kept", "other"]) await register(subject, cents());
  await register("old-kept", cents("note"));
  for (const path of ["old-gone", "other", "old-kept/versions/1"]) await ok("DELETE", `/subjects/${path}`);
  const query = "deleted=false&deleted_only=true&offset=0&limit=-1";
  expect(await get(`/subjects?${query}&subject=old`)).toEqual(["old-gone"]);
  for (const subject of ["old-gone", "old-kept"])
    expect(await get(`/subjects/${subject}/versions?${query}`)).toEqual([1]);
});

test("a level may be set under the name that it is read by, with the same guards", async () => {
  const body = { compatibilityLevel: "NONE" };
  expect(await ok("PUT", "/config/levelled", body)).toEqual({
    compatibility: "NONE",
    enforcedLevel: "FULL_TRANSITIVE",
  });
  expect(await get("/config/levelled")).toMatchObject(body);
  expect(String(await code("PUT", "/config", body))).toMatch(/^403/);
});
