import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { InputError, messageOf } from "../model/input-error.js";

/** Serves `GET /metrics` at `[HOST:]PORT`. Requests that overlap share one reading. */
export async function serveMetrics(address: string, read: () => Promise<string>): Promise<Server> {
  const [, host = "127.0.0.1", port] = /^(?:\[?(.+?)\]?:)?(\d{1,5})$/.exec(address) ?? [];
  if (!(Number(port) <= 65_535)) throw new InputError("--metrics takes PORT or HOST:PORT.");
  let reading: Promise<string> | undefined;
  const server = createServer((request, response) => {
    const answer = (status: number, text: string): void =>
      void response.writeHead(status, { "content-type": "text/plain; version=0.0.4; charset=utf-8" }).end(text);
    if (request.url?.split("?")[0] !== "/metrics") return answer(404, "See /metrics.\n");
    reading ??= read().finally(() => {
      reading = undefined;
    });
    reading.then(
      (text) => answer(200, text),
      () => answer(503, "The database cannot be read.\n"),
    );
  });
  await once(server.listen(Number(port), host), "listening").catch((cause: unknown) => {
    throw new InputError(`cannot serve metrics: ${messageOf(cause)}.`, { cause });
  });
  return server;
}
