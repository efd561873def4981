import type { FastifyInstance } from "fastify";
import { pMapIterable } from "p-map";
import * as v from "valibot";
import { afterDeploy, declaration } from "../../../history/deployments.js";
import { consumerFile } from "../../../history/file-schemas.js";
import { packageVersion } from "../../../io/package.js";
import { canonicalJson } from "../../../model/json.js";
import type { SchemaEntry } from "../../protocol.js";
import {
  type Environment,
  isLedgerFile,
  OUTBOX_API,
  type PublishedConsumer,
  type PublishedEvent,
  type ServerInfo,
} from "../../protocol-outbox.js";
import type { Records } from "../../store/records.js";
import { requireRole } from "../caller.js";
import { invalid, RegistryError } from "../errors.js";
import { publishEvent } from "../events.js";
import type { Registry } from "../registry.js";
import { flag, isName, name, nameIn, number, parsed, queryValue, question, wholeNumber } from "../requests.js";
import { afterRows, entryOf } from "../versions.js";

const MAX_LEDGER_BYTES = 32 * 2 ** 20;
const MAX_AUDIT_RECORDS = 1000;
const MAX_LOOKUP_NAMES = 1000;
const LOOKUP_CHARACTERS = 4 * 2 ** 20;

const publication = v.object({
  files: v.record(v.pipe(v.string(), v.check(isLedgerFile, "Expected the name of a ledger file")), v.string()),
  registrations: v.array(v.object({ version: number, subject: name, id: number })),
  consumersComplete: v.boolean(),
  revived: v.optional(v.boolean()),
  assignVersions: v.optional(v.array(v.object({ when: v.string(), version: number }))),
});
const consumerContent = v.object({ owner: consumerFile.entries.owner, ...declaration.entries });
const names = v.pipe(v.array(v.string()), v.maxLength(MAX_LOOKUP_NAMES));
const deploy = v.object({
  consumer: v.optional(name),
  versions: v.record(name, number),
  declared: v.optional(declaration),
});

const forAdministrators = { config: { role: "admin" } } as const;

function missing(what: string, named: string): never {
  throw new RegistryError(404, `There is no ${what} "${named}".`);
}

async function environmentNamed(records: Records, named: string): Promise<Environment> {
  return (await records.document("environment", named)) ?? { producer: {}, consumers: {} };
}

async function eventNamed(records: Records, event: string): Promise<PublishedEvent | undefined> {
  const { event: summary, files = {} } = await records.event(event);
  return summary && { ...summary, files };
}

async function liveEntries(records: Records, subject: string): Promise<SchemaEntry[]> {
  const entries: SchemaEntry[] = [];
  for (const row of await records.versions(subject)) if (!row.deleted) entries.push(await entryOf(records, row, false));
  return entries;
}

async function lookUp(body: unknown, find: (named: string) => Promise<unknown>): Promise<string> {
  const answers: string[] = [];
  let characters = 0;
  const answerTo = async (named: string): Promise<string> =>
    JSON.stringify((isName(named) ? await find(named) : undefined) ?? null);
  // Several at once, since PostgreSQL is a round trip away.
  for await (const answer of pMapIterable(parsed(names, body, "list of names"), answerTo, { concurrency: 8 })) {
    characters += answer.length;
    if (characters > LOOKUP_CHARACTERS && answers.length > 0) break;
    await afterRows(answers.push(answer));
  }
  return `[${answers.join()}]`;
}

