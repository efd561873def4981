export { type DiffOptions, type DiffResult, diff, type SchemaSource } from "./check/diff.js";
export type { Finding, Report } from "./model/finding.js";
export { InputError } from "./model/input-error.js";
