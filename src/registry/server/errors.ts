import type { Finding } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import { errorCodes } from "../protocol.js";

/** A refusal that is sent to the client as it stands. */
export class RegistryError extends Error {
  override readonly name = "RegistryError";
  readonly status: number;

  constructor(
    readonly code: number,
    message: string,
    readonly findings?: readonly Finding[],
  ) {
    super(message);
    this.status = Number(String(code).slice(0, 3));
  }
}

/** For `catch`: turns what a loader or a check says about its input into a 422. */
export function invalid(what: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof InputError)) throw error;
    throw new RegistryError(errorCodes.invalidSchema, `Invalid ${what}: ${error.message}`);
  };
}

/** One line, since most clients show only an error's message. */
export function findingLine({ rule, event, path, message, fix }: Finding): string {
  const place = [event, path].filter(Boolean).join(".");
  return `[${rule}] ${place && `${place}: `}${message}${fix ? ` Fix: ${fix}` : ""}`.replace(/\s*\n\s*/g, " ");
}

const MAX_LINES = 10;
const MAX_FINDINGS = 200;

/** The gate's refusal: 422 if the schema is at fault in itself, else 409. */
export function refusal(target: string, findings: readonly Finding[], wayOut?: string): RegistryError {
  const lines = findings.slice(0, MAX_LINES).map(findingLine);
  if (findings.length > MAX_LINES) lines.push(`And ${findings.length - MAX_LINES} more.`);
  const [code, lead] = findings.every(({ rule }) => rule.startsWith("schema/"))
    ? [errorCodes.invalidSchema, `Invalid schema for ${target}.`]
    : [errorCodes.incompatible, `Schema being registered is incompatible with an earlier schema for ${target}.`];
  if (wayOut && code === errorCodes.incompatible) lines.push(wayOut);
  return new RegistryError(code, [lead, ...lines].join(" "), findings.slice(0, MAX_FINDINGS));
}