export function outboxRoutes(app: FastifyInstance, registry: Registry): void {
  const { store } = registry;
  const version = packageVersion();
  app.get(
    OUTBOX_API,
    async ({ intent }): Promise<ServerInfo> => ({
      product: "outbox-schema",
      apiVersion: 1,
      version,
      role: intent.role,
    }),
  );

  app.get(`${OUTBOX_API}/events`, async () => [...(await store.read.documents("event")).values()]);
  app.get(`${OUTBOX_API}/events/:event`, async (request): Promise<PublishedEvent> => {
    const event = nameIn(request, "event");
    return (await eventNamed(store.read, event)) ?? missing("event", event);
  });
  app.post(`${OUTBOX_API}/lookup/events`, question, ({ body }) =>
    lookUp(body, (event) => eventNamed(store.read, event)),
  );
  app.post(`${OUTBOX_API}/lookup/subjects`, question, ({ body }) =>
    lookUp(body, (subject) => liveEntries(store.read, subject)),
  );
  app.put(`${OUTBOX_API}/events/:event`, { ...question, bodyLimit: MAX_LEDGER_BYTES }, async (request) => {
    const dryRun = flag(request, "dryRun");
    if (!dryRun) requireRole(request.intent, "write", "Publishing");
    const sent = parsed(publication, request.body, "event");
    return publishEvent(registry, request.intent, nameIn(request, "event"), sent, dryRun).catch(invalid("event"));
  });

  app.get(`${OUTBOX_API}/consumers`, async () => [...(await store.read.documents("consumer")).values()]);
  app.put(`${OUTBOX_API}/consumers/:consumer`, async (request): Promise<PublishedConsumer> => {
    const target = nameIn(request, "consumer");
    const { owner, events, rejectsUnknownFields = false } = parsed(consumerContent, request.body, "consumer");
    const consumer = { name: target, owner, events, rejectsUnknownFields };
    await store.write(async (transaction) => {
      if (canonicalJson(await transaction.document("consumer", target)) === canonicalJson(consumer)) return;
      await transaction.setConsumer(target, consumer);
      await transaction.audit({ actor: request.intent.actor, action: "publish-consumer", target, details: { events } });
    });
    return consumer;
  });
  app.delete(`${OUTBOX_API}/consumers/:consumer`, forAdministrators, async (request) => {
    const target = nameIn(request, "consumer");
    const { actor, override: reason } = request.intent;
    return store.write(async (transaction) => {
      const consumer = (await transaction.document("consumer", target)) ?? missing("consumer", target);
      await transaction.setConsumer(target);
      await transaction.audit({ actor, action: "delete-consumer", target, reason });
      return consumer;
    });
  });

  app.get(`${OUTBOX_API}/environments`, async () => Object.fromEntries(await store.read.documents("environment")));
  app.delete(`${OUTBOX_API}/environments/:environment`, forAdministrators, async (request) => {
    const target = nameIn(request, "environment");
    const { actor, override: reason } = request.intent;
    return store.write(async (transaction) => {
      const environment = (await transaction.document("environment", target)) ?? missing("environment", target);
      await transaction.remove("environment", target);
      await transaction.audit({ actor, action: "delete-environment", target, reason, details: { ...environment } });
      return environment;
    });
  });
  app.get(`${OUTBOX_API}/environments/:environment`, async (request) =>
    environmentNamed(store.read, nameIn(request, "environment")),
  );
  app.post(`${OUTBOX_API}/environments/:environment/deploys`, async (request) => {
    const target = nameIn(request, "environment");
    const { consumer, versions, declared } = parsed(deploy, request.body, "deploy");
    return store.write(async (transaction) => {
      const before = await environmentNamed(transaction, target);
      const earlier =
        consumer === undefined ? before.producer : new Map(Object.entries(before.consumers)).get(consumer);
      const deployment = afterDeploy(earlier ?? {}, new Map(Object.entries(versions)), consumer !== undefined);
      const change =
        consumer === undefined
          ? { producer: deployment }
          : {
              consumers: { ...before.consumers, [consumer]: deployment },
              declared: { ...before.declared, [consumer]: declared },
            };
      await transaction.put("environment", target, { ...before, ...change });
      await transaction.audit({
        actor: request.intent.actor,
        action: "deploy",
        target,
        details: { consumer, versions },
      });
      return deployment;
    });
  });

  app.get(`${OUTBOX_API}/audit`, forAdministrators, async (request) => {
    const [after = 0, limit = MAX_AUDIT_RECORDS] = ["after", "limit"].map((key) =>
      wholeNumber(queryValue(request, key)),
    );
    return store.read.auditRecords(after, Math.min(limit, MAX_AUDIT_RECORDS));
  });
}
