import { Code, join, js } from "../emit/code.js";
import type { ModuleWriter } from "../emit/module.js";

/**
 * Runs a module's declarations in this process, against the runtime that it imports, and gives the value of `result`.
 * Each import is read once, so the runtime shares changing state through objects and never through `export let`.
 */
export async function evaluate<Result = unknown>(module: ModuleWriter, result: Code): Promise<Result> {
  const imports = [...module.imports];
  const files = await Promise.all(imports.map(([file, names]) => runtimeFile(file, names)));
  const bindings = imports.map(
    ([, names], index) => js`const { ${new Code([...names].join(", "))} } = arguments[${index}];`,
  );
  const body = join([js`"use strict";`, bindings, module.declarations, js`return (${result});`], "\n");
  return new Function(body.text)(...files);
}

async function runtimeFile(file: string, names: Iterable<string>): Promise<object> {
  // The bundler turns this pattern into a table of every file in the folder.
  const exports: object = await import(`../runtime/${file}.ts`);
  for (const name of names) if (!(name in exports)) throw new Error(`runtime/${file} does not export ${name}`);
  return exports;
}
