/** What travels with a payload and tells which version wrote it. A row has these fields. */
export interface Written {
  readonly schemaVersion?: number | undefined;
  /** `schemaVersion` was looked up by the payload's schema id, and so is one of the reader's own numbers. */
  readonly identified?: boolean | undefined;
  /** The oldest version that can read the payload. */
  readonly minReader?: number | undefined;
  /** Describes Avro bytes, for a reader that is older than their version. */
  readonly writerLayout?: string | undefined;
  /** This and the ids serve only the `assignVersions` setting. */
  readonly occurredAt?: string | undefined;
  readonly eventId?: string | undefined;
  readonly aggregateId?: string | undefined;
  readonly aggregateType?: string | undefined;
  readonly aggregateVersion?: number | bigint | undefined;
}
