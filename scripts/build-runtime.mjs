// Writes dist/runtime-<module format>.json: each file of src/runtime as `generate` copies it out, and an id for this build.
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

const IMPORT = /^import \{([^}]*)\} from "\.\/([\w-]+)\.js";$/gm;
const EXPORTS = /^export \{([^}]+)\};$/m;

const pairs = (names) => names.split(",").map((binding) => binding.trim().split(" as "));
const destructured = (names) =>
  `const { ${pairs(names)
    .map((pair) => pair.join(": "))
    .join(", ")} }`;

// V8 treats a module's constants as constants, but not the bindings that it imports or exports, nor the getters that
// esbuild's own CommonJS has. Copying them makes a codec about a tenth faster.
const formats = {
  esm: {
    head: "",
    imports: (names, file) =>
      `import * as $${file.replaceAll("-", "_")} from "./${file}.js";\n${destructured(names)} = $${file.replaceAll("-", "_")};`,
    exports: (list) =>
      list.map(([local, outer = local]) => `const ${outer}$ = ${local};\nexport { ${outer}$ as ${outer} };`).join("\n"),
  },
  commonjs: {
    head: '"use strict";\n',
    imports: (names, file) => `${destructured(names)} = require("./${file}.js");`,
    exports: (list) => list.map(([local, outer = local]) => `exports.${outer} = ${local};`).join("\n"),
  },
};

/** Nor does it treat a module's functions as constants. They go first, since a declaration would have been hoisted. */
function withConstantFunctions(code) {
  let functions = "";
  const rest = code.replace(/^function (\w+)(\(.*?^\})\n/gms, (_, name, definition) => {
    functions += `const ${name} = function ${definition};\n`;
    return "";
  });
  return rest.replace(/^(?:import .*\n|const \{.*\} = \$\w+;\n)*/, (imports) => imports + functions);
}

function print(code, name, { head, imports, exports }) {
  if (/^(import|export) /m.test(code.replace(IMPORT, "").replace(EXPORTS, "")))
    throw new Error(`src/runtime/${name} may use only named exports, and named imports from its folder`);
  return (
    head +
    code.replace(IMPORT, (_, names, file) => imports(names, file)).replace(EXPORTS, (_, names) => exports(pairs(names)))
  );
}

const siblings = (source) => [
  ...new Set([...source.matchAll(/(?:from |import\()"\.\/(.+?)\.js"/g)].map(([, name]) => name)),
];

// The runtime imports nothing, so it is told the names of the formats here.
const formatNames = readdirSync("src/formats").filter((name) => !name.includes("."));
const withFormats = (types) => types.replace("FormatName = string", `FormatName = "${formatNames.join('" | "')}"`);

const files = {};
for (const source of sources) {
  const name = source.replace(/\.ts$/, "");
  const { code } = transformSync(readFileSync(`src/runtime/${source}`, "utf8"), {
    loader: "ts",
    format: "esm",
    target: "es2022",
  });
  const types = withFormats(readFileSync(`${declarations}/${name}.d.ts`, "utf8"));
  files[name] = {
    esm: withConstantFunctions(print(code, source, formats.esm)),
    commonjs: print(code, source, formats.commonjs),
    types,
    imports: siblings(code),
    typeImports: siblings(types),
  };
}
rmSync(declarations, { recursive: true });

const build = createHash("sha256").update(JSON.stringify(files));
for (const name of readdirSync("dist").toSorted()) if (name.endsWith(".js")) build.update(readFileSync(`dist/${name}`));
const id = build.digest("hex").slice(0, 32);
for (const format of Object.keys(formats)) {
  const own = Object.entries(files).map(([name, { types, imports, typeImports, ...sources }]) => [
    name,
    { source: sources[format], types, imports, typeImports },
  ]);
  writeFileSync(`dist/runtime-${format}.json`, JSON.stringify({ build: id, files: Object.fromEntries(own) }));
}
