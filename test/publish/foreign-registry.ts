// A small stand-in for Confluent's registry, on loopback. Like it, it reprints what it stores, drops a .proto's
// comments, gives equal schemas one id, and still resolves soft-deleted ones.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

const reprinted = ({ schema, schemaType }) =>
  schemaType === "PROTOBUF"
    ? schema.replace(/^\s*\/\/.*\n/gm, "").replace(/\n\s*/g, "\n")
    : JSON.stringify(JSON.parse(schema));

/** `style` "7.9" leaves out `AVRO` and a registration's version, and refuses with 409; "8" refuses with 40901. */
export async function foreignRegistry({ style = "8", authorization } = {}) {
  const schemas = [];
  const subjects = new Map();
  const stored = ({ schemaType = "AVRO", references = [], ...body }) => ({
    schema: reprinted({ ...body, schemaType }),
    schemaType: style === "7.9" && schemaType === "AVRO" ? undefined : schemaType,
    references: references.length > 0 ? references : undefined,
  });
  const idOf = (body) => schemas.findIndex((known) => JSON.stringify(known) === JSON.stringify(stored(body))) + 1;
  const live = (subject) => (subjects.get(subject) ?? []).filter(({ deleted }) => !deleted);
  const entry = (subject, { version, id }) => ({ subject, version, id, ...schemas[id - 1] });

  const registry = {
    /** Each request, as "METHOD path". */
    requests: [],
    levels: { "": "BACKWARD" },
    /** Gives the reason for refusing a registration, if there is one. */
    refuse: (_subject, _body) => undefined,
    /** Answers a request in the registry's place by returning true. */
    intercept: (_line, _response) => false,
    add(subject, body) {
      const given = typeof body.schema === "string" ? body : { ...body, schema: JSON.stringify(body.schema) };
      const id = idOf(given) || schemas.push(stored(given));
      const versions = subjects.get(subject) ?? [];
      if (!live(subject).some((held) => held.id === id))
        subjects.set(subject, [...versions, { id, version: versions.length + 1 }]);
      return id;
    },
    softDelete: (subject, version) => Object.assign(subjects.get(subject)[version - 1], { deleted: true }),
    wipe: () => [subjects.clear(), schemas.splice(0)],
    /** The live ids, by subject. */
    held: () => Object.fromEntries([...subjects.keys()].map((subject) => [subject, live(subject).map(({ id }) => id)])),
    writes: () => registry.requests.filter((line) => /^(PUT|DELETE) |^POST \/subjects\/.*\/versions/.test(line)),
  };

  function answer(method, [top, name, part, version], query, body) {
    const missing = (error_code) => [404, { error_code, message: "Not found" }];
    if (top === "schemas") return schemas[part - 1] ? [200, schemas[part - 1]] : missing(40403);
    if (top === "config")
      return registry.levels[name ?? ""] ? [200, { compatibilityLevel: registry.levels[name ?? ""] }] : missing(40408);
    if (top === "compatibility") {
      const reason = registry.refuse(part, body);
      return [200, { is_compatible: !reason, messages: reason ? [reason] : [] }];
    }
    if (top !== "subjects") return missing(404);
    if (name === undefined) return [200, [...subjects.keys()].filter((subject) => live(subject).length > 0)];
    if (method === "POST" && part === "versions") {
      if (
        body.references?.some(
          (reference) => !live(reference.subject).some((held) => held.version === reference.version),
        )
      )
        return [422, { error_code: 42201, message: "Invalid schema: a reference does not resolve" }];
      const reason = registry.refuse(name, body);
      if (reason) return [409, { error_code: style === "7.9" ? 409 : 40901, message: reason }];
      const id = registry.add(name, body);
      return [
        200,
        style === "7.9"
          ? { id }
          : entry(
              name,
              live(name).find((held) => held.id === id),
            ),
      ];
    }
    const versions = query.has("deleted") ? (subjects.get(name) ?? []) : live(name);
    if (versions.length === 0) return missing(40401);
    if (method === "GET" && version === undefined) return [200, versions.map((held) => held.version)];
    const found = versions.find((held) =>
      method === "POST" ? held.id === idOf(body) : held.version === Number(version),
    );
    return found ? [200, entry(name, found)] : missing(40403);
  }

  registry.url = await listen(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://localhost");
    const line = `${request.method} ${pathname}`;
    const sent = await text(request);
    registry.requests.push(line);
    if (registry.intercept(line, response)) return;
    const path = pathname.split("/").slice(1).map(decodeURIComponent);
    const [status, body] =
      request.headers.authorization === authorization
        ? answer(request.method, path, searchParams, sent && JSON.parse(sent))
        : [401, { error_code: 401, message: `Unauthorized: ${request.headers.authorization}` }];
    response.writeHead(status, { "content-type": "application/vnd.schemaregistry.v1+json" }).end(JSON.stringify(body));
  });
  return registry;
}

export async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
