import { randomUUID } from "node:crypto";
import type { SubjectVersion } from "../protocol.js";
import type { AuditRecord } from "../protocol-outbox.js";
import type { Documents } from "./documents.js";
import { type NewSchema, Records, type VersionRow } from "./records.js";

/** Every change that the registry makes to its database. No other writer runs beside it. */
export class Transaction extends Records {
  /** It made something untrue that an instance may have cached. */
  invalidated = false;

  /** An id that is there keeps its content, unless that was permanently deleted. */
  async putSchema(id: number, schema: NewSchema): Promise<void> {
    const { guid, identity, likeness, spelling, body, serialized = null, contracts = null } = schema;
    await this.query(
      `INSERT INTO registry_schemas VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (id) DO UPDATE
       SET body = excluded.body, serialized = excluded.serialized, contracts = excluded.contracts
       WHERE registry_schemas.body IS NULL`,
      ...[id, guid, identity, likeness, spelling, JSON.stringify(body), serialized, contracts],
    );
    for (const { subject, version } of body.references ?? [])
      await this.query(
        "INSERT INTO registry_references VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        subject,
        version,
        id,
      );
  }

  /** Completes a schema that did not load when it was imported. */
  async mendSchema(id: number, { identity, likeness, body, serialized, contracts }: NewSchema): Promise<void> {
    await this.query(
      "UPDATE registry_schemas SET identity = $2, likeness = $3, body = $4, serialized = $5, contracts = $6 WHERE id = $1",
      ...[id, identity, likeness, JSON.stringify(body), serialized ?? null, contracts ?? null],
    );
    await this.invalidate();
  }

  async addVersion({ subject, version, id, deleted }: VersionRow): Promise<void> {
    await this.query("INSERT INTO registry_versions VALUES ($1, $2, $3, $4)", subject, version, id, deleted);
  }

  async softDelete({ subject, version }: SubjectVersion): Promise<void> {
    await this.query("UPDATE registry_versions SET deleted = 1 WHERE subject = $1 AND version = $2", subject, version);
  }

  /** The schema goes with its last version. */
  async purge({ subject, version, id }: VersionRow): Promise<void> {
    await this.query("DELETE FROM registry_versions WHERE subject = $1 AND version = $2", subject, version);
    if ((await this.versionsWith(id)).length > 0) return;
    await this.query("UPDATE registry_schemas SET body = NULL, serialized = NULL, contracts = NULL WHERE id = $1", id);
    await this.query("DELETE FROM registry_references WHERE referrer = $1", id);
    await this.invalidate();
  }

  async put<K extends keyof Documents>(kind: K, name: string, document: Documents[K]): Promise<void> {
    await this.query(
      "INSERT INTO registry_documents VALUES ($1, $2, $3) ON CONFLICT (kind, name) DO UPDATE SET body = excluded.body",
      ...[kind, name, JSON.stringify(document)],
    );
  }

  async remove(kind: keyof Documents, name: string): Promise<void> {
    await this.query("DELETE FROM registry_documents WHERE kind = $1 AND name = $2", kind, name);
  }

  /** Without a `consumer`, removes it. */
  async setConsumer(name: string, consumer?: Documents["consumer"]): Promise<void> {
    await (consumer ? this.put("consumer", name, consumer) : this.remove("consumer", name));
    await this.put("consumersStamp", "", randomUUID());
  }

  async audit(record: Omit<AuditRecord, "seq" | "at">): Promise<void> {
    await this.query(
      "INSERT INTO registry_audit SELECT COALESCE(MAX(seq), 0) + 1, $1 FROM registry_audit",
      JSON.stringify({ at: new Date().toISOString(), ...record }),
    );
  }

  /** Empties every instance's caches before this transaction is acknowledged. */
  async invalidate(): Promise<void> {
    this.invalidated = true;
    await this.query("UPDATE registry_state SET epoch = epoch + 1");
  }
}
