import { InputError } from "../model/input-error.js";
import { git } from "./git.js";

/** The commit that is compared with, and the ref, which may have moved on from it. */
export interface Position {
  readonly commit: string;
  readonly tip: string;
  /** Git shows no common history, so the commit is the ref's newest. */
  readonly unrelated: boolean;
}

/** Where the work left `ref`, so that what `ref` gained since does not count as removed here. */
export async function branchPoint(root: string, ref: string): Promise<Position> {
  if (ref.startsWith("-")) throw new InputError(`"${ref}" is not a git ref.`);
  // No ref has a colon before an `@`, and this one may be a password's.
  if (/:.*@/s.test(ref) && !ref.includes("{"))
    throw new InputError("--against takes a git ref, or a registry's address that starts with http:// or https://.");
  const [named, upstream] = await Promise.all([positionOn(root, ref), newerUpstream(root, ref)]);
  // A local branch is often behind what was merged, and a CI checkout often has only the remote one.
  const position = upstream ? await positionOn(root, upstream) : (named ?? (await positionOn(root, `origin/${ref}`)));
  if (position) return position;
  throw await unknownRef(root, ref);
}

async function positionOn(root: string, tip: string): Promise<Position | undefined> {
  const [merging, plain] = await Promise.all([
    git(root, ["merge-base", tip, "HEAD", "MERGE_HEAD"]),
    git(root, ["merge-base", tip, "HEAD"]),
  ]);
  // A shallow clone may hold both ends and nothing between them.
  const common = [merging, plain].find((found) => found.ok);
  const { ok, output } = common ?? (await git(root, ["rev-parse", "--verify", "--quiet", `${tip}^{commit}`]));
  return ok ? { commit: output.trim(), tip, unrelated: !common } : undefined;
}

/** The remote branch that a local one follows, if it has commits that the local one lacks. */
async function newerUpstream(root: string, branch: string): Promise<string | undefined> {
  const name = `refs/heads/${branch}`;
  const { output } = await git(root, ["for-each-ref", "--format=%(refname) %(upstream) %(upstream:trackshort)", name]);
  const [listed, upstream = "", standing = ""] = output.split(/\s/);
  // A branch that follows one of another name, as a stacked one does, is not a copy of it.
  return listed === name && standing.includes("<") && upstream.endsWith(`/${branch}`) ? upstream : undefined;
}

async function unknownRef(root: string, ref: string): Promise<InputError> {
  const shallow = await git(root, ["rev-parse", "--is-shallow-repository"]);
  if (!shallow.ok) return new InputError(`--against ${ref} needs a git repository: ${shallow.complaint}`);
  const branch = ref.replace(/^origin\//, "");
  const fetch =
    /^[\w./-]+$/.test(branch) && !/^[\da-f]{7,}$/.test(branch)
      ? `git fetch origin ${branch}:refs/remotes/origin/${branch}`
      : undefined;
  if (shallow.output.trim() !== "true")
    return new InputError(`git does not know "${ref}".`, {
      fix: `Check its spelling, or run \`${fetch ?? "git fetch origin"}\`.`,
    });
  return new InputError(`"${ref}" is not in this shallow clone.`, {
    fix: `Run \`${fetch ?? "git fetch --unshallow origin"}\` first. With actions/checkout, set \`fetch-depth: 0\`.`,
  });
}
