import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import * as v from "valibot";
import { connectionFault, shownAddress } from "../../io/address.js";
import type { Finding } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import { type ErrorBody, MEDIA_TYPE } from "../protocol.js";
import { type Address, AUTHENTICATION, addressOf } from "./credentials.js";

export interface HttpOptions {
  /** For one attempt, its whole answer included. */
  readonly timeoutMs?: number;
  readonly retries?: number;
  readonly env?: NodeJS.ProcessEnv;
}

export interface Call<T> {
  readonly query?: Readonly<Record<string, string | boolean | undefined>>;
  readonly body?: unknown;
  /** What the answer has to look like. */
  readonly answer: v.GenericSchema<unknown, T>;
}

const MAX_ANSWER_BYTES = 64 * 2 ** 20;
const MAX_WAIT_MS = 30_000;
const MAX_MESSAGE_LENGTH = 2000;
const TRANSIENT = [408, 429, 500, 502, 503, 504];

/** The registry answered with an error status or, where `status` is 0, not at all. */
export class RegistryError extends InputError {
  constructor(
    message: string,
    readonly status: number,
    readonly answer: Partial<ErrorBody> & { readonly retryAfterMs?: number } = {},
  ) {
    super(message, { fix: status === 401 ? AUTHENTICATION : undefined });
  }
}

/** For `catch`: turns these statuses into `undefined`. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof RegistryError && statuses.includes(error.status)) return undefined;
    throw error;
  };
}

/** A path whose interpolated parts are each one segment. */
export function route(parts: TemplateStringsArray, ...names: (string | number)[]): string {
  const dots = names.find((name) => name === "." || name === "..");
  if (dots !== undefined) throw new InputError(`"${dots}" cannot be a name in a registry.`);
  return String.raw({ raw: parts }, ...names.map(encodeURIComponent));
}

/** JSON over HTTP. Every call that it is used for is idempotent, so each may be retried. */
export class Http {
  readonly url: string;
  readonly timeoutMs: number;
  readonly #address: Address;
  readonly #retries: number;

  constructor(url: string, { timeoutMs = 30_000, retries = 4, env = process.env }: HttpOptions = {}) {
    this.#address = addressOf(url, env);
    this.url = this.#address.url;
    this.timeoutMs = timeoutMs;
    this.#retries = retries;
  }

  get credentials(): Record<string, string> {
    return this.#address.headers;
  }

  /** Throws `RegistryError`, or `InputError` for an answer that no registry gives. */
  async request<T>(method: string, path: string, { query = {}, body, answer }: Call<T>): Promise<T> {
    const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
    const search = given.length > 0 ? `?${new URLSearchParams(Object.fromEntries(given))}` : "";
    const text = await pRetry(() => this.#attempt(method, this.url + path, search, body), {
      retries: this.#retries,
      minTimeout: 200,
      randomize: true,
      shouldRetry: async ({ error }) => {
        if (!(error instanceof RegistryError && [0, ...TRANSIENT].includes(error.status))) return false;
        await sleep(Math.min(error.answer.retryAfterMs ?? 0, MAX_WAIT_MS));
        return true;
      },
    });
    const result = v.safeParse(answer, jsonIn(text));
    if (result.success) return result.output;
    throw new RegistryError(`${method} ${this.url + path} gave an answer that is not a schema registry's.`, 200);
  }

  /** A server's text, with any echo of the credentials taken out. */
  redacted(text: string): string {
    return this.#address.secrets.reduce((rest, secret) => rest.replaceAll(secret, "…"), text);
  }

  /** Not `fetch`, which takes several times the work for a request, and refuses some ports. */
  async #attempt(method: string, url: string, search: string, body: unknown): Promise<string> {
    const request = (url.startsWith("https:") ? httpsRequest : httpRequest)(url + search, {
      method,
      headers: {
        accept: `${MEDIA_TYPE}, application/json`,
        "user-agent": "outbox-schema",
        // Without it, Confluent Cloud leaves out each schema's GUID.
        "confluent-accept-unknown-properties": "true",
        ...(body !== undefined && { "content-type": MEDIA_TYPE }),
        ...this.credentials,
      },
    });
    let late = false;
    const timer = setTimeout(() => {
      late = true;
      request.destroy();
    }, this.timeoutMs);
    let response: IncomingMessage;
    let text: string;
    try {
      response = await new Promise((answered, failed) => {
        request.on("response", answered).on("error", failed);
        request.end(JSON.stringify(body));
      });
      text = await limitedText(response, url);
    } catch (error) {
      if (error instanceof InputError) throw error;
      if (
        (error as NodeJS.ErrnoException).code === "EPROTO" &&
        /wrong version number|packet length/.test(String(error))
      )
        throw new InputError(`${this.url} does not answer in TLS.`, { fix: "If it speaks plain HTTP, write http://." });
      const why = late ? `no answer in ${this.timeoutMs / 1000} s` : connectionFault(error);
      throw new RegistryError(`${method} ${url} failed: ${why}.`, 0);
    } finally {
      clearTimeout(timer);
    }
    if ((response.statusCode ?? 0) < 300) return text;
    throw this.#refusal(method, url, response, text);
  }

  #refusal(method: string, url: string, response: IncomingMessage, text: string): RegistryError {
    const { statusCode: status = 0, statusMessage = "", headers } = response;
    const { location, "retry-after": wait = "" } = headers;
    const request = `${method} ${url}`;
    if (status < 400 && location !== undefined) {
      const target = this.redacted(shownAddress(URL.canParse(location, url) ? new URL(location, url).href : location));
      return new RegistryError(
        `${request} is redirected to ${target}. No redirect is followed, so that credentials stay with the address that you gave.`,
        status,
      );
    }
    const { message = statusMessage, ...said } = v.parse(errorBody, jsonIn(text));
    const reason = this.redacted(message).slice(0, MAX_MESSAGE_LENGTH).trim();
    const retryAfterMs = Math.max(0, (/^\d+$/.test(wait) ? Number(wait) * 1000 : Date.parse(wait) - Date.now()) || 0);
    return new RegistryError(`${request} gave ${status}: ${reason}`, status, {
      ...said,
      message: reason,
      retryAfterMs,
    });
  }
}

export const findingsAnswer = v.array(
  v.custom<Finding>((found) => v.is(v.object({ rule: v.string(), severity: v.string(), message: v.string() }), found)),
);

const errorBody = v.fallback(
  v.object({
    error_code: v.optional(v.number()),
    message: v.optional(v.string()),
    findings: v.optional(findingsAnswer),
  }),
  {},
);

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

async function limitedText(body: AsyncIterable<Uint8Array>, url: string): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MAX_ANSWER_BYTES)
      throw new RegistryError(`the answer from ${url} is over the limit of ${MAX_ANSWER_BYTES / 2 ** 20} MB.`, 413);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
