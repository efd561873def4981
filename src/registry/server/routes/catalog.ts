import type { FastifyInstance } from "fastify";
import { RegistryError } from "../errors.js";
import { GatePool } from "../gate/pool.js";
import { parameter } from "../requests.js";

const PAGE_MS = 60_000;
const POLICY = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; frame-ancestors 'none'";

export function catalogRoutes(app: FastifyInstance, db: string): void {
  // A thread of its own, so that browsing holds up no registration.
  const pool = new GatePool(PAGE_MS, { threads: 1 });
  app.addHook("onClose", () => pool.close());
  for (const route of ["/catalog", "/catalog/*"])
    app.get(route, async (request, reply) => {
      // The pages' links are relative.
      if (/^\/catalog(\?|$)/.test(request.url)) return reply.redirect("catalog/");
      const page = await pool.run("page", { db, path: parameter(request, "*") ?? "" });
      if (!page) throw new RegistryError(404, "The catalog has no such page.");
      reply.type(page.type).headers({ "content-security-policy": POLICY, "cache-control": "private, no-cache" });
      return Buffer.from(page.body);
    });
}
