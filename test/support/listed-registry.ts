import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

const contextOf = (subject) => /^:(\.[^:]*):/.exec(subject)?.[1] ?? ".";

/**
 * A registry that holds just these entries, and reads them out as Confluent Cloud does: with contexts, with `/schemas`
 * cut at `pageSize`, and with GUIDs only on request. An entry that is `gone` is soft-deleted.
 */
export async function listedRegistry(entries, { pageSize = 1000, intercept = () => false } = {}) {
  const requests = [];
  const server = createServer((request, response) => {
    if (intercept(request, response)) return;
    const { pathname, searchParams: query } = new URL(request.url, "http://localhost");
    const [, context, path] = /^(?:\/contexts\/:?(\.[^/:]*):?)?(.*)$/.exec(pathname);
    const [, top, name, , version] = path.split("/").map(decodeURIComponent);
    const subject = name && (context && context !== "." ? `:${context}:${name}` : name);
    const shown = entries
      .filter(
        (entry) =>
          (!entry.gone || query.has("deleted")) && contextOf(entry.subject) === (context ?? contextOf(entry.subject)),
      )
      .map((entry) => (request.headers["confluent-accept-unknown-properties"] ? entry : { ...entry, guid: undefined }));
    const own = shown.filter((entry) => entry.subject === subject);
    const offset = Number(query.get("offset"));
    const answer = {
      contexts: [...new Set([".", ...entries.map((entry) => contextOf(entry.subject))])],
      schemas: shown.slice(offset, offset + Math.min(pageSize, query.get("limit"))),
      subjects: !subject
        ? [...new Set(shown.map((entry) => entry.subject))]
        : version
          ? own.find((entry) => entry.version === Number(version))
          : own[0] && own.map((entry) => entry.version),
    }[top];
    requests.push(path);
    response.writeHead(answer ? 200 : 404).end(JSON.stringify(answer ?? { error_code: subject ? 40401 : 404 }));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
