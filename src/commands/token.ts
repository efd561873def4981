import { existsSync } from "node:fs";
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
    if (action !== "create" && !flags.db.includes("://") && !existsSync(flags.db))
      throw new InputError("there is no such database.", { file: flags.db, fix: "Give the same --db as to `serve`." });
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
    process.stdout.write(`${output}\n`);
    return 0;
  },
});
