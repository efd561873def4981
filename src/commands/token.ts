import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Args, defineCommand, Flags } from "../cli/command.js";
import { storeFlags } from "../cli/store-flags.js";
import { InputError } from "../model/input-error.js";

export default defineCommand({
  summary: "Create, list or revoke the registry's tokens.",
  description: "It works on the database, and running servers follow at once. A new token is shown only this once.",
  examples: ["token create payments-ci --role write", "token list", "token revoke payments-ci"],
  args: {
    action: Args.string({ required: true, options: ["create", "list", "revoke"] }),
    name: Args.string({ description: "What the audit log calls the token's holder." }),
  },
  flags: {
    ...storeFlags,
    role: Flags.option({ options: ["read", "write", "admin"] as const })({
      summary: "What a new token may do.",
      default: "read",
    }),
  },
  async run({ args: { action, name = "" }, flags }) {
    if (action !== "list" && name === "")
      throw new InputError(`\`token ${action}\` needs the token's name.`, {
        fix: `Add it, as in \`outbox-schema token ${action} payments-ci\`.`,
      });
    const { isPostgres } = await import("../registry/store/location.js");
    const isNew = !isPostgres(flags.db) && !existsSync(flags.db);
    const fix = "Give the same --db as to `serve`.";
    if (isNew && action !== "create") throw new InputError("there is no such database.", { file: flags.db, fix });
    const [{ withStore }, { createToken, revokeToken, tokenList }] = await Promise.all([
      import("../registry/store/store.js"),
      import("../registry/server/tokens.js"),
    ]);
    const output = await withStore(flags.db, async (store) => {
      if (action === "create") return createToken(store, name, flags.role);
      if (action === "list") return tokenList(store);
      await revokeToken(store, name);
      return `Revoked ${name}.`;
    });
    // From the wrong folder, the server that was meant would stay open to all.
    if (isNew)
      process.stderr.write(
        `note: ${resolve(flags.db)} is a new database, so no running server knows this token.\n  hint: ${fix}\n`,
      );
    process.stdout.write(`${output}\n`);
    return 0;
  },
});
