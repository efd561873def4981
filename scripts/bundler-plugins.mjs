// Both plugins only shorten start-up; the bundle behaves the same without them.
import { readFileSync } from "node:fs";
import { relative, resolve } from "node:path";

/** oclif's parser pulls in its help, spinners and error printing, which most runs never use. They load on first use. */
export const lazyOclif = {
  name: "lazy-oclif",
  setup(bundler) {
    const unused = /= (require\("(?:\.\.?\/)+(?:ux|ux\/theme|help|handle|warn|error|logger)"\));/g;
    bundler.onLoad(
      { filter: /@oclif.core.lib.(flags|parser.\w+|errors.index|errors.errors.cli)\.js$/ },
      ({ path }) => ({
        contents: readFileSync(path, "utf8").replace(unused, "= new Proxy({}, { get: (_, name) => $1[name] });"),
      }),
    );
  },
};

/** Code that is nearly always needed together, and the lazily imported files that bring it along. */
const GROUPS = [
  { members: ["check/check"], neededBy: /^src\// },
  {
    members: ["replay/fixtures", "replay/judge", "rows/files/source", "rows/files/json-lines"],
    neededBy: /^src\/(replay|rows|runtime|codegen|formats\/[\w-]+\/codec)\//,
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
