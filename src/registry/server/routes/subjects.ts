import type { FastifyInstance, FastifyRequest } from "fastify";
import { InputError } from "../../../model/input-error.js";
import { isJsonObject } from "../../../model/json.js";
import type { CompatibilityAnswer } from "../../protocol.js";
import type { VersionRow } from "../../store/records.js";
import { deleteVersions } from "../deletion.js";
import { findingLine, invalid } from "../errors.js";
import { type OpenRequest, requestFor } from "../omissions.js";
import { compatibility, lookUp, register } from "../registration.js";
import type { Registry } from "../registry.js";
import {
  flag,
  nameIn,
  paged,
  prefixed,
  queryValues,
  question,
  versionIn,
  visible,
  wantsDeletedOnly,
  wantsSerialized,
} from "../requests.js";
import { chosen, entryOf, schemaNotFound, versionsOf } from "../versions.js";

/** To leave the type out is a common mistake, after which Avro's complaint makes no sense. */
function invalidSchema({ body }: FastifyRequest): (error: unknown) => never {
  const isUntyped = isJsonObject(body) && typeof body.schema === "string" && !body.schemaType;
  return invalid(isUntyped ? "schema (read as AVRO, since it has no schemaType)" : "schema");
}

export function subjectRoutes(app: FastifyInstance, registry: Registry): void {
  const { store } = registry;
  const records = store.read;
  const held = (request: FastifyRequest): ReturnType<typeof versionsOf> =>
    versionsOf(records, nameIn(request), flag(request, "deleted") || wantsDeletedOnly(request));
  const named = async (request: FastifyRequest): Promise<VersionRow> => {
    const version = versionIn(request);
    return chosen(await held(request), version);
  };
  const sent = (request: FastifyRequest): Promise<OpenRequest> => requestFor(records, nameIn(request), request.body);
  const entry = (request: FastifyRequest, row: VersionRow): ReturnType<typeof entryOf> =>
    entryOf(records, row, wantsSerialized(request));

  app.get("/subjects", async (request) =>
    paged(request, prefixed(request, visible(request, await records.subjects()))).map(({ subject }) => subject),
  );
  app.get("/subjects/:subject/versions", async (request) =>
    paged(request, visible(request, await held(request))).map(({ version }) => version),
  );
  app.get("/subjects/:subject/versions/:version", async (request) => entry(request, await named(request)));
  app.get(
    "/subjects/:subject/versions/:version/schema",
    async (request) => (await entry(request, await named(request))).schema,
  );
  app.get("/subjects/:subject/versions/:version/referencedby", async (request) => {
    // Here `deleted` is about the referrers.
    const version = versionIn(request);
    const target = chosen(await versionsOf(records, nameIn(request), true), version);
    const ids = new Set(visible(request, await records.referrers(target)).map(({ id }) => id));
    return paged(
      request,
      [...ids].sort((a, b) => a - b),
    );
  });
  app.get("/subjects/:subject/metadata", async (request) => {
    const [keys, values] = [queryValues(request, "key"), queryValues(request, "value")];
    for (const row of (await held(request)).toReversed()) {
      const found = await entry(request, row);
      const properties = found.metadata?.properties;
      if (isJsonObject(properties) && keys.every((key, index) => properties[key] === values[index])) return found;
    }
    return schemaNotFound();
  });

  app.post("/subjects/:subject/versions", async (request) => {
    const subject = nameIn(request);
    const override = request.intent.override ?? (flag(request, "force") ? "force=true" : undefined);
    const intent = { ...request.intent, override };
    const row = await sent(request)
      .then((schema) => register(registry, intent, subject, schema))
      .catch(invalidSchema(request));
    return entry(request, row);
  });
  app.post("/subjects/:subject", question, async (request) => {
    const row = await sent(request)
      .then(async (schema) => lookUp(registry, nameIn(request), schema, await held(request)))
      .catch(invalidSchema(request));
    return entry(request, row ?? schemaNotFound());
  });
  app.post(
    "/compatibility/subjects/:subject/versions/:version?",
    question,
    async (request): Promise<CompatibilityAnswer> => {
      const verbose = flag(request, "verbose");
      try {
        const findings = await compatibility(registry, nameIn(request), await sent(request), versionIn(request));
        const details = verbose ? { messages: findings.map(findingLine), findings } : {};
        return { is_compatible: findings.length === 0, ...details };
      } catch (error) {
        if (verbose && error instanceof InputError) return { is_compatible: false, messages: [error.message] };
        return invalidSchema(request)(error);
      }
    },
  );

  app.delete("/subjects/:subject", async (request) =>
    deleteVersions(store, request.intent, { subject: nameIn(request), permanent: flag(request, "permanent") }),
  );
  app.delete("/subjects/:subject/versions/:version", async (request) => {
    const deletion = { subject: nameIn(request), version: versionIn(request), permanent: flag(request, "permanent") };
    return (await deleteVersions(store, request.intent, deletion))[0];
  });
}
