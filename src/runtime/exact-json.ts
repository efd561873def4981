// Fewer than 16 digits always fit a double.
const MAY_ROUND = /(?:^|[\s:,[])-?\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** `JSON.parse`, except that an integer beyond 2^53 becomes a `bigint`. Throws `SyntaxError`. */
export function parseExactJson(text: string): unknown {
  const rounded: unknown = JSON.parse(text);
  if (!MAY_ROUND.test(text)) return rounded;
  let found = false;
  const quoted = text.replace(STRING_OR_NUMBER, (token) => {
    const digits = /^(-?\d{16,})(?:\.0+)?$/.exec(token)?.[1];
    if (digits === undefined || Number.isSafeInteger(Number(digits))) return token;
    found = true;
    return `"${digits}"`;
  });
  return found ? restoreIntegers(rounded, JSON.parse(quoted)) : rounded;
}

type Container = Record<string, unknown>;

/** Where one parse has a number and the other a string, the string holds that number's digits. */
function restoreIntegers(rounded: unknown, quoted: unknown): unknown {
  const top: Container = { value: rounded };
  const pairs: [Container, Container][] = [[top, { value: quoted }]];
  for (const [target, source] of pairs) {
    for (const [key, value] of Object.entries(target)) {
      const twin = source[key];
      if (typeof value === "number" && typeof twin === "string") target[key] = BigInt(twin);
      else if (typeof value === "object" && value !== null) pairs.push([value as Container, twin as Container]);
    }
  }
  return top.value;
}
