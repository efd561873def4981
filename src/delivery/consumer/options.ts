import { amount, callback, type Kinds, kind, objectWith, oneOf, record, required } from "../../model/options.js";
import { KAFKA } from "../kafka/internals.js";
import { timerMs } from "../timing.js";
import type { ConsumeOptions } from "./consume.js";
import type { AnyEvent } from "./incoming.js";

const isName = (value: unknown): boolean => typeof value === "string" && value !== "";

/** With those of `consume`, so that one object can serve both. */
export const INBOX_OPTIONS: Kinds<ConsumeOptions<AnyEvent>> = {
  name: required(kind("text that is not empty", isName)),
  pool: required(objectWith("a Pool of pg", "connect", "idleCount")),
  events: required(objectWith("the whole generated module", "codecs", "decodeEvent")),
  handlers: required(record),
  startAt: oneOf("version-1", "first-seen"),
  maxWaiting: kind("a whole number, 0 or more", (value) => Number.isInteger(value) && amount.holds(value)),
  gapTimeoutMs: amount,
  idleTimeoutMs: timerMs,
  onNotice: callback,
  kafka: KAFKA,
  topics: kind("a list of names", (value) => Array.isArray(value) && value.every(isName)),
  group: record,
};

export const CONSUME_OPTIONS: typeof INBOX_OPTIONS = {
  ...INBOX_OPTIONS,
  kafka: required(KAFKA),
  topics: required(INBOX_OPTIONS.topics),
};
