import { execFile, execFileSync } from "node:child_process";
import { InputError } from "../model/input-error.js";

// Git sets these for a hook. They would make any folder the top of the work tree, and every repository the hook's own.
const OF_A_HOOK = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|\w+_PATHSPECS)$/;

const options = {
  maxBuffer: 2 ** 30,
  env: {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !OF_A_HOOK.test(name))),
    GIT_TERMINAL_PROMPT: "0",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_LITERAL_PATHSPECS: "1",
    LC_ALL: "C",
  },
};
const TIME_LIMIT_MS = 120_000;

export interface GitResult {
  readonly ok: boolean;
  readonly output: string;
  readonly complaint: string;
}

export function git(cwd: string, args: readonly string[]): Promise<GitResult> {
  return new Promise((resolve, reject) => {
    execFile("git", args, { ...options, cwd, timeout: TIME_LIMIT_MS }, (error, output, complaint) => {
      if (error?.code === "ENOENT") reject(new InputError("git is not installed, or not on the PATH."));
      else resolve({ ok: !error, output, complaint: complaint.trim() });
    });
  });
}

/** The output of a git command that has no reason to fail. */
export async function gitOutput(cwd: string, args: readonly string[]): Promise<string> {
  const { ok, output, complaint } = await git(cwd, args);
  if (!ok) throw new InputError(`git ${args[0]} failed: ${complaint}`);
  return output;
}

/** The contents of objects, by id, from one git process. */
export function readBlobs(cwd: string, ids: readonly string[]): Map<string, Buffer> {
  const blobs = new Map<string, Buffer>();
  const output = execFileSync("git", ["cat-file", "--batch"], {
    ...options,
    cwd,
    input: ids.join("\n"),
    stdio: "pipe",
  });
  let at = 0;
  for (const id of ids) {
    const start = output.indexOf("\n", at) + 1;
    const size = Number(output.toString("latin1", at, start).split(" ")[2]);
    if (Number.isNaN(size))
      throw new InputError(`git has no object ${id}.`, { fix: "Run `git fetch`, and try again." });
    blobs.set(id, output.subarray(start, start + size));
    at = start + size + 1;
  }
  return blobs;
}
