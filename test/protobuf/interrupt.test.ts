import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { bin, localEnv, project } from "../support/cli.js";

test.skipIf(process.platform === "win32")("a run that is ended while it compiles leaves nothing behind", async () => {
  const messages = Array.from({ length: 20_000 }, (_, index) => `message M${index} { int32 a = 1; }`);
  const { root } = project({ "schemas/a.proto": `syntax = "proto3";\n${messages.join("\n")}\n` });
  const TMPDIR = join(root, "tmp");
  mkdirSync(TMPDIR);
  const folders = () => readdirSync(TMPDIR).filter((name) => name.startsWith("outbox-schema-"));
  const child = spawn(process.execPath, [bin, "release"], { cwd: root, env: { ...localEnv, TMPDIR }, stdio: "ignore" });
  await vi.waitFor(() => expect(readdirSync(join(TMPDIR, folders()[0]))).toContain("buf.yaml"), { timeout: 20_000 });
  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([null, "SIGTERM"]);
  expect([folders(), readdirSync(root).sort()]).toEqual([[], ["schemas", "tmp"]]);
});
