import { type Ledger, nextVersion, rolledBackTo, versionPath, withdrawalPath } from "../history/ledger.js";
import { historyRules as rules } from "../history/rules.js";
import type { Tree } from "../history/tree.js";
import { type Finding, finding, type Rule } from "../model/finding.js";
import { canonicalJson } from "../model/json.js";
import type { Workspace } from "./workspace.js";

/** Proves that the ledger is whole and, given what was `merged`, that it was only appended to. `files` has its upcasters. */
export function integrityFindings(
  { tree, base, baseLedger }: Workspace,
  ledger: Ledger,
  merged: Ledger | undefined,
  files: Pick<Tree, "read"> = tree,
): Finding[] {
  const { event, folder, releases } = ledger;
  const findings: Finding[] = [];
  const report = (rule: Rule, file: string, message: string): void => {
    findings.push(finding(rule, { event, change: file, message, location: { file, line: 1 } }));
  };
  const doubt = base?.position.unrelated
    ? " If it came after this branch began, run `git fetch --unshallow`: this clone does not show that."
    : "";
  const end = Math.max(nextVersion(ledger), merged ? nextVersion(merged) : 0);
  for (let version = 1; version < end && findings.length < MAX_FINDINGS; version++) {
    const [ours, theirs] = [releases, merged?.releases ?? []].map((list) =>
      list.find((release) => release.version === version),
    );
    const file = versionPath(folder, version);
    if (!ours)
      report(
        rules.versionDeleted,
        file,
        theirs
          ? `${base?.ref} has v${version}, and it is gone here.${doubt}`
          : `v${version} is missing, though later versions exist.`,
      );
    else if (!ours.intact) report(rules.versionEdited, file, `v${version} does not match its checksum and file name.`);
    else if (theirs?.intact && base?.differs(file) && contentOf(ours) !== contentOf(theirs))
      report(rules.versionEdited, file, `v${version} is not the v${version} that ${base.ref} has.`);
    else if (theirs?.withdrawn && !ours.withdrawn)
      report(
        rules.versionDeleted,
        withdrawalPath(folder, version),
        `${base?.ref} withdrew v${version}, and here it stands again.`,
      );
  }
  findings.push(...overtakenWithdrawals(ledger, merged, base?.ref));
  for (const file of baseLedger.get(event) ?? []) {
    if (!file.endsWith(".ts") || !base?.differs(file)) continue;
    const text = files.read(file);
    if (text === undefined) report(rules.versionDeleted, file, `${base.ref} has this upcaster, and it is gone here.`);
    else if (text !== base.read(file)) {
      const message = `This upcaster differs from the one in ${base.ref}.`;
      const isMisplaced =
        merged && releases.some(({ kind, version }) => kind === "breaking" && version >= nextVersion(merged));
      const fix =
        "If a rebase put an edit here that was meant for this branch's own upcaster, move it there. Otherwise waive this.";
      findings.push(
        finding(rules.upcasterEdited, {
          event,
          change: file,
          message,
          location: { file, line: 1 },
          ...(isMisplaced && { severity: "error", fix }),
        }),
      );
    }
  }
  return findings;
}

/** A version that is released after a withdrawn break goes on from the one that was restored, and says so in `minReader`. */
function overtakenWithdrawals(ledger: Ledger, merged: Ledger | undefined, ref: string | undefined): Finding[] {
  const { event, folder, releases } = ledger;
  return releases.flatMap((undone) => {
    if (undone.withdrawn === undefined || !rolledBackTo(ledger, undone)) return [];
    const heir = releases.find(
      ({ version, minReader, withdrawn }) =>
        version > undone.version &&
        withdrawn === undefined &&
        minReader <= undone.version &&
        minReader >= undone.minReader,
    );
    if (!heir) return [];
    const message = `v${undone.version} is withdrawn, though v${heir.version} was built on it, so older rows would be misread.`;
    const fix =
      merged && heir.version >= nextVersion(merged)
        ? `Run \`release --against ${ref}\`, which builds the draft on the version that stands.`
        : "On a branch, run `release --against main`, which drops whichever of the two main lacks. If both are merged, delete this file and the upcaster back. To undo the change, release a new version with `--breaking`.";
    const file = withdrawalPath(folder, undone.version);
    return finding(rules.versionEdited, { event, change: file, message, fix, location: { file, line: 1 } });
  });
}

// A stray v20270101.json must not list every number below it.
const MAX_FINDINGS = 20;

function contentOf({ minReader, kind, accepted, format, schema }: Ledger["releases"][number]): string {
  return canonicalJson([minReader, kind, accepted, format, schema]);
}
