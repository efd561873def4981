import { Flags } from "./command.js";

/** The flags of the commands that open the registry's database. */
export const storeFlags = {
  db: Flags.string({
    summary: "A SQLite file, or a postgres:// URL.",
    helpValue: "PATH|URL",
    env: "OUTBOX_SCHEMA_DB",
    default: "outbox-registry.db",
  }),
};

export const checkTimeFlags = {
  "check-seconds": Flags.integer({
    summary: "The time that loading or checking one schema may take.",
    default: 20,
    min: 1,
    max: 3600,
  }),
};
