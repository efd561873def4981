import type { Baseline } from "../../../check/compare.js";
import { versionNumbers } from "../../../check/deploy/landscape.js";
import { currentEra, type Ledger, type Release, readLedger, versionIn } from "../../../history/ledger.js";
import { parseMarkerFile } from "../../../history/ledger-file.js";
import { historyRules } from "../../../history/rules.js";
import { type Finding, finding } from "../../../model/finding.js";
import { InputError } from "../../../model/input-error.js";
import { defaultSettings, type Mode } from "../../../model/settings.js";
import { differing } from "../../ledger-texts.js";
import { type EventPublication, type EventSummary, ledgerTree } from "../../protocol-outbox.js";
import { objections, type Succession } from "./objections.js";

type Files = EventPublication["files"];

export interface LedgerCase {
  readonly event: string;
  readonly known: Files;
  readonly sent: Files;
  readonly mode?: Mode;
  readonly consumers: Succession["consumers"];
}

export interface LedgerVerdict extends Pick<EventSummary, "versions" | "retired"> {
  readonly findings: Finding[];
  /** The files that are known, and were sent with other content. */
  readonly edited: string[];
}

/** Reads the files as data: an upcaster is neither compiled nor run. */
export function openLedger(event: string, files: Files): Promise<Ledger> {
  const tree = ledgerTree("published", files);
  return readLedger(tree, defaultSettings, event, tree.paths);
}

/** The errors that stand against adding the `sent` files to the `known` ones. Throws `InputError` for a corrupt file. */
export async function judgeLedger({ event, known, sent, mode, consumers }: LedgerCase): Promise<LedgerVerdict> {
  const ledger = await openLedger(event, { ...known, ...sent });
  const { releases, retired } = ledger;
  for (const [name, text] of Object.entries(sent)) if (name.includes("withdrawn")) parseMarkerFile(name, text);
  if (releases.length === 0) throw new InputError("the files hold no version.");
  const edited = differing(new Map(Object.entries(known)), new Map(Object.entries(sent)));
  const findings = edited.map((name) =>
    finding(name.endsWith(".ts") ? historyRules.upcasterEdited : historyRules.versionEdited, {
      event,
      severity: "error",
      message: `${name} differs from the one that was published.`,
      change: name,
    }),
  );
  const highest = Math.max(0, ...Object.keys(known).map((name) => versionIn(`/${name}`) ?? 0));
  for (const [index, release] of releases.entries()) {
    const { version, minReader, contract, intact, file } = release;
    if (!intact) throw new InputError(`this is not v${version} of ${event} as it was released.`, { file });
    if (Object.hasOwn(known, `v${version}.json`)) continue;
    if (version < highest)
      throw new InputError(`v${highest} is published, so an older version cannot follow.`, { file });
    if (minReader > version || (release.kind === "breaking" && minReader < version))
      throw new InputError(`this version cannot have the minReader ${minReader}.`, { file });
    const era = currentEra({
      ...ledger,
      releases: [...releases.slice(0, index), { ...release, withdrawn: undefined }],
    });
    const baselines = baselinesOf(era.slice(0, -1), minReader);
    const before = releases[index - 1]?.contract;
    findings.push(...(await objections({ contract, before, baselines, mode, consumers, label: `v${version}` })));
  }
  return { findings, edited, versions: versionNumbers(releases), retired: retired !== undefined };
}

/** The standing version first, and then the others from the newest. */
function baselinesOf(era: readonly Release[], minReader: number): Baseline[] {
  const standing = era.findLast(({ withdrawn }) => withdrawn === undefined);
  const others = era.filter((release) => release !== standing).reverse();
  return [...(standing ? [standing] : []), ...others].map((release) => ({
    label: `v${release.version}`,
    version: release.version,
    contract: release.contract,
    unserved: release.withdrawn !== undefined || release.version < minReader,
    guardsFields: release === standing,
  }));
}
