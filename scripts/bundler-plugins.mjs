// Both plugins only shorten start-up; the bundle behaves the same without them.
import { readFileSync } from "node:fs";
import { relative, resolve } from "node:path";

/** Where the modules that oclif's parser imports, but most runs never use, are among its exports. */
const SELDOM_USED = {
  ux: "ux",
  theme: "ux",
  help: "help",
  handle: "handle",
  warn: "errors",
  error: "errors",
  logger: "logger",
};

/** Only oclif's parser is bundled. Its help, spinners and error printing load from the package on first use. */
export const lazyOclif = {
  name: "lazy-oclif",
  setup(bundler) {
    const imports = /= require\("(?:\.\.?\/)+(?:ux\/)?(\w+)"\);/g;
    const onFirstUse = (statement, name) =>
      SELDOM_USED[name]
        ? `= new Proxy({}, { get: (_, name) => require("@oclif/core/${SELDOM_USED[name]}")[name] });`
        : statement;
    bundler.onLoad(
      { filter: /@oclif.core.lib.(flags|parser.\w+|errors.index|errors.errors.cli)\.js$/ },
      ({ path }) => ({ contents: readFileSync(path, "utf8").replace(imports, onFirstUse) }),
    );
    bundler.onResolve({ filter: /^@oclif\/core\/(config|errors|handle|help|logger|ux)$/ }, () => ({ external: true }));
  },
};

/** Code that is nearly always needed together, and the lazily imported files that bring it along. */
const GROUPS = [
  { members: ["check/check"], neededBy: /^src\/(?!codegen|formats|emit|commands\/generate)/ },
  {
    members: ["replay/fixtures", "replay/judge", "rows/files/source", "rows/files/json-lines"],
    neededBy: /^src\/(replay|rows)\//,
  },
];

/**
 * esbuild makes a chunk for each set of lazy imports that share a file, and Node spends half a millisecond on each
 * chunk. Giving the lazy imports the same companions turns a hundred chunks into a few.
 */
export const fewerChunks = {
  name: "fewer-chunks",
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\.js$/ }, ({ path, kind, resolveDir }) => {
      const file = relative(".", resolve(resolveDir, path)).replaceAll("\\", "/").replace(/\.js$/, ".ts");
      return kind === "dynamic-import" && file.startsWith("src/") ? { path: file, namespace: "lazy" } : undefined;
    });
    bundler.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => {
      const companions = GROUPS.filter(({ neededBy }) => neededBy.test(path)).flatMap(({ members }) => members);
      const exported = path.startsWith("src/commands/") ? "{ default }" : "*";
      const lines = [
        ...companions.map((member) => `import "./src/${member}.ts";`),
        `export ${exported} from "./${path}";`,
      ];
      return { contents: lines.join("\n"), resolveDir: "." };
    });
  },
};
