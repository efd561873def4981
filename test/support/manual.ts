// Runs a page of the manual as a reader would, in order, in the folder that `project()` gives:
//
//   ```console                    each `$ command` is run by bash, with `outbox-schema` on the PATH (`npx` before it is
//                                 dropped). It must exit 0, or as a trailing `# exit N` says. Each line shown below it
//                                 must be in its output, in order; `…` stands for any text. `\` continues a command.
//   ```json title="path"          in any language: writes that file.
//   ```diff title="path"          edits that file: the ` ` and `-` lines are replaced by the ` ` and `+` lines.
//
// Other blocks are not run. `replace` maps text on the page, such as a sample URL, to what the test has started.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { bin, localEnv, repository } from "./cli.js";

export function blocksOf(page) {
  const text = readFileSync(join(repository, page), "utf8");
  return [...text.matchAll(/^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$/gms)].map(([, language, title, body]) => ({
    language,
    title,
    body,
  }));
}

/** Gives the number of commands that were run. */
export async function runPage(page, folder, { replace = {}, env = {} } = {}) {
  let commands = 0;
  for (const { language, title, body: written } of blocksOf(page)) {
    const body = Object.entries(replace).reduce((text, [from, to]) => text.replaceAll(from, to), written);
    if (title && language === "diff") edit(folder, title, body);
    else if (title) folder.write({ [title]: body });
    else if (language === "console") {
      for (const step of body.replaceAll("\\\n", "").split(/^\$ /m).slice(1)) {
        await runStep(step, folder.root, env);
        commands++;
      }
    }
  }
  return commands;
}

function edit(folder, path, body) {
  const side = (marks) =>
    body
      .trimEnd()
      .split("\n")
      .filter((line) => marks.includes(line[0] ?? " "))
      .map((line) => line.slice(1))
      .join("\n");
  const text = folder.read(path);
  expect(text, path).toContain(side(" -"));
  folder.write({ [path]: text.replace(side(" -"), () => side(" +")) });
}

async function runStep(step, cwd, env) {
  const [command, ...shown] = step.trimEnd().split("\n");
  const script = `outbox-schema() { "$NODE_BINARY" "$CLI" "$@"; }; set -o pipefail; ${command.replace(/\bnpx outbox-schema/g, "outbox-schema")}`;
  const identity = { GIT_AUTHOR_NAME: "test", GIT_COMMITTER_NAME: "test", EMAIL: "test@example.com" };
  const options = { cwd, env: { ...localEnv, ...identity, ...env, NODE_BINARY: process.execPath, CLI: bin } };
  const { exit, output } = await new Promise((done) =>
    execFile("bash", ["-c", `exec 2>&1; ${script}`], options, (error, stdout) =>
      done({ exit: error?.code ?? 0, output: stdout }),
    ),
  );
  expect(exit, `${command}\n${output}`).toBe(Number(/# exit (\d+)$/.exec(command)?.[1] ?? 0));
  let at = 0;
  for (const piece of shown.flatMap((line) => line.split("…")).map((text) => text.trim())) {
    at = output.indexOf(piece, at);
    expect(at, `${command}\nshould print: ${piece}\nbut printed:\n${output}`).not.toBe(-1);
    at += piece.length;
  }
}
