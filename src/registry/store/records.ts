import type { Consumer } from "../../model/consumer.js";
import { compareText } from "../../model/words.js";
import type { SchemaBody, SubjectVersion } from "../protocol.js";
import type { AuditRecord } from "../protocol-outbox.js";
import type { Query } from "./database.js";
import type { Documents } from "./documents.js";

/** Three ways for two schemas to be the same, from the narrowest. */
export interface SchemaKeys {
  /** Sent as the same text. */
  readonly spelling: string;
  /** The same but for layout: they share an id. */
  readonly identity: string;
  /** The same but for docs. */
  readonly likeness: string;
}

export interface SchemaContent {
  readonly guid: string;
  /** Protobuf is `.proto` text, however it was sent. */
  readonly body: SchemaBody;
  /** A Protobuf file's descriptor, in base64. */
  readonly serialized?: string;
}

export interface NewSchema extends SchemaKeys, SchemaContent {
  /** What the gate compares, as JSON. Absent for an imported schema that does not load. */
  readonly contracts?: string;
}

export interface VersionRow extends SubjectVersion {
  readonly id: number;
  readonly deleted: 0 | 1;
}

export type KeyedVersion = VersionRow & SchemaKeys;

export type Settings = Readonly<
  Record<"own" | "global", Partial<Pick<Documents, "level" | "mode" | "links" | "consumersStamp">>>
>;

/** The databases collate differently, so rows are sorted here. */
function inOrder<Row extends SubjectVersion>(rows: Row[]): Row[] {
  return rows.sort((a, b) => compareText(a.subject, b.subject) || a.version - b.version);
}

function byKind(rows: readonly { kind: string; body: string }[]): Partial<Documents> {
  return Object.fromEntries(rows.map(({ kind, body }) => [kind, JSON.parse(body)]));
}

/** Every question that the registry asks of its database. */
export class Records {
  constructor(protected readonly query: Query) {}

  async schema(id: number): Promise<SchemaContent | undefined> {
    const [row] = await this.query<{ guid: string; body: string; serialized: string | null }>(
      "SELECT guid, body, serialized FROM registry_schemas WHERE id = $1 AND body IS NOT NULL",
      id,
    );
    return row && { guid: row.guid, body: JSON.parse(row.body), serialized: row.serialized ?? undefined };
  }

  /** Of a permanently deleted schema too. */
  async keysOf(id: number): Promise<SchemaKeys | undefined> {
    return (
      await this.query<SchemaKeys>("SELECT spelling, identity, likeness FROM registry_schemas WHERE id = $1", id)
    )[0];
  }

  /** Whether it is there, and was loaded when it was stored. */
  async isLoaded(id: number): Promise<boolean> {
    return (await this.query("SELECT id FROM registry_schemas WHERE id = $1 AND contracts IS NOT NULL", id)).length > 0;
  }

  async idOfGuid(guid: string): Promise<number | undefined> {
    const sql = "SELECT id FROM registry_schemas WHERE guid = $1 ORDER BY body IS NULL, id LIMIT 1";
    return (await this.query<{ id: number }>(sql, guid))[0]?.id;
  }

  /** The id that a schema has, or else the next one. */
  async idFor(identity: string): Promise<number> {
    const [row] = await this.query<Record<"own" | "highest", number | null>>(
      `SELECT (SELECT id FROM registry_schemas WHERE identity = $1 ORDER BY body IS NULL, id LIMIT 1) AS own,
       (SELECT MAX(id) FROM registry_schemas) AS highest`,
      identity,
    );
    return row?.own ?? (row?.highest ?? 0) + 1;
  }

  /** The `contracts` of a subject's schemas, by id. */
  async contracts(subject: string): Promise<Map<number, string | undefined>> {
    const rows = await this.query<{ id: number; contracts: string | null }>(
      "SELECT id, contracts FROM registry_schemas WHERE id IN (SELECT id FROM registry_versions WHERE subject = $1)",
      subject,
    );
    return new Map(rows.map(({ id, contracts }) => [id, contracts ?? undefined]));
  }

