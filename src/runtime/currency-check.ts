import { EncodeError } from "./errors.js";

/** For a code that ISO 4217 lacks. It may be left out where the schema allows that, or be empty where nothing counts in it. */
export function refuseCurrency(code: unknown, amounts: readonly unknown[], path: string): void {
  const nothing = (amount: unknown): boolean =>
    !amount || (typeof amount === "object" && Object.keys(amount).length === 0);
  if (typeof code !== "string" || (code === "" && amounts.every(nothing))) return;
  throw new EncodeError("currency", path, "expected an ISO 4217 currency code, such as EUR");
}
