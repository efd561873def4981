import { structuredPatch } from "diff";
import { historyOf } from "../../history/events.js";
import { type Ledger, readLedger } from "../../history/ledger.js";
import { registryRules as rules } from "../../history/registry-rules.js";
import { cleanText } from "../../io/text.js";
import { type Finding, finding } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import type { Settings } from "../../model/settings.js";
import { differing, type Texts } from "../ledger-texts.js";
import { isLedgerFile, ledgerTree, type PublishedEvent } from "../protocol-outbox.js";
import type { Taken } from "./build-ledger.js";

/** The files of a server's ledger that the project lacks. If a file that it has differs, there are none. `ledger` is set if there are any. */
export async function copyLedger(
  settings: Settings,
  { event, folder }: Pick<Ledger, "event" | "folder">,
  ours: Texts,
  served: PublishedEvent,
): Promise<Taken & { readonly conflicts?: true; readonly ledger?: Ledger }> {
  const stray = Object.keys(served.files).find((name) => !isLedgerFile(name));
  if (stray !== undefined)
    throw new InputError(
      `the registry sent ${JSON.stringify(stray)} for ${JSON.stringify(event)}, which is no file of a ledger. Nothing was written.`,
    );
  const theirs = new Map(Object.entries(served.files).map(([name, text]) => [name, cleanText(text)]));
  const about = (name: string): Pick<Finding, "event" | "location"> & { change: string } => ({
    event,
    change: name,
    location: { file: `${folder}/${name}`, line: 1 },
  });
  const conflicts = differing(ours, theirs).map((name) =>
    finding(rules.differs, {
      ...about(name),
      message: `The registry has another ${name}, so nothing of this event was written.${name.endsWith(".ts") ? `\n${changesTo(ours.get(name), theirs.get(name))}` : ""}`,
      fix: "To take the registry's, delete the file and pull again.",
    }),
  );
  if (conflicts.length > 0) return { files: [], ids: {}, findings: conflicts, conflicts: true };

  const ids = Object.fromEntries(served.registrations.map(({ version, id }) => [version, id]));
  const fresh = [...theirs].filter(([name]) => !ours.has(name));
  if (fresh.length === 0 && ours.size > 0) return { files: [], ids, findings: [] };

  const tree = ledgerTree(folder, Object.fromEntries([...theirs, ...ours]));
  const ledger = await readLedger(tree, settings, event, tree.paths);
  const damaged = ledger.releases.find(({ intact, version }, index) => !intact || version !== index + 1);
  // This also finds an upcaster that is missing or does not compile. None is run.
  if (damaged || !(await historyOf(tree, settings, ledger, undefined)))
    throw new InputError(`the registry's ledger of ${JSON.stringify(event)} is damaged. Nothing was written.`, {
      file: damaged?.file,
    });

  const findings = fresh
    .filter(([name]) => name.endsWith(".ts"))
    .map(([name, text]) =>
      finding(rules.upcasterPulled, {
        ...about(name),
        message: `This is code from the registry, and \`generate\` will compile it into this project.\n${changesTo("", text)}`,
      }),
    );
  const message = `New: ${fresh.map(([name]) => name).join(", ")}.`;
  findings.push(finding(rules.pulled, { event, message, change: message, fix: "" }));
  return { ledger, files: fresh.map(([name, text]) => [`${folder}/${name}`, text]), ids, findings };
}

function changesTo(before = "", after = ""): string {
  const { hunks } = structuredPatch("", "", before, after);
  return hunks.map(({ lines }) => lines.join("\n")).join("\n…\n");
}