  /** Oldest first, deleted ones included. */
  versions(subject: string): Promise<KeyedVersion[]> {
    return this.query(
      `SELECT subject, version, v.id, deleted, spelling, identity, likeness
       FROM registry_versions v JOIN registry_schemas s ON s.id = v.id WHERE subject = $1 ORDER BY version`,
      subject,
    );
  }

  async versionsWith(id: number): Promise<VersionRow[]> {
    return inOrder(await this.query("SELECT subject, version, id, deleted FROM registry_versions WHERE id = $1", id));
  }

  async allVersions(): Promise<VersionRow[]> {
    return inOrder(await this.query("SELECT subject, version, id, deleted FROM registry_versions"));
  }

  /** A subject is deleted when all its versions are. */
  async subjects(): Promise<Pick<VersionRow, "subject" | "deleted">[]> {
    const sql = "SELECT subject, MIN(deleted) AS deleted FROM registry_versions GROUP BY subject";
    return (await this.query<VersionRow>(sql)).sort((a, b) => compareText(a.subject, b.subject));
  }

  /** The subjects with a live version that describes payloads, and that no other schema refers to. */
  async topSubjects(): Promise<string[]> {
    const rows = await this.query<SubjectVersion>(
      `SELECT DISTINCT subject FROM registry_versions v JOIN registry_schemas s ON s.id = v.id
       WHERE deleted = 0 AND contracts <> '[]' AND subject NOT IN (SELECT subject FROM registry_references)`,
    );
    return rows.map(({ subject }) => subject);
  }

  /** Changes with every write: each either adds a version or leaves an audit record. */
  async revision(): Promise<string> {
    const sql = "SELECT COUNT(*) AS versions, (SELECT MAX(seq) FROM registry_audit) AS audited FROM registry_versions";
    return JSON.stringify(await this.query(sql));
  }

  /** The versions whose schemas refer to this one. */
  async referrers({ subject, version }: SubjectVersion): Promise<VersionRow[]> {
    const sql = `SELECT v.subject, v.version, id, deleted FROM registry_references r
      JOIN registry_versions v ON v.id = r.referrer WHERE r.subject = $1 AND r.version = $2`;
    return inOrder(await this.query(sql, subject, version));
  }

  async document<K extends keyof Documents>(kind: K, name: string): Promise<Documents[K] | undefined> {
    const sql = "SELECT body FROM registry_documents WHERE kind = $1 AND name = $2";
    const [row] = await this.query<{ body: string }>(sql, kind, name);
    return row && JSON.parse(row.body);
  }

  /** An event's summary and files, as they stood at one moment. */
  async event(name: string): Promise<Partial<Pick<Documents, "event" | "files">>> {
    const sql = "SELECT kind, body FROM registry_documents WHERE kind IN ('event', 'files') AND name = $1";
    return byKind(await this.query(sql, name));
  }

  /** A subject's settings and links, and the settings of the registry as a whole, from one query. */
  async settings(subject: string): Promise<Settings> {
    const rows = await this.query<{ kind: string; name: string; body: string }>(
      `SELECT kind, name, body FROM registry_documents
       WHERE kind IN ('level', 'mode', 'links', 'consumersStamp') AND name IN ($1, '')`,
      subject,
    );
    const of = (named: string): Settings["own"] => byKind(rows.filter(({ name }) => name === named));
    return { own: of(subject), global: of("") };
  }

  /** Sorted by name. */
  async documents<K extends keyof Documents>(kind: K): Promise<Map<string, Documents[K]>> {
    const sql = "SELECT name, body FROM registry_documents WHERE kind = $1";
    const rows = await this.query<{ name: string; body: string }>(sql, kind);
    return new Map(rows.sort((a, b) => compareText(a.name, b.name)).map(({ name, body }) => [name, JSON.parse(body)]));
  }

  async consumers(): Promise<Consumer[]> {
    return [...(await this.documents("consumer")).values()].map((consumer) => ({ ...consumer, file: consumer.name }));
  }

  async auditRecords(after: number, limit: number): Promise<AuditRecord[]> {
    const sql = "SELECT seq, body FROM registry_audit WHERE seq > $1 ORDER BY seq LIMIT $2";
    const rows = await this.query<{ seq: number; body: string }>(sql, after, limit);
    return rows.map(({ seq, body }) => ({ seq, ...JSON.parse(body) }));
  }
}
