import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { evaluate } from "../../src/codegen/evaluate.js";
import { js } from "../../src/emit/code.js";
import { ModuleWriter } from "../../src/emit/module.js";
import { DecodeError } from "../../src/runtime/errors.js";

test("runs declarations against the runtime's own classes", () => {
  const module = new ModuleWriter();
  const error = module.runtime("errors", "DecodeError");
  const fail = module.function(
    "x",
    "fail",
    (name) => js`function ${name}() { throw new ${error}("type", "a", "no"); }`,
  );
  expect(evaluate(module, fail)).toThrow(DecodeError);
});

test("names a helper that the runtime lacks", () => {
  const module = new ModuleWriter();
  expect(() => evaluate(module, module.runtime("errors", "absent"))).toThrow("does not export absent");
});

test("has every runtime file that an emitter names", () => {
  const sources = readdirSync("src", { recursive: true }).filter((path) => path.endsWith(".ts"));
  const named = sources.flatMap((path) => [...readFileSync(`src/${path}`, "utf8").matchAll(/\.runtime\("([\w-]+)"/g)]);
  const list = readFileSync("src/codegen/runtime.ts", "utf8");
  expect(named.length).toBeGreaterThan(0);
  expect(named.map(([, file]) => file).filter((file) => !list.includes(`/${file}.js"`))).toEqual([]);
});
