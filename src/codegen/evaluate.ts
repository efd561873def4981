import { Code, join, js } from "../emit/code.js";
import type { ModuleWriter } from "../emit/module.js";
import * as runtime from "./runtime.js";

/**
 * Runs a module's declarations in this process, against the runtime that it imports, and gives the value of `result`.
 * Each import is read once, so the runtime shares changing state through objects and never through `export let`.
 * The code knows `given` by that name.
 */
export function evaluate<Result = unknown>(module: ModuleWriter, result: Code, given?: unknown): Result {
  const helpers = [...module.helpers.keys()];
  const absent = helpers.find((name) => !(name in runtime));
  if (absent) throw new Error(`codegen/runtime.ts does not export ${absent}`);
  const bindings = js`const { ${new Code(helpers.join(", "))} } = arguments[0], given = arguments[1];`;
  const body = join([js`"use strict";`, bindings, module.declarations, js`return (${result});`], "\n");
  return new Function(body.text)(runtime, given);
}
