import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "pg";
import { InputError } from "../../model/input-error.js";
import { configure, poolerError, queryText } from "../database.js";
import { describeTable, type OutboxTable } from "../table.js";
import { Backlog } from "./backlog.js";
import { type Marker, openMarker } from "./marker.js";
import { refuseHiddenRows } from "./row-security.js";
import { Shards } from "./shards.js";

/** The relay's connections. One reads, and marks too when the second falls behind with that. The third holds the locks, and is never too busy to answer. */
export class Session {
  readonly #heartbeat: NodeJS.Timeout;

  private constructor(
    private readonly clients: readonly Client[],
    readonly table: OutboxTable,
    readonly shards: Shards,
    readonly backlog: Backlog,
    readonly mark: Marker,
    readonly markOnReader: Marker,
    leaseMs: number,
  ) {
    let unanswered = 0;
    this.#heartbeat = setInterval(() => {
      // Closing fails whatever query the relay is waiting on, so that it connects anew.
      if (++unanswered > BEATS_PER_LEASE) void this.close();
      else if (unanswered === 1)
        shards.keepAlive().then(
          () => {
            unanswered = 0;
          },
          () => this.close(),
        );
    }, leaseMs / BEATS_PER_LEASE);
  }

  static async open(connect: () => Promise<Client>, name: string, leaseMs: number, wake: () => void): Promise<Session> {
    const clients: Client[] = [];
    const another = async (): Promise<Client> => {
      // A dropped connection also fails the next query, which is where it is handled.
      const client = (await connect()).on("error", () => {});
      clients.push(client);
      return client;
    };
    try {
      const opening = [another(), another(), another()] as const;
      // If one fails, the others must be there to be closed.
      await Promise.allSettled(opening);
      const [reader, writer, locker] = await Promise.all(opening);
      await refuseTransactionPooler(clients);
      if (Number(await queryText(reader, "SHOW server_version_num")) < 140_000)
        throw new InputError("the relay needs PostgreSQL 14 or later.");
      const table = await describeTable(reader, name);
      await refuseHiddenRows(reader, table);
      const working = { ...WORKING, idle_in_transaction_session_timeout: leaseMs };
      const prepare = (client: Client): Promise<Marker> =>
        configure(client, working).then(() => openMarker(client, table));
      const [mark, markOnReader, shards] = await Promise.all([
        prepare(writer),
        prepare(reader),
        Shards.join(locker.on("notification", wake).on("end", wake), table, leaseMs),
      ]);
      return new Session(clients, table, shards, new Backlog(reader, table), mark, markOnReader, leaseMs);
    } catch (error) {
      await endAll(clients);
      throw error;
    }
  }

  close(): Promise<unknown> {
    clearInterval(this.#heartbeat);
    return endAll(this.clients);
  }
}

const BEATS_PER_LEASE = 4;

const WORKING = {
  bytea_output: "hex",
  jit: "off",
  // The planner would rather scan a table than fetch a thousand places.
  enable_seqscan: "off",
  // A mark that a crash undoes costs a duplicate.
  synchronous_commit: "off",
  // Under a stricter default, marking could fail, or make the application's transactions fail.
  default_transaction_isolation: "read committed",
  // A connection that the server closed while the outbox was quiet would be missed only after rows were sent.
  idle_session_timeout: 0,
};

/**
 * Behind a transaction pooler, the relay's settings and locks would stay on connections that the application uses next.
 * There, clients share a server process or change it.
 */
async function refuseTransactionPooler(clients: readonly Client[]): Promise<void> {
  // Poolers keep this setting apart for each client, and proxies that can pin a session do so on a SET.
  for (const client of clients) await client.query("SET DateStyle = ISO");
  const processes: string[] = [];
  for (const client of [...clients, ...clients.toReversed()])
    processes.push(String(await queryText(client, "SELECT pg_backend_pid()")));
  if (new Set(processes).size !== clients.length || String(processes) !== String(processes.toReversed()))
    throw poolerError("the relay");
}

/** A server that is out of reach never answers a goodbye. */
function endAll(clients: readonly Client[]): Promise<unknown> {
  return Promise.race([Promise.allSettled(clients.map((client) => client.end())), sleep(1000, 0, { ref: false })]);
}
