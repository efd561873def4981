import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";

export const repository = resolve(import.meta.dirname, "../..");
export const bin = join(repository, "bin/run.js");

/** The environment of a developer's terminal, whether or not the tests run in CI. */
export const localEnv = {
  ...process.env,
  CI: undefined,
  OUTBOX_REGISTRY_URL: undefined,
  GITHUB_ACTIONS: undefined,
  GITHUB_STEP_SUMMARY: undefined,
};

/** Runs the built CLI. */
export function runCli(args, { cwd = repository, env = {}, input = "" } = {}) {
  return new Promise((done) => {
    const options = { cwd, env: { ...localEnv, ...env }, maxBuffer: 2 ** 28 };
    const child = execFile(process.execPath, [bin, ...args], options, (error, stdout, stderr) =>
      done({ exit: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
    child.stdin.on("error", () => {}).end(input);
  });
}

/** A folder that is removed after the test. A file's content is text, bytes, or a value to store as JSON. */
export function project(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "outbox-schema-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  const folder = {
    root,
    write(more) {
      for (const [path, content] of Object.entries(more)) {
        mkdirSync(dirname(join(root, path)), { recursive: true });
        const raw = typeof content === "string" || content instanceof Uint8Array;
        writeFileSync(join(root, path), raw ? content : JSON.stringify(content, null, 2));
      }
      return folder;
    },
    read: (path) => readFileSync(join(root, path), "utf8"),
    remove: (path) => rmSync(join(root, path), { recursive: true }),
    git: (...args) => execFileSync("git", [...identity, ...args], { cwd: root, encoding: "utf8", stdio: "pipe" }),
    commit() {
      for (const args of [
        ["init", "-b", "main"],
        ["add", "-A"],
        ["commit", "--allow-empty", "-m", "Change"],
      ])
        folder.git(...args);
    },
    run: (...args) => runCli(args, { cwd: root }),
    /** Runs a command with `--format json`; `errors` lists each error finding as "rule path". */
    async report(...args) {
      const { exit, stdout, stderr } = await folder.run(...args, "--format", "json");
      if (exit !== 0 && exit !== 1) throw new Error(`${args.join(" ")} exited ${exit}: ${stderr}`);
      const report = JSON.parse(stdout);
      const errors = report.findings
        .filter((f) => f.severity === "error")
        .map((f) => `${f.rule} ${f.path ?? ""}`.trim());
      return { exit, ...report, errors };
    },
  };
  return folder.write(files);
}

export const jsonLines = (rows) => `${rows.map((row) => JSON.stringify(row)).join("\n")}\n`;

/** Links this package into a project, so that it can import it and run it with `npx`. */
export function install(folder) {
  mkdirSync(join(folder.root, "node_modules/.bin"), { recursive: true });
  symlinkSync(repository, join(folder.root, "node_modules/outbox-schema"));
  symlinkSync(bin, join(folder.root, "node_modules/.bin/outbox-schema"));
  return folder;
}
