// esbuild turns each top-level `const` into `var`. V8 folds only a `const` into compiled code, and the scanners that
// replay runs for every byte depend on that, so their declarations are put back.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";

const HOT = /^\/\/ (src\/(?:runtime|rows|replay)\/\S+\.ts)\n/;

function withConstants(section) {
  const file = HOT.exec(section)?.[1];
  if (!file) return section;
  // A file with variables of its own is left alone.
  if (/^(?:export )?(?:let|var) /m.test(readFileSync(file, "utf8"))) return section;
  return section.replace(/^var (?=(?:\w+|\[[\w, ]+\]|\{[\w,: ]+\}) =)/gm, "const ");
}

for (const file of readdirSync("dist").filter((name) => name.endsWith(".js"))) {
  const sections = readFileSync(`dist/${file}`, "utf8").split(/^(?=\/\/ \S+\n)/m);
  writeFileSync(`dist/${file}`, sections.map(withConstants).join(""));
}
