import { createReadStream } from "node:fs";
import { InputError, messageOf } from "../../model/input-error.js";
import { MAX_RECORD_BYTES } from "./format.js";

export const HEAD_BYTES = 256 * 1024;

export function isGzip(head: Buffer): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

/** Windows PowerShell's `>` writes UTF-16, and so does a spreadsheet's "Unicode text". */
export function wideEncoding(head: Buffer): string | undefined {
  return head[0] === 0xff && head[1] === 0xfe
    ? "utf-16le"
    : head[0] === 0xfe && head[1] === 0xff
      ? "utf-16be"
      : undefined;
}

/** Lines that end in a lone CR, as in a spreadsheet's "Macintosh CSV". */
export function endsLinesInCr(head: Buffer): boolean {
  return !head.includes(10) && head.subarray(0, -1).includes(13);
}

export function markLength(head: Buffer): number {
  return head[0] === 0xef && head[1] === 0xbb && head[2] === 0xbf ? 3 : 0;
}

/** The first bytes of a stream, and the whole stream. */
export async function peek(stream: AsyncIterable<Buffer>): Promise<[head: Buffer, all: AsyncIterable<Buffer>]> {
  const iterator = stream[Symbol.asyncIterator]();
  const pieces: Buffer[] = [];
  for (let size = 0; size < HEAD_BYTES; ) {
    const { done, value } = await iterator.next();
    if (done) break;
    pieces.push(value);
    size += value.length;
  }
  const taken = Buffer.concat(pieces);
  async function* all(): AsyncGenerator<Buffer> {
    try {
      yield taken;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return [taken.subarray(0, HEAD_BYTES), all()];
}

/** A file's or standard input's content, unzipped and in UTF-8. */
export async function* plainBytes(path: string | undefined, file: string): AsyncGenerator<Buffer> {
  try {
    let [head, all] = await peek(path ? createReadStream(path, { highWaterMark: HEAD_BYTES }) : process.stdin);
    if (isGzip(head)) [head, all] = await peek(await gunzip(all));
    const encoding = wideEncoding(head);
    if (encoding) [head, all] = await peek(transcode(all, encoding));
    const lone = endsLinesInCr(head);
    for await (const piece of all) yield lone ? (piece.map((byte) => (byte === 13 ? 10 : byte)) as Buffer) : piece;
  } catch (cause) {
    throw readError(file, cause);
  }
}

export function readError(file: string, cause: unknown): InputError {
  const reasons: Record<string, string> = {
    ENOENT: "there is no such file or folder.",
    Z_BUF_ERROR: "the gzip data is cut short.",
    Z_DATA_ERROR: "the gzip data is damaged.",
    ERR_ENCODING_INVALID_ENCODED_DATA: "the UTF-16 text is damaged or cut short.",
  };
  const reason = reasons[(cause as NodeJS.ErrnoException).code ?? ""] ?? `cannot read it: ${messageOf(cause)}.`;
  return new InputError(reason, { file, cause });
}

export function tooLarge(file: string, line?: number): InputError {
  const fix = "If no row is that large, a quote or a bracket was left open.";
  return new InputError(`a row is larger than the limit of ${MAX_RECORD_BYTES / 2 ** 20} MB.`, { file, line, fix });
}

async function gunzip(zipped: AsyncIterable<Buffer>): Promise<AsyncIterable<Buffer>> {
  const [{ createGunzip }, { pipeline }] = await Promise.all([import("node:zlib"), import("node:stream")]);
  // An error reaches whoever reads the result.
  return pipeline(zipped, createGunzip({ chunkSize: HEAD_BYTES }), () => {});
}

async function* transcode(stream: AsyncIterable<Buffer>, encoding: string): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  for await (const piece of stream) yield Buffer.from(decoder.decode(piece, { stream: true }));
  yield Buffer.from(decoder.decode());
}

/**
 * Regroups bytes into runs of whole records. Each run ends at the first record that begins `size` bytes or more into
 * it, so the cuts do not depend on how the bytes arrived.
 */
export async function* wholeRecords(
  stream: AsyncIterable<Buffer>,
  size: number,
  nextRecord: (bytes: Buffer, from: number) => number,
  refusal: () => InputError,
): AsyncGenerator<[bytes: Buffer, last: boolean]> {
  let pieces: Buffer[] = [];
  let held = 0;
  let wanted = size;
  function* cut(): Generator<[Buffer, boolean]> {
    let rest = pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces);
    while (rest.length > size) {
      const end = nextRecord(rest, size);
      if (end < 0) break;
      yield [rest.subarray(0, end), false];
      rest = rest.subarray(end);
    }
    if (rest.length > size + MAX_RECORD_BYTES) throw refusal();
    pieces = [rest];
    held = rest.length;
    // Waiting for twice as much keeps the search through one huge record linear.
    wanted = held > size ? Math.min(held * 2, size + MAX_RECORD_BYTES) : size;
  }
  for await (const piece of stream) {
    pieces.push(piece);
    held += piece.length;
    if (held > wanted) yield* cut();
  }
  yield* cut();
  yield [Buffer.concat(pieces), true];
}
