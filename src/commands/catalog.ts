import { join } from "node:path";
import { defineCommand, Flags } from "../cli/command.js";
import { counted } from "../model/words.js";

export default defineCommand({
  summary: "Write a catalog of the events, for a browser.",
  description:
    "Static pages with each event's fields, units, versions and consumers. They open from a file and need no network. Only files that an earlier run wrote are replaced or removed.",
  examples: ["catalog", "catalog --out public/events"],
  flags: { out: Flags.string({ helpValue: "DIR", default: "catalog", summary: "The folder to write to." }) },
  async run({ flags: { out } }) {
    const [{ openProject }, { checkoutSource }, { writeCatalog }] = await Promise.all([
      import("../history/project.js"),
      import("../registry/catalog/checkout.js"),
      import("../registry/catalog/folder.js"),
    ]);
    const source = await checkoutSource(openProject());
    const pages = await writeCatalog(source, out || ".");
    process.stdout.write(
      `${counted(source.events.length, "event")}, ${counted(pages, "page")}. Open ${join(out, "index.html")}.\n`,
    );
    return 0;
  },
});
