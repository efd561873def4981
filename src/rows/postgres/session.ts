import type { Client } from "pg";
import { connectPostgres, postgresError } from "../../io/postgres.js";

export type Cells = (string | null)[];

const AS_TEXT = { getTypeParser: () => (text: string) => text };

// With `row_security` off, a policy that would hide rows is an error and not a shorter history.
const BEGIN = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
  SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL bytea_output = 'hex';
  SET LOCAL row_security = off; SET LOCAL synchronize_seqscans = off; SET LOCAL cursor_tuple_fraction = 1`;

/** One read-only snapshot, in which every value arrives as the server prints it. It throws `InputError`. */
export class Session {
  private constructor(
    private readonly client: Client,
    readonly url: string,
  ) {}

  static async open(url: string): Promise<Session> {
    const session = new Session(await connectPostgres(url), url);
    await session.query(BEGIN).catch(async (error: unknown) => {
      await session.close();
      throw error;
    });
    return session;
  }

  static async run<T>(url: string, work: (session: Session) => Promise<T>): Promise<T> {
    const session = await Session.open(url);
    try {
      return await work(session);
    } finally {
      await session.close();
    }
  }

  async query(text: string, values?: string[]): Promise<Cells[]> {
    try {
      return (await this.client.query<Cells>({ text, values, rowMode: "array", types: AS_TEXT as never })).rows;
    } catch (cause) {
      throw postgresError(this.url, cause);
    }
  }

  close(): Promise<void> {
    return this.client.end();
  }
}
