// The libraries that generated codecs are timed beside, in the form that `compareCodecs` takes.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { createFileRegistry, fromBinary, fromJsonString, toBinary, toJsonString } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import avsc from "avsc";
import fastJson from "fast-json-stringify";
import { PbfReader, PbfWriter } from "pbf";
import { compile } from "pbf/compile";
import { resolve } from "pbf/resolve";
import protobuf from "protobufjs";
import { repository, scratch } from "./measure.mjs";

let wrappers = 0;

/** Each peer's wrapper is compiled for it alone, as it would be in a program. */
function wrap(body, scope) {
  const make = new Function(...Object.keys(scope), `// ${wrappers++}\nreturn (input) => { ${body} };`);
  return make(...Object.values(scope));
}

/** The peers for each message of `schema`, in binary and in ProtoJSON. */
export function protobufPeers(schema, generated) {
  const inlined = schema
    .replace('import "google/protobuf/timestamp.proto";', "message Timestamp { int64 seconds = 1; int32 nanos = 2; }")
    .replaceAll("google.protobuf.", "");
  const folder = scratch({ "events.proto": schema, "inlined.txt": inlined });
  const buf = join(repository, "node_modules/@bufbuild/buf/bin/buf");
  const image = execFileSync(process.execPath, [buf, "build", "-o", "-"], { cwd: folder });
  const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, image));
  const { root } = protobuf.parse(inlined);
  const pbf = compile(resolve(join(folder, "inlined.txt")));

  return (name) => {
    const [type, descriptor] = [root.lookupType(name), registry.getMessage(name)];
    const [read, write] = [pbf[`read${name}`], pbf[`write${name}`]];
    // Each peer encodes its own form of a value: the one that it decodes to.
    const peer = (encode, decode) => ({
      encode,
      decode,
      from: (value) => decode(generated[name].encode(value)),
      to: (value) => generated[name].decode(encode(value)),
    });
    const binary = {
      protobufjs: peer(
        (value) => type.encode(value).finish(),
        (bytes) => type.decode(bytes),
      ),
      pbf: peer(
        (value) => {
          const writer = new PbfWriter();
          write(value, writer);
          return writer.finish();
        },
        (bytes) => read(new PbfReader(bytes)),
      ),
      "@bufbuild/protobuf": peer(
        (value) => toBinary(descriptor, value),
        (bytes) => fromBinary(descriptor, bytes),
      ),
    };
    const spelling = { longs: String, enums: String, bytes: String };
    const json = {
      // This is ProtoJSON only where there is no well-known type.
      protobufjs: {
        ...binary.protobufjs,
        encode: (value) => JSON.stringify(type.toObject(value, spelling)),
        decode: (text) => type.fromObject(JSON.parse(text)),
      },
      "@bufbuild/protobuf": {
        ...binary["@bufbuild/protobuf"],
        encode: (value) => toJsonString(descriptor, value),
        decode: (text) => fromJsonString(descriptor, text),
      },
    };
    return { binary, json };
  };
}

/** A copy of `value`, with each long turned by `convert`. */
function withLongs(type, value, convert) {
  if (value === null) return value;
  if (type.typeName === "long") return convert(value);
  if (type.typeName === "union:unwrapped") {
    const branches = type.types.filter(({ typeName }) => typeName !== "null");
    const isLong = typeof value === "number" || typeof value === "bigint";
    const branch = branches.length === 1 ? branches[0] : branches.find(({ typeName }) => isLong && typeName === "long");
    return branch ? withLongs(branch, value, convert) : value;
  }
  if (type.typeName === "array") return value.map((item) => withLongs(type.itemsType, item, convert));
  if (type.typeName === "bytes") return Buffer.from(value);
  if (type.typeName === "map" && type.valuesType.typeName !== "string")
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, withLongs(type.valuesType, item, convert)]),
    );
  if (type.typeName !== "record") return value;
  return Object.fromEntries(
    type.fields.map((field) => [field.name, withLongs(field.type, value[field.name], convert)]),
  );
}

/** avsc keeps its default `number` longs, which are its fastest. */
export function avroPeers(schema) {
  const type = avsc.Type.forSchema(schema);
  const forms = { from: (value) => withLongs(type, value, Number), to: (value) => withLongs(type, value, BigInt) };
  const check = (value) => `if (!type.isValid(${value})) throw new Error("invalid");`;
  return {
    binary: { avsc: { ...forms, encode: (value) => type.toBuffer(value), decode: (bytes) => type.fromBuffer(bytes) } },
    json: {
      "JSON + avsc": {
        ...forms,
        encode: wrap(`${check("input")} return JSON.stringify(input);`, { type }),
        decode: wrap(`const value = JSON.parse(input); ${check("value")} return value;`, { type }),
      },
    },
  };
}

export function jsonPeers(schema) {
  const validate = addFormats(new Ajv({ allowUnionTypes: true })).compile(schema);
  const scope = { validate, stringify: fastJson(schema) };
  const check = (value) => `if (!validate(${value})) throw new Error("invalid");`;
  return {
    "JSON + ajv": {
      encode: wrap(`${check("input")} return JSON.stringify(input);`, scope),
      decode: wrap(`const value = JSON.parse(input); ${check("value")} return value;`, scope),
    },
    "fast-json-stringify + ajv": { encode: wrap(`${check("input")} return stringify(input);`, scope) },
  };
}
