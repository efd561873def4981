export type CodecErrorCode =
  | "malformed"
  | "type"
  | "required"
  | "range"
  | "enum"
  | "constraint"
  | "depth"
  | "currency"
  | "invariant"
  | "upcast"
  | "unknown-event"
  | "unknown-version"
  | "ambiguous-version";

/** Its message names the field and what was expected. It never quotes a value, since values can be sensitive. */
export class CodecError extends Error {
  /** `lines[].price`; a map's values are `rates{}`. Empty for the payload as a whole. */
  path: string;
  readonly code: CodecErrorCode;
  readonly reason: string;

  constructor(code: CodecErrorCode, path: string, reason: string) {
    super(path === "" ? reason : `${path}: ${reason}`);
    this.code = code;
    this.path = path;
    this.reason = reason;
  }
}

/** The value breaks its contract, so nothing was written. */
export class EncodeError extends CodecError {
  override name = "EncodeError";
}

/** The payload cannot be read as this event. */
export class DecodeError extends CodecError {
  override name = "DecodeError";
}

/** A unit conversion has no exact result. Its message quotes no value either. */
export class ConversionError extends RangeError {
  override name = "ConversionError";
}

/** Puts `parent` before the path of an error from a nested type, and returns the error to be thrown again. */
export function within(error: unknown, parent: string): unknown {
  if (error instanceof CodecError) {
    error.path = /^($|\[\]|\{\})/.test(error.path) ? parent + error.path : `${parent}.${error.path}`;
    error.message = `${error.path}: ${error.reason}`;
  }
  return error;
}

/** Payloads nest at most this deep. */
export const MAX_DEPTH = 100;
