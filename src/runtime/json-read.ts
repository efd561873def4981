import { CodecError, DecodeError } from "./errors.js";
import { parseExactJson } from "./exact-json.js";

/** `parseExactJson` for a payload. The parser's own message is dropped, since it quotes the text. */
export function parseJsonPayload(text: string): unknown {
  if (typeof text !== "string") throw new DecodeError("malformed", "", "the payload must be JSON text");
  try {
    return parseExactJson(text);
  } catch (error) {
    const position = /at position \d+/.exec(String(error))?.[0];
    throw new DecodeError("malformed", "", `the payload is not valid JSON${position ? ` ${position}` : ""}`);
  }
}

/** An error on a fast path lacks the field's whole path, so the general path starts again and finds it. */
export function leavesToGeneralPath(error: unknown): undefined {
  if (!(error instanceof CodecError || error instanceof RangeError)) throw error;
}

/** Sets an own property, whatever its name: assigning to `__proto__` would set the prototype. */
export function setJsonMember(object: Record<string, unknown>, key: string, value: unknown): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** While `paths` is set, decoders add to it the path of each undeclared property that they skip. */
export const undeclaredProperties: { paths: Set<string> | undefined } = { paths: undefined };

/** The path of a key that the data chose, cut short so that no report grows with the payload. */
export function undeclaredPath(parent: string, key: string): string {
  const name = key.length > 80 ? `${key.slice(0, 80)}…` : key;
  return parent === "" ? name : `${parent}.${name}`;
}

/** A property name that a programmer chose, unlike a key that came from data. */
export function isPlainName(name: string): boolean {
  // Capitals beside digits are a code, such as a number plate or a postcode.
  return (
    /^[$@_]*[A-Za-z][A-Za-z_-]{0,40}\d{0,2}(?:[A-Z_][A-Za-z_]{0,20})?$/.test(name) && !/^[^a-z]*\d[^a-z]*$/.test(name)
  );
}

/** While a whole payload is decoded for someone who asks, the step that was taken at each depth. */
let trail: string[] | undefined;

/** Runs a decoder that calls `enterJsonStep` and `reportUndeclaredKeys`. */
export function reportingUndeclared<Value>(decode: (json: unknown, depth: number) => Value, json: unknown): Value {
  trail = [];
  try {
    return decode(json, 0);
  } finally {
    trail = undefined;
  }
}

export function enterJsonStep(depth: number, step: string): void {
  if (trail === undefined) return;
  trail.length = depth;
  trail.push(step);
}

/** For a format whose decoder takes the keys that it knows, and looks at no other. */
export function reportUndeclaredKeys(json: object, known: ReadonlySet<string>, depth: number): void {
  const { paths } = undeclaredProperties;
  if (paths === undefined) return;
  for (const key of Object.keys(json)) {
    if (known.has(key)) continue;
    // A fast path that asks for one part cannot tell where it lies, and gives up on the error.
    if (trail === undefined) throw new CodecError("constraint", "", "has undeclared properties");
    paths.add(undeclaredPath(trail.slice(0, depth).join("").replace(/^\./, ""), key));
  }
}

/** `entries` has keys and values in turn. */
export function setJsonMembers(object: Record<string, unknown>, entries: readonly unknown[]): void {
  for (let at = 0; at < entries.length; at += 2) setJsonMember(object, entries[at] as string, entries[at + 1]);
}
