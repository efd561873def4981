// Bundles the package into dist/. `--no-types` skips the declarations, for a quick rebuild.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";
import { fewerChunks, lazyOclif } from "./bundler-plugins.mjs";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const sources = readdirSync("src", { recursive: true }).map((path) => path.replaceAll("\\", "/"));

// Start-up time is mostly spent finding and reading modules, so what every run needs is bundled.
const bundled = [
  "@oclif/core",
  "@bufbuild/protobuf",
  "@marcbachmann/cel-js",
  "valibot",
  "fastest-levenshtein",
  "jsonc-parser",
];
const external = [
  ...Object.keys(manifest.dependencies).filter((name) => !bundled.includes(name)),
  "typescript",
  "ts-node",
  "tsx",
];

const common = {
  outdir: "dist",
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external,
  mainFields: ["module", "main"],
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  logLevel: "warning",
};

const entries = (paths) => paths.map((path) => ({ in: `src/${path}`, out: basename(path, ".ts") }));
const workers = sources.filter((path) => /[-/]worker\.ts$/.test(path));

rmSync("dist", { recursive: true, force: true });
await Promise.all([
  build({
    ...common,
    entryPoints: entries(["main.ts", "index.ts", ...workers]),
    splitting: true,
    plugins: [lazyOclif, fewerChunks],
  }),
  // The package's other exports share no file with the CLI, so that they load none of it.
  build({ ...common, entryPoints: entries(sources.filter((path) => path.endsWith(".entry.ts"))) }),
]);

for (const step of readdirSync("scripts").filter((name) => /^build-.+\.mjs$/.test(name))) await import(`./${step}`);

if (!process.argv.includes("--no-types")) {
  const flags = ["--declaration", "--emitDeclarationOnly", "--noCheck", "--outDir", "dist/types"];
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...flags], { stdio: "inherit" });
}
