import { posix } from "node:path";
import {
  isVerifiedFile,
  type Ledger,
  RETIRED_FILE,
  type Release,
  readLedger,
  versionIn,
  withdrawalPath,
} from "../../history/ledger.js";
import { formatVersionFile, parseVersionFile, type VersionEntry } from "../../history/ledger-file.js";
import { historyRules } from "../../history/rules.js";
import { type Finding, finding } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import { integrityFindings } from "../integrity.js";
import type { SurveyedEvent } from "../survey.js";
import type { Workspace } from "../workspace.js";
import { dropLapsedWithdrawals } from "./withdrawals.js";

/** What `release` is about to do to one event's folder. */
export class Plan {
  /** New texts by path; undefined deletes. */
  readonly writes = new Map<string, string | undefined>();
  readonly findings: Finding[] = [];
  /** The versions that are being replaced, as far as they can be read, and their upcaster. */
  readonly drafts: VersionEntry[] = [];
  draftUpcaster: { readonly from: number; readonly text: string } | undefined;
  ledger: Ledger;

  private constructor(
    readonly workspace: Workspace,
    readonly surveyed: SurveyedEvent,
  ) {
    this.ledger = { event: surveyed.event, folder: "", releases: [] };
  }

  /** Starts from the ledger on disk or, under `--against`, from the base's, with the drafts after `kept` taken away. */
  static async start(workspace: Workspace, surveyed: SurveyedEvent, kept = 0): Promise<Plan> {
    const plan = new Plan(workspace, surveyed);
    if (workspace.base) plan.#rewind(kept);
    // A schema defines the event again, so ending it takes another `retire`.
    const marker = plan.files().find((file) => file.endsWith(`/${RETIRED_FILE}`));
    if (marker && surveyed.contract) {
      plan.writes.set(marker, undefined);
      plan.note("Revived the event, and deleted this file.", marker);
    }
    const read = (): Promise<Ledger> =>
      readLedger(plan, workspace.project.settings, surveyed.event, plan.files(), { working: surveyed.contract });
    plan.ledger = await read();
    if (await dropLapsedWithdrawals(plan)) plan.ledger = await read();
    plan.findings.push(...integrityFindings(workspace, plan.ledger, undefined, plan));
    return plan;
  }

  /** The event's files as they will be. */
  files(): string[] {
    const all = new Set([...(this.workspace.ledger.get(this.surveyed.event) ?? []), ...this.writes.keys()]);
    return [...all].filter((file) => !this.writes.has(file) || this.writes.get(file) !== undefined).sort();
  }

  read(path: string): string | undefined {
    return this.writes.has(path) ? this.writes.get(path) : this.workspace.tree.read(path);
  }

  get pending(): Release[] {
    return this.ledger.releases.filter(({ pending }) => pending);
  }

  note(message: string, file: string, fix?: string): void {
    this.findings.push(
      finding(historyRules.released, {
        event: this.surveyed.event,
        message,
        change: message,
        location: { file, line: 1 },
        fix,
      }),
    );
  }

  #rewind(kept: number): void {
    const { tree, base, ledger, baseLedger } = this.workspace;
    const { event } = this.surveyed;
    const mergedFiles = baseLedger.get(event) ?? [];
    const differing = mergedFiles.filter(
      (file) => !isVerifiedFile(file) && !file.endsWith(RETIRED_FILE) && base?.differs(file),
    );
    // The branch and the base may each have given out a number.
    for (const file of differing) if (versionIn(file) !== undefined) this.#keepDrafts(file);
    for (const file of differing) {
      const [theirs, text] = [base?.read(file), file.endsWith(".ts") ? tree.read(file) : undefined];
      const [, from, to] = (/\/v(\d+)-to-v(\d+)\.ts$/.exec(file) ?? []).map(Number);
      const isDraft = this.drafts.some(({ version, kind }) => version === to && kind === "breaking");
      const own = isDraft && sidesOf(text ?? "").find((side) => side.replaceAll("\r\n", "\n") !== theirs);
      if (own && from !== undefined) this.draftUpcaster = { from, text: own };
      // A merged upcaster may be repaired; everything else is as the base has it.
      if (text === undefined || isDraft) this.writes.set(file, theirs);
      else if (/^<{7} /m.test(text))
        throw new InputError(`this upcaster is ${base?.ref}'s, and holds a conflict with an edit of this branch.`, {
          file,
          fix: `If the edit was meant for the branch's own upcaster, which has another number now, make it there and take this file from ${base?.ref}. Otherwise resolve the conflict.`,
        });
      if (!ledger.get(event)?.includes(file)) this.note(`Restored this file, as ${base?.ref} has it.`, file);
    }
    for (const file of ledger.get(event) ?? []) {
      // Withdrawing a merged version, and rolling its rows back, is no draft.
      const [, from, to = 0] = (/\/v(\d+)(?:-to-v(\d+)\.ts|\.withdrawn\.json|\.json)$/.exec(file) ?? []).map(
        (digits) => (digits ? Number(digits) : undefined),
      );
      if (from === undefined || mergedFiles.includes(file) || (this.#isMerged(from) && to < from)) continue;
      if (Math.max(from, to) <= kept) continue;
      this.writes.set(file, undefined);
      // One with a number that the base has taken is from the commit that a rebase is applying.
      const isSuperseded = this.draftUpcaster !== undefined && this.#isMerged(this.draftUpcaster.from + 1);
      const isOfWithdrawn = this.read(withdrawalPath(posix.dirname(file), from)) !== undefined;
      if (to > from && !isSuperseded && !isOfWithdrawn) this.draftUpcaster = { from, text: tree.read(file) ?? "" };
      else if (versionIn(file) !== undefined) this.#keepDrafts(file);
    }
  }

  /** In a rebase, the commit being applied has the old number for a draft that an earlier stop gave a new one. */
  #isRevised({ reason, accepted = [] }: VersionEntry): boolean {
    return this.drafts.some(
      (later) =>
        later.kind !== undefined &&
        this.#isMerged(later.version) &&
        (later.reason === reason || accepted.some(({ id }) => later.accepted?.some((known) => known.id === id))),
    );
  }

  #isMerged(version: number): boolean {
    return this.surveyed.merged?.releases.some((release) => release.version === version) ?? false;
  }

  /** From either side of a merge conflict too. What cannot be read is simply replaced. */
  #keepDrafts(file: string): void {
    const text = this.workspace.tree.read(file) ?? "";
    const merged = this.surveyed.merged?.releases.find((release) => release.file === file);
    for (const side of sidesOf(text))
      try {
        const { entry, intact } = parseVersionFile(file, side);
        // A rebase lays a later round's edits over the base's file, which then matches no checksum.
        const isMarkedAnew = entry.kind !== undefined && entry.reason !== merged?.reason;
        const isOwn = !merged || isMarkedAnew || (intact && formatVersionFile(entry) !== formatVersionFile(merged));
        if (isOwn) this.drafts.push(this.#isRevised(entry) ? { ...entry, kind: undefined } : entry);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
      }
  }
}

const CONFLICT = /^<{7} .*\r?\n([\s\S]*?)(?:^\|{7} [\s\S]*?)?^={7}\r?\n([\s\S]*?)^>{7} .*\r?\n/gm;

/** The text or, if it holds a merge conflict, the two that were merged. */
function sidesOf(text: string): string[] {
  return [...new Set(["$1", "$2"].map((kept) => text.replace(CONFLICT, kept)))];
}
