import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { describe, test } from "vitest";

/** The first of these folders, or of the PATH's, that holds the program. */
export function folderOf(program, folders = []) {
  return [...folders, ...(process.env.PATH ?? "").split(delimiter)].find((folder) => existsSync(join(folder, program)));
}

/** A `describe` for tests that need a program. Without it they are skipped, except in CI, where they fail. */
export function describeWith(program, installed) {
  return (name, tests) => {
    if (installed) return describe(name, tests);
    if (process.env.CI !== "true") return describe.skip(`${name} (${program} is not installed)`, tests);
    return test(name, () => {
      throw new Error(`${program} is not installed, and CI may not skip its tests`);
    });
  };
}

export function freePort() {
  return new Promise((done) => {
    const server = createServer().listen(0, "127.0.0.1", () => {
      const { port } = server.address();
      server.close(() => done(port));
    });
  });
}
