// esbuild turns each top-level `const` into `var`. V8 folds only a `const` into compiled code, and the scanners that
// replay runs for every byte depend on that, so their declarations are put back.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";

const HOT = /^\/\/ (src\/(?:runtime|rows|replay)\/\S+\.ts)\n/;

function withConstants(section) {
  const file = HOT.exec(section)?.[1];
  if (!file) return section;
  const source = readFileSync(file, "utf8");
  const constants = new Set([...source.matchAll(/^(?:export )?const (\w+)/gm)].map(([, name]) => name));
  // A name that two files share gets a number.
  const wasConstant = (name) => constants.has(name) || constants.has(name.replace(/\d+$/, ""));
  return section.replace(/^var (\w+) =/gm, (line, name) => (wasConstant(name) ? `const ${name} =` : line));
}

for (const file of readdirSync("dist").filter((name) => name.endsWith(".js"))) {
  const sections = readFileSync(`dist/${file}`, "utf8").split(/^(?=\/\/ \S+\n)/m);
  writeFileSync(`dist/${file}`, sections.map(withConstants).join(""));
}
