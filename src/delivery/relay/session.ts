import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "pg";
import { describeTable, type OutboxTable } from "../table.js";
import { Backlog } from "./backlog.js";
import { type Marker, openMarker } from "./marker.js";
import { Shards } from "./shards.js";

/** The relay's connections. One reads and one marks. The third holds the locks, and is never too busy to answer. */
export class Session {
  readonly #heartbeat: NodeJS.Timeout;

  private constructor(
    private readonly clients: readonly Client[],
    readonly table: OutboxTable,
    readonly shards: Shards,
    readonly backlog: Backlog,
    readonly mark: Marker,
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
      const work = await another();
      const table = await describeTable(work, name);
      const backlog = await Backlog.open(work, table, leaseMs);
      const mark = await openMarker(await another(), table);
      const shards = await Shards.join((await another()).on("notification", wake).on("end", wake), table, leaseMs);
      return new Session(clients, table, shards, backlog, mark, leaseMs);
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

/** A server that is out of reach never answers a goodbye. */
function endAll(clients: readonly Client[]): Promise<unknown> {
  return Promise.race([Promise.allSettled(clients.map((client) => client.end())), sleep(1000, 0, { ref: false })]);
}
