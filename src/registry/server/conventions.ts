import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { JsonFile } from "../../io/json-file.js";
import { InputError } from "../../model/input-error.js";
import { canonicalJson } from "../../model/json.js";
import { type ErrorBody, errorCodes, MEDIA_TYPE } from "../protocol.js";
import { StorageError } from "../store/database.js";
import { RegistryError } from "./errors.js";
import type { Metrics } from "./metrics.js";

/** A web page cannot send any of these to another origin without asking first, and it is never given leave. */
const REQUEST_TYPES = [
  MEDIA_TYPE,
  "application/vnd.schemaregistry+json",
  "application/json",
  "application/octet-stream",
];

function errorOf(error: Error, request: FastifyRequest): RegistryError {
  if (error instanceof RegistryError) return error;
  const { statusCode = 500 } = error as FastifyError;
  if (statusCode === 413)
    return new RegistryError(413, `The body is over the limit of ${request.routeOptions.bodyLimit / 2 ** 20} MiB.`);
  if (statusCode === 415) return new RegistryError(415, `Send the body as ${MEDIA_TYPE} or application/json.`);
  if (statusCode < 500) return new RegistryError(statusCode, error.message);
  request.log.error({ error: error.message, stack: error instanceof StorageError ? undefined : error.stack }, "failed");
  const part = error instanceof StorageError ? "The database" : "The server";
  return new RegistryError(errorCodes.storage, `${part} failed; the server's log says why.`);
}

export function sendError(error: Error, request: FastifyRequest, reply: FastifyReply): RegistryError {
  const sent = errorOf(error, request);
  const body: ErrorBody = { error_code: sent.code, message: sent.message, findings: sent.findings };
  if (sent.status === 401) reply.header("www-authenticate", 'Basic realm="outbox-schema", charset="UTF-8"');
  // Closed at once, the connection would break under a client that is still sending, and it would never read this.
  if (sent.status === 413) {
    reply.removeHeader("connection");
    request.raw.resume();
  }
  reply.code(sent.status).type(MEDIA_TYPE).send(canonicalJson(body));
  return sent;
}

/** How bodies are read, and how answers and errors are written, counted and logged. */
export function useConventions(app: FastifyInstance, metrics: Metrics): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser(REQUEST_TYPES, { parseAs: "string" }, async (_request: FastifyRequest, text: string) => {
    try {
      // Clients name a content type on requests that have no body.
      return text === "" ? undefined : new JsonFile("the body", text.replace(/^\ufeff/, "")).value;
    } catch (error) {
      throw error instanceof InputError ? new RegistryError(400, error.message) : error;
    }
  });
  // A witness may hold a bigint.
  app.setReplySerializer((payload) =>
    (payload as Partial<ErrorBody> | undefined)?.findings ? canonicalJson(payload) : JSON.stringify(payload),
  );
  app.setNotFoundHandler(() => {
    throw new RegistryError(404, "HTTP 404 Not Found");
  });
  app.setErrorHandler((error: Error, request, reply) => {
    const [first] = sendError(error, request, reply).findings ?? [];
    if (first) metrics.refusals.inc({ rule: first.rule });
  });
  app.addHook("onResponse", (request, reply, done) => {
    const { method, url, routeOptions } = request;
    const status = reply.statusCode;
    metrics.requests.observe({ method, route: routeOptions.url ?? "none", status }, reply.elapsedTime / 1000);
    const routine = (method === "GET" || method === "HEAD") && (status < 400 || status === 404);
    // No header, query or body is logged: any of them may hold a secret.
    const line = {
      method,
      path: url.split("?")[0],
      status,
      ms: Math.round(reply.elapsedTime),
      actor: request.intent?.actor,
    };
    request.log[routine ? "debug" : "info"](line, "request");
    done();
  });
}
