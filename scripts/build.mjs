// Bundles the package into dist/. `--no-types` skips the declarations, for a quick rebuild.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const sources = readdirSync("src", { recursive: true }).map((path) => path.replaceAll("\\", "/"));

// Start-up time is mostly spent finding and reading modules, so these are bundled.
const bundled = ["@oclif/core", "@bufbuild/protobuf", "valibot", "fastest-levenshtein"];

/** Each file that is loaded by path: the CLI, the package's exports, and worker threads. */
const entryPoints = {
  main: "src/main.ts",
  index: "src/index.ts",
  ...Object.fromEntries(
    sources
      .filter((path) => /[-/]worker\.ts$|\.entry\.ts$/.test(path))
      .map((path) => [basename(path, ".ts"), `src/${path}`]),
  ),
};

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints,
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external: [
    ...Object.keys(manifest.dependencies).filter((name) => !bundled.includes(name)),
    "typescript",
    "ts-node",
    "tsx",
  ],
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  logLevel: "warning",
});

for (const step of readdirSync("scripts").filter((name) => /^build-.+\.mjs$/.test(name))) await import(`./${step}`);

if (!process.argv.includes("--no-types")) {
  const flags = ["--declaration", "--emitDeclarationOnly", "--noCheck", "--outDir", "dist/types"];
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...flags], { stdio: "inherit" });
}
