/** The string formats that are asserted, as ajv-formats asserts them, each with some valid strings. */
export const stringFormats: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    date: ["2024-01-31"],
    time: ["10:00:00Z", "10:00:00.123456789+01:00"],
    "date-time": ["2024-01-31T10:00:00Z", "2024-01-31T10:00:00.123456789+01:00"],
    "iso-time": ["10:00:00"],
    "iso-date-time": ["2024-01-31T10:00:00"],
    duration: ["P1D"],
    uri: ["https://example.com", "urn:a"],
    "uri-reference": ["a", "/a", ""],
    "uri-template": ["a", "{a}", ""],
    url: ["https://example.com", "ftp://a.bc"],
    email: ["a@example.com", "a@b.c"],
    hostname: ["example.com", "a"],
    ipv4: ["192.0.2.1", "0.0.0.0"],
    ipv6: ["2001:db8::1", "::"],
    regex: ["a", ""],
    uuid: ["00000000-0000-4000-8000-000000000000"],
    "json-pointer": ["/a", ""],
    "json-pointer-uri-fragment": ["#/a", "#"],
    "relative-json-pointer": ["0"],
    byte: ["AA==", ""],
  }),
);

/** The integer formats, with their ranges. */
export const integerFormats: ReadonlyMap<string, readonly [bigint, bigint]> = new Map([
  ["int32", [-(2n ** 31n), 2n ** 31n - 1n]],
  ["int64", [-(2n ** 63n), 2n ** 63n - 1n]],
  ["uint64", [0n, 2n ** 64n - 1n]],
]);

/** Formats that any value of their type meets. */
const descriptive = ["float", "double", "password", "binary"];

export const knownFormats: ReadonlySet<string> = new Set([
  ...stringFormats.keys(),
  ...integerFormats.keys(),
  ...descriptive,
]);

/** Whether the format's values are decoded as `bigint`. */
export function isWide(format: string | undefined): boolean {
  return format === "int64" || format === "uint64";
}
