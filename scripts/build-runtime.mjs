// Writes dist/runtime.json: each file of src/runtime as `generate` copies it out, and an id for this build.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { transformSync } from "esbuild";

const sources = readdirSync("src/runtime").toSorted();
const declarations = "dist/runtime-types";
const flags = [
  "--ignoreConfig",
  "--declaration",
  "--emitDeclarationOnly",
  "--noCheck",
  "--target",
  "es2023",
  "--module",
  "nodenext",
];
execFileSync(
  process.execPath,
  [
    "node_modules/typescript/bin/tsc",
    ...flags,
    "--outDir",
    declarations,
    ...sources.map((name) => `src/runtime/${name}`),
  ],
  { stdio: "inherit" },
);

const IMPORT = /^import \{([^}]*)\} from ("[^"]+");$/gm;
const EXPORTS = /^export \{([^}]*)\};$/m;

/** esbuild's own CommonJS puts a getter before every call from one file to another. */
function commonJs(esm, name) {
  const source = esm
    .replace(IMPORT, (_, names, from) => `const {${names.replaceAll(" as ", ": ")}} = require(${from});`)
    .replace(EXPORTS, (_, names) => `module.exports = {${names.replace(/(\S+) as (\w+)/g, "$2: $1")}};`);
  if (/^(import|export) /m.test(source)) throw new Error(`src/runtime/${name} may use only named imports and exports`);
  return `"use strict";\n${source}`;
}

const siblings = (source) => [
  ...new Set([...source.matchAll(/(?:from |import\()"\.\/(.+?)\.js"/g)].map(([, name]) => name)),
];

const files = {};
for (const source of sources) {
  const name = source.replace(/\.ts$/, "");
  const { code } = transformSync(readFileSync(`src/runtime/${source}`, "utf8"), {
    loader: "ts",
    format: "esm",
    target: "es2022",
  });
  const types = readFileSync(`${declarations}/${name}.d.ts`, "utf8");
  files[name] = {
    esm: code,
    commonjs: commonJs(code, source),
    types,
    imports: siblings(code),
    typeImports: siblings(types),
  };
}
rmSync(declarations, { recursive: true });

const build = createHash("sha256").update(JSON.stringify(files));
for (const name of readdirSync("dist").toSorted()) if (name.endsWith(".js")) build.update(readFileSync(`dist/${name}`));
writeFileSync("dist/runtime.json", JSON.stringify({ build: build.digest("hex").slice(0, 32), files }));
