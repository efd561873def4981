import {
  createServer,
  type IncomingMessage,
  maxHeaderSize,
  type RequestListener,
  type ServerResponse,
} from "node:http";
import { type FastifyInstance, type FastifyRequest, fastify, LogController } from "fastify";
import { connectionFault } from "../../io/address.js";
import { InputError } from "../../model/input-error.js";
import { MEDIA_TYPE } from "../protocol.js";
import { OVERRIDE } from "../protocol-outbox.js";
import { Store } from "../store/store.js";
import { Access } from "./access.js";
import { requireRole } from "./caller.js";
import { sendError, useConventions } from "./conventions.js";
import { RegistryError } from "./errors.js";
import { GatePool } from "./gate/pool.js";
import { Metrics } from "./metrics.js";
import { Registry } from "./registry.js";
import { queryValue } from "./requests.js";
import { catalogRoutes } from "./routes/catalog.js";
import { outboxRoutes } from "./routes/outbox.js";
import { schemaRoutes } from "./routes/schemas.js";
import { settingRoutes } from "./routes/settings.js";
import { subjectRoutes } from "./routes/subjects.js";
import { SchemaCache } from "./schema-cache.js";

export interface ServerOptions {
  /** A SQLite file or a PostgreSQL URL. */
  readonly db: string;
  readonly host: string;
  /** 0 takes any free one. */
  readonly port: number;
  /** Makes a caller without a token an administrator. */
  readonly allowOverride: boolean;
  readonly checkSeconds: number;
  readonly logLevel: string;
}

const MAX_BODY_BYTES = 4 * 2 ** 20;
const REQUEST_MS = 60_000;
/** Longer than load balancers keep an idle connection, so that they never send on one that is closing. */
const IDLE_MS = 72_000;
const DRAIN_MS = 25_000;

/** A lookup by id, as clients send it. Any other spelling takes the ordinary route, to the same answer. */
const LOOKUP = /^\/schemas\/ids\/([1-9]\d{0,8})(?:\?(?:fetchMaxId=false&)?(?:subject=[^&]*)?(&?format=serialized)?)?$/;

export class RegistryServer {
  readonly #app: FastifyInstance;
  readonly #registry: Registry;
  readonly #cache: SchemaCache;
  readonly #metrics: Metrics;
  #closing = false;

  private constructor(
    private readonly options: ServerOptions,
    private readonly store: Store,
    private access: Access,
  ) {
    this.#registry = new Registry(store, new GatePool(options.checkSeconds * 1000));
    this.#cache = new SchemaCache(store);
    this.#metrics = new Metrics(this.#registry.pool);
    this.#app = fastify({
      logger: { level: options.logLevel, formatters: { level: (level) => ({ level }) } },
      logController: new LogController({ disableRequestLogging: true }),
      bodyLimit: MAX_BODY_BYTES,
      return503OnClosing: false,
      // Any name that Node lets through reaches its route, which says what is wrong with it.
      routerOptions: { ignoreTrailingSlash: true, ignoreDuplicateSlashes: true, maxParamLength: maxHeaderSize },
      frameworkErrors: (error, request, reply) => void sendError(error, request, reply as never),
      serverFactory: (route) =>
        createServer({ requestTimeout: REQUEST_MS, keepAliveTimeout: IDLE_MS }, (request, response) =>
          this.#answer(request, response, route),
        ),
    });
    this.#mount(this.#app);
  }

  /** Resolves once it listens. Throws `InputError` if it cannot. */
  static async start(options: ServerOptions): Promise<RegistryServer> {
    const { host, port } = options;
    const store = await Store.open(options.db);
    try {
      await store.refresh();
      const access = await Access.of(store, options);
      if (!access.admitsAnyone)
        throw new InputError(`callers on ${host} need a token, and the database has no valid one.`, {
          fix: "Run `outbox-schema token create NAME --role admin`, with the same --db.",
        });
      const server = new RegistryServer(options, store, access);
      await server.#app.listen({ host, port }).catch((cause: unknown) => {
        throw new InputError(`cannot listen on ${host}, port ${port}: ${connectionFault(cause)}.`, {
          cause,
          fix: "Choose another with --host or --port.",
        });
      });
      return server;
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  /** Finishes the requests that have begun, and takes no more. */
  async close(): Promise<void> {
    this.#closing = true;
    const { server, log } = this.#app;
    log.info("shutting down");
    const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
    const sweep = setInterval(() => server.closeIdleConnections(), 50);
    await this.#app.close();
    clearTimeout(deadline);
    clearInterval(sweep);
    await this.#registry.pool.close();
    await this.store.close();
  }

  /** Nearly all of a registry's traffic is consumers fetching a schema by id, so that skips the framework. */
  #answer(request: IncomingMessage, response: ServerResponse, route: RequestListener): void {
    const { store, access } = this;
    const lookup = request.method === "GET" && !this.#closing && LOOKUP.exec(request.url ?? "");
    if (!lookup || !store.isFresh() || access.epoch !== store.epoch || !access.callerOf(request.headers)) {
      route(request, response);
      return;
    }
    const id = Number(lookup[1]);
    const serialized = lookup[2] !== undefined;
    const body = this.#cache.get(id, serialized);
    if (body) this.#send(response, body);
    else
      this.#cache.load(id, serialized).then(
        (loaded) => this.#send(response, loaded),
        () => route(request, response),
      );
  }

  #send(response: ServerResponse, body: string): void {
    this.#metrics.lookups++;
    response.writeHead(200, { "content-type": MEDIA_TYPE, "content-length": body.length }).end(body, "latin1");
  }

  async #admit(request: FastifyRequest): Promise<void> {
    const { method, headers, routeOptions } = request;
    const { role = method === "GET" || method === "HEAD" ? "read" : "write" } = routeOptions.config;
    if (role === "anyone") return;
    await this.store.refresh();
    const access = this.access.epoch === this.store.epoch ? this.access : await Access.of(this.store, this.options);
    this.access = access;
    const caller = access.admit(method, headers);
    const override = queryValue(request, OVERRIDE);
    request.intent = { ...caller, override };
    requireRole(caller, role, "This request");
    if (override?.trim() === "") throw new RegistryError(422, `Give a reason as the value of "${OVERRIDE}".`);
  }

  #mount(app: FastifyInstance): void {
    useConventions(app, this.#metrics);
    app.decorateRequest("intent");
    app.addHook("onRequest", (request, reply) => {
      reply.type(MEDIA_TYPE).header("x-content-type-options", "nosniff");
      return this.#admit(request);
    });
    app.get("/", async ({ headers }, reply) =>
      headers.accept?.startsWith("text/html") ? reply.redirect("catalog/") : {},
    );
    app.get("/health/live", { config: { role: "anyone" } }, async () => ({ status: "ok" }));
    app.get("/health", { config: { role: "anyone" } }, async (request, reply) => {
      const fault = await this.store.refresh().then(() => undefined, connectionFault);
      if (fault) request.log.error({ error: fault }, "the database is unavailable");
      return fault ? reply.code(503).send({ status: "unavailable" }) : { status: "ok" };
    });
    const { registry: metrics } = this.#metrics;
    app.get("/metrics", async (_request, reply) => reply.type(metrics.contentType).send(await metrics.metrics()));
    subjectRoutes(app, this.#registry);
    schemaRoutes(app, this.store, this.#cache);
    settingRoutes(app, this.store);
    outboxRoutes(app, this.#registry);
    catalogRoutes(app, this.options.db);
  }
}
