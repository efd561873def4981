// Answers the conformance runner's requests with generated codecs, its own protocol included.
import { readdirSync, readFileSync, readSync, writeSync } from "node:fs";
import { basename, join } from "node:path";
import { DecodeError, EncodeError } from "../../src/runtime/errors.js";
import { codecsIn } from "../protobuf-codec/codecs.js";

// The loader takes google/protobuf/ for the well-known types, so the files go by their base names.
const include = process.env.CONFORMANCE_INCLUDE;
const paths = readdirSync(include, { recursive: true }).filter((path) => /(?<!unstable)\.proto$/.test(path));
const codecs = await codecsIn(
  Object.fromEntries(paths.map((path) => [basename(path), readFileSync(join(include, path), "utf8")])),
);

function answer(request) {
  if (request.message_type === "conformance.FailureSet") return { protobuf_payload: new Uint8Array() };
  const codec = codecs[request.message_type];
  const output = request.requested_output_format;
  if (!codec) return { runtime_error: `no codec for ${request.message_type}` };
  if ((request.protobuf_payload ?? request.json_payload) === undefined || (output !== "PROTOBUF" && output !== "JSON"))
    return { skipped: "only binary and JSON are generated" };
  try {
    const value = request.protobuf_payload
      ? codec.decode(request.protobuf_payload)
      : codec.decodeText(request.json_payload);
    return output === "JSON" ? { json_payload: codec.encodeText(value) } : { protobuf_payload: codec.encode(value) };
  } catch (error) {
    if (error instanceof DecodeError) return { parse_error: error.message };
    return error instanceof EncodeError ? { serialize_error: error.message } : { runtime_error: error.stack };
  }
}

function read(size) {
  const bytes = Buffer.alloc(size);
  for (let filled = 0; filled < size; ) {
    const count = readSync(0, bytes, filled, size - filled);
    if (count === 0) process.exit(0);
    filled += count;
  }
  return bytes;
}

for (;;) {
  const request = codecs["conformance.ConformanceRequest"].decode(read(read(4).readUInt32LE()));
  const response = codecs["conformance.ConformanceResponse"].encode(answer(request));
  const frame = Buffer.concat([Buffer.alloc(4), response]);
  frame.writeUInt32LE(response.length);
  for (let written = 0; written < frame.length; ) written += writeSync(1, frame, written);
}
