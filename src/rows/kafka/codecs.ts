import { createRequire } from "node:module";
import kafkajs from "kafkajs";

const load = createRequire(import.meta.url);
const XERIAL = Buffer.from("\x82SNAPPY\0", "latin1");

/** Java's producers wrap Snappy blocks in a stream of their own; librdkafka writes one bare block. */
function unsnappy(bytes: Buffer): Uint8Array {
  const { uncompress } = load("snappyjs") as { uncompress(block: Buffer): Buffer };
  if (!bytes.subarray(0, XERIAL.length).equals(XERIAL)) return uncompress(bytes);
  const blocks: Buffer[] = [];
  for (let at = 16; at < bytes.length; at += 4 + bytes.readUInt32BE(at))
    blocks.push(uncompress(bytes.subarray(at + 4, at + 4 + bytes.readUInt32BE(at))));
  return Buffer.concat(blocks);
}

const from = (library: string) => (bytes: Buffer) =>
  (load(library) as { decompress(bytes: Buffer): Uint8Array }).decompress(bytes);

/** kafkajs itself reads only gzip. Each library is loaded when a batch needs it. */
export function registerDecompressors(): void {
  const { Snappy, LZ4, ZSTD } = kafkajs.CompressionTypes;
  for (const [type, decompress] of [
    [Snappy, unsnappy],
    [LZ4, from("lz4js")],
    [ZSTD, from("fzstd")],
  ] as const) {
    // Whoever calls us as a library may have registered a codec that also compresses.
    try {
      kafkajs.CompressionCodecs[type]();
    } catch {
      kafkajs.CompressionCodecs[type] = () => ({ decompress: async (bytes: Buffer) => Buffer.from(decompress(bytes)) });
    }
  }
}
