export type { Finding, Report } from "./model/finding.js";
export { InputError } from "./model/input-error.js";
