import { RETIRED_FILE } from "../../history/ledger.js";
import { InputError } from "../../model/input-error.js";
import { canonicalJson } from "../../model/json.js";
import type { Level, RegistryMode } from "../protocol.js";
import type { EventPublication, EventSummary, Registration } from "../protocol-outbox.js";
import type { Documents } from "../store/documents.js";
import type { Records } from "../store/records.js";
import type { Transaction } from "../store/transaction.js";
import { accepted, type Intent, requirePassage } from "./caller.js";
import type { LedgerCase, LedgerVerdict } from "./gate/judge-ledger.js";
import { Unfinished } from "./gate/pool.js";
import type { Registry } from "./registry.js";
import { directionsOf, enforcedIn, GLOBAL, modeIn, requireWritable } from "./settings.js";

const MAX_TIME_LIMITS = 10;

interface State {
  readonly before: Documents["event"] | undefined;
  readonly known: Documents["files"];
  readonly consumersStamp?: string;
  readonly level: Level;
  readonly mode: RegistryMode;
}

async function observe(records: Records, event: string): Promise<State> {
  const [settings, stored] = await Promise.all([records.settings(GLOBAL), records.event(event)]);
  return {
    before: stored.event,
    known: stored.files ?? {},
    consumersStamp: settings.global.consumersStamp,
    level: enforcedIn(settings),
    mode: modeIn(settings),
  };
}

/** Adds to an event's ledger. Throws `InputError` for a file that is corrupt. */
export function publishEvent(
  registry: Registry,
  intent: Intent,
  event: string,
  publication: EventPublication,
  dryRun: boolean,
): Promise<EventSummary> {
  const { files: sent, consumersComplete, assignVersions, revived } = publication;
  return registry.change<State, EventSummary>(`event ${event}`, {
    observe: (records) => observe(records, event),
    async decide({ before, known: stored, consumersStamp, level, mode }) {
      const known = Object.fromEntries(Object.entries(stored).filter(([name]) => !revived || name !== RETIRED_FILE));
      const consumers = await registry.consumersAt(consumersStamp);
      const ledgerCase = { event, known, sent, consumers, mode: directionsOf(level) };
      const { findings, versions, retired, edited } = await verdictOn(registry, ledgerCase);
      requirePassage(intent, `event "${event}"`, findings);
      const stray = publication.registrations.find(({ version }) => !versions.some((held) => held.version === version));
      if (stray) throw new InputError(`a registration names v${stray.version}, which the files lack.`);
      const registrations = merged(before?.registrations ?? [], publication.registrations);
      const after: Documents["event"] = { event, versions, retired, registrations, consumersComplete, assignVersions };
      const written = Object.keys(sent).filter((name) => !Object.hasOwn(known, name) || edited.includes(name));
      if (written.length === 0 && canonicalJson(after) === canonicalJson(before)) return { result: after };
      requireWritable(mode, event);
      if (dryRun) return { result: after };
      return {
        async commit(transaction) {
          for (const registration of publication.registrations) await link(transaction, event, registration);
          await transaction.put("event", event, after);
          await transaction.put("files", event, {
            ...known,
            ...Object.fromEntries(written.map((name) => [name, sent[name] ?? ""])),
          });
          const overridden = findings.length > 0;
          await transaction.audit({
            actor: intent.actor,
            action: overridden ? "override" : "publish-event",
            target: event,
            reason: overridden ? intent.override : undefined,
            details: {
              files: written,
              consumersComplete,
              revived,
              accepted: overridden ? accepted(findings) : undefined,
            },
          });
          return after;
        },
      };
    },
  });
}

/** Each new version has the time that a registration has. */
async function verdictOn({ pool }: Registry, ledgerCase: LedgerCase): Promise<LedgerVerdict> {
  const added = Object.keys(ledgerCase.sent).filter((name) => !Object.hasOwn(ledgerCase.known, name));
  const limits = Math.min(Math.max(added.length, 1), MAX_TIME_LIMITS);
  try {
    return await pool.run("judgeLedger", ledgerCase, limits);
  } catch (error) {
    if (!(error instanceof Unfinished) || !ledgerCase.mode) throw error;
    const verdict = await pool.run("judgeLedger", { ...ledgerCase, mode: undefined }, limits);
    return { ...verdict, findings: [...verdict.findings, error.finding] };
  }
}

function merged(known: readonly Registration[], sent: readonly Registration[]): Registration[] {
  const all = new Map([...known, ...sent].map((each) => [`${each.version} ${each.subject}`, each]));
  return [...all.values()].sort((a, b) => a.version - b.version);
}

/** Consumers count an event's versions, and this tells the subject's gate which of its own those are. */
async function link(transaction: Transaction, event: string, { subject, version, id }: Registration): Promise<void> {
  const [versions, links = []] = await Promise.all([
    transaction.versions(subject),
    transaction.document("links", subject),
  ]);
  if (!versions.some((held) => held.id === id))
    throw new InputError(`v${version} is said to be schema ${id} of "${subject}", which is not registered there.`);
  if (!links.some((known) => known.event === event && known.version === version && known.id === id))
    await transaction.put("links", subject, [...links, { event, version, id }]);
}
