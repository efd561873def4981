// Bundles the package into dist/. `--no-types` skips the declarations, for a quick rebuild.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { build } from "rolldown";
import { celParserAlone, fewChunks, lazyBuiltins, lazyOclif, steadySpreads } from "./tuning.mjs";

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
  "signal-exit",
  "ajv-formats",
];
const external = Object.keys(manifest.dependencies)
  .filter((name) => !bundled.includes(name))
  .map((name) => new RegExp(`^${name}(/|$)`));

const bundle = (paths, codeSplitting) =>
  build({
    input: Object.fromEntries(paths.map((path) => [basename(path, ".ts"), `src/${path}`])),
    platform: "node",
    external,
    resolve: { mainFields: ["module", "main"] },
    transform: { target: "node20.19" },
    plugins: [lazyOclif, celParserAlone, steadySpreads, codeSplitting && lazyBuiltins],
    checks: { ineffectiveDynamicImport: false },
    preserveEntrySignatures: "allow-extension",
    output: { dir: "dist", codeSplitting, comments: false, minifyInternalExports: false },
  });

rmSync("dist", { recursive: true, force: true });
await Promise.all([
  bundle(["main.ts", "index.ts", ...sources.filter((path) => /[-/]worker\.ts$/.test(path))], fewChunks),
  // The package's other exports share no file with the CLI, so that they load none of it.
  ...sources.filter((path) => path.endsWith(".entry.ts")).map((path) => bundle([path], false)),
]);

for (const step of readdirSync("scripts").filter((name) => /^build-.+\.mjs$/.test(name))) await import(`./${step}`);

if (!process.argv.includes("--no-types")) {
  const flags = ["--declaration", "--emitDeclarationOnly", "--noCheck", "--outDir", "dist/types"];
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...flags], { stdio: "inherit" });
}
