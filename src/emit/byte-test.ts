import { type Code, join, js } from "./code.js";

/** A condition that the loaded chunk has this UTF-8 at `at`. The first `known` bytes are not tested. */
export function hasBytesAt(text: Buffer, known = 0): Code {
  const tests: Code[] = [];
  const { length } = text;
  for (let done = known; done < length; ) {
    // The last test may overlap the one before. UTF-8 without zeros never spells NaN or a zero.
    const width = length >= 8 && length - done > 4 ? 8 : length >= 4 ? 4 : 1;
    const offset = Math.min(done, length - width);
    const place = offset === 0 ? js`at` : js`at + ${offset}`;
    if (width === 8) tests.push(js`chunkWords.getFloat64(${place}, true) === ${text.readDoubleLE(offset)}`);
    else if (width === 4) tests.push(js`chunkWords.getInt32(${place}, true) === ${text.readInt32LE(offset)}`);
    else tests.push(js`chunkBytes[${place}] === ${text.readUInt8(offset)}`);
    done = offset + width;
  }
  return tests.length === 0 ? js`true` : join(tests, " && ");
}
