import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { project, repository } from "../support/cli.js";

test("a service that appends can be bundled, and run with no node_modules", () => {
  const outfile = join(project().root, "app.cjs");
  const contents = 'import { append } from "./dist/delivery.entry.js"; console.log(typeof append);';
  buildSync({ stdin: { contents, resolveDir: repository }, bundle: true, platform: "node", outfile });
  expect(execFileSync(process.execPath, [outfile], { encoding: "utf8" })).toBe("function\n");
});
