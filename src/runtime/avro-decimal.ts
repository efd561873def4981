/** The decimal that big-endian two's complement bytes hold, or `undefined` if it has too many digits. */
export function avroDecimalText(
  bytes: Uint8Array,
  start: number,
  end: number,
  precision: number,
  scale: number,
): string | undefined {
  let at = start;
  const negative = at < end && (bytes[at] as number) > 127;
  while (at < end && bytes[at] === (negative ? 255 : 0)) at++;
  // A byte holds over two digits, so more bytes than this cannot fit, and are not worth converting.
  if (end - at > precision) return undefined;
  let digits: string;
  if (end - at <= 6) {
    let unscaled = negative ? -1 : 0;
    while (at < end) unscaled = unscaled * 256 + (bytes[at++] as number);
    digits = String(Math.abs(unscaled));
  } else {
    let unscaled = negative ? -1n : 0n;
    while (at < end) unscaled = (unscaled << 8n) + BigInt(bytes[at++] as number);
    digits = String(negative ? -unscaled : unscaled);
  }
  return digits.length > precision ? undefined : withPoint(negative, digits, scale);
}

function withPoint(negative: boolean, digits: string, scale: number): string {
  const padded = digits.padStart(scale + 1, "0");
  const text = scale === 0 ? padded : `${padded.slice(0, -scale)}.${padded.slice(-scale)}`;
  return negative ? `-${text}` : text;
}

const DECIMAL = /^(-?)(\d+)(?:\.(\d+))?$/;

/** Decimal text with exactly `scale` places, or `undefined` if it is no decimal or would lose a digit. */
export function avroDecimalExact(text: unknown, precision: number, scale: number): string | undefined {
  const match = typeof text === "string" ? DECIMAL.exec(text) : null;
  if (!match) return undefined;
  const [, sign, whole, fraction = ""] = match;
  if (/[1-9]/.test(fraction.slice(scale))) return undefined;
  const digits = (whole + fraction.slice(0, scale).padEnd(scale, "0")).replace(/^0+/, "");
  return digits.length > precision ? undefined : withPoint(sign === "-" && digits !== "", digits, scale);
}

/** The bytes of exact decimal text: `size` of them, or as few as hold it. */
export function avroDecimalBytes(exact: string, size = 0): Uint8Array {
  let unscaled = BigInt(exact.replace(".", ""));
  const bytes: number[] = [];
  for (;;) {
    const byte = Number(unscaled & 255n);
    bytes.push(byte);
    unscaled >>= 8n;
    if (bytes.length >= size && unscaled === (byte > 127 ? -1n : 0n)) return new Uint8Array(bytes.reverse());
  }
}
