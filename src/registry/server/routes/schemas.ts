import type { FastifyInstance, FastifyRequest } from "fastify";
import { type SchemaEntry, schemaTypes } from "../../protocol.js";
import type { VersionRow } from "../../store/records.js";
import type { Store } from "../../store/store.js";
import { flag, paged, parameter, prefixed, visible, wantsSerialized, wholeNumber } from "../requests.js";
import type { SchemaCache } from "../schema-cache.js";
import { afterRows, bodyOf, entryOf, schemaNotFound, schemaWith } from "../versions.js";

export function schemaRoutes(app: FastifyInstance, { read: records }: Store, cache: SchemaCache): void {
  const idIn = (request: FastifyRequest): number => wholeNumber(parameter(request, "id")) ?? schemaNotFound();
  const idOfGuid = async (request: FastifyRequest): Promise<number> => {
    const guid = parameter(request, "guid")?.toLowerCase() ?? "";
    return (/^[\da-f-]{36}$/.test(guid) ? await records.idOfGuid(guid) : undefined) ?? schemaNotFound();
  };
  const answer = async (request: FastifyRequest, id: number): Promise<Buffer> =>
    Buffer.from(await cache.load(id, wantsSerialized(request)), "latin1");
  const uses = async (request: FastifyRequest): Promise<VersionRow[]> => {
    const rows = await records.versionsWith(idIn(request));
    return rows.length > 0 ? visible(request, rows) : schemaNotFound();
  };

  app.get("/schemas", async (request) => {
    const all = prefixed(request, visible(request, await records.allVersions()));
    const rows = flag(request, "latestOnly") ? [...new Map(all.map((row) => [row.subject, row])).values()] : all;
    const entries: SchemaEntry[] = [];
    for (const row of paged(request, rows)) await afterRows(entries.push(await entryOf(records, row, false)));
    return entries;
  });
  app.get("/schemas/types", async () => schemaTypes);
  app.get("/schemas/ids/:id", async (request) => answer(request, idIn(request)));
  app.get(
    "/schemas/ids/:id/schema",
    async (request) => bodyOf(await schemaWith(records, idIn(request)), wantsSerialized(request)).schema,
  );
  app.get("/schemas/ids/:id/subjects", async (request) =>
    paged(request, [...new Set((await uses(request)).map(({ subject }) => subject))]),
  );
  app.get("/schemas/ids/:id/versions", async (request) =>
    paged(request, await uses(request)).map(({ subject, version }) => ({ subject, version })),
  );
  app.get("/schemas/guids/:guid", async (request) => answer(request, await idOfGuid(request)));
  app.get("/schemas/guids/:guid/ids", async (request) => {
    const id = await idOfGuid(request);
    await schemaWith(records, id);
    return [{ context: ".", id }];
  });
  app.get("/contexts", async () => ["."]);
}
