import type { Level, RegistryMode } from "../protocol.js";
import type { Environment, PublishedConsumer, PublishedEvent, Role } from "../protocol-outbox.js";

export interface LevelSetting {
  /** What a client last set, and is told when it asks. */
  readonly declared: Level;
  /** What the gate holds the subject to. Absent: the registry's level. */
  readonly enforced?: Level;
}

export interface TokenRecord {
  readonly role: Role;
  /** SHA-256. A token is 256 random bits, so a slow hash would add nothing. */
  readonly hash: string;
  readonly createdAt: string;
  readonly revokedAt?: string;
}

/** The released version of an event that a schema id stands for, within one subject. */
export interface EventLink {
  readonly event: string;
  readonly version: number;
  readonly id: number;
}

/** What is stored as JSON, by kind. Each has a name. */
export interface Documents {
  /** These two by subject; "" is the registry as a whole. */
  level: LevelSetting;
  mode: RegistryMode;
  /** By subject. */
  links: readonly EventLink[];
  /** These two by event. */
  event: Omit<PublishedEvent, "files">;
  files: PublishedEvent["files"];
  consumer: PublishedConsumer;
  /** Under "": a random text that changes with any consumer. */
  consumersStamp: string;
  /** By environment. */
  environment: Environment;
  token: TokenRecord;
}
