const POLYNOMIAL = 0x82f63b78;

/** Eight tables of 256: the sum of a byte that has from 0 to 7 others after it. */
const table = new Int32Array(8 * 256);
for (let index = 0; index < table.length; index++) {
  let sum = index < 256 ? index : (table[index - 256] as number);
  for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? POLYNOMIAL : 0);
  table[index] = sum;
}

const at = (place: number, bits: number): number => table[(place << 8) | (bits & 255)] as number;

/** A record batch's checksum. kafkajs's takes a byte at a time, and then costs as much as writing the batch. */
export function crc32c(bytes: Buffer): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const tail = bytes.length & ~7;
  let sum = -1;
  for (let index = 0; index < tail; index += 8) {
    const low = view.getInt32(index, true) ^ sum;
    const high = view.getInt32(index + 4, true);
    sum = at(7, low) ^ at(6, low >> 8) ^ at(5, low >> 16) ^ at(4, low >> 24);
    sum ^= at(3, high) ^ at(2, high >> 8) ^ at(1, high >> 16) ^ at(0, high >> 24);
  }
  for (const byte of bytes.subarray(tail)) sum = at(0, sum ^ byte) ^ (sum >>> 8);
  return ~sum >>> 0;
}
