// const registry = await startRegistry();            `serve` on a free loopback port and a new SQLite file,
//                                                    stopped after the test
// await startRegistry({ flags: ["--allow-override"], db: postgresUrl });
// const admin = await registry.token("admin");       from then on, every caller needs a token
// const { status, body } = await registry.call("GET", "/subjects", undefined, { token: admin });
//
// `launchRegistry` is the same for `beforeAll`; call its `stop()`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { bin, localEnv, runCli } from "./cli.js";

export async function launchRegistry({ db, flags = [], env = {} } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "outbox-registry-"));
  db ??= join(folder, "registry.db");
  const child = spawn(process.execPath, [bin, "serve", "--port", "0", "--db", db, ...flags], {
    cwd: folder,
    env: { ...localEnv, ...env },
  });
  const exited = once(child, "close");
  let output = "";
  const port = await new Promise((ready, fail) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (text) => {
        output += text;
        const found = /listening at http:\/\/\S+:(\d+)/.exec(output.slice(0, 2000));
        if (found) ready(Number(found[1]));
      });
    exited.then(() => fail(new Error(`the registry did not start: ${output}`)));
  });
  const url = `http://127.0.0.1:${port}`;
  let tokens = 0;
  const registry = {
    url,
    port,
    db,
    pid: child.pid,
    /** All that it has logged. */
    log: () => output,
    async token(role, name = `${role}-${++tokens}`) {
      const { exit, stdout, stderr } = await runCli(["token", "create", name, "--role", role, "--db", db]);
      if (exit !== 0) throw new Error(stderr);
      return stdout.trim();
    },
    /** `body` is the parsed answer, or its text if it is not JSON. */
    async call(method, path, body, { token, headers } = {}) {
      const response = await fetch(url + path, {
        method,
        headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }), ...headers },
        body: body === undefined || typeof body === "string" ? body : JSON.stringify(body),
      });
      const text = await response.text();
      const answer = { status: response.status, headers: response.headers };
      try {
        return { ...answer, body: JSON.parse(text) };
      } catch {
        return { ...answer, body: text };
      }
    },
    /** Ends the process and keeps its database. Gives the exit code. */
    async kill(signal = "SIGKILL") {
      child.kill(signal);
      return (await exited)[0];
    },
    async stop() {
      await registry.kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  return registry;
}

export async function startRegistry(options) {
  const registry = await launchRegistry(options);
  onTestFinished(registry.stop);
  return registry;
}
