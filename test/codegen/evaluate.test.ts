import { expect, test } from "vitest";
import { evaluate } from "../../src/codegen/evaluate.js";
import { js } from "../../src/emit/code.js";
import { ModuleWriter } from "../../src/emit/module.js";
import { DecodeError } from "../../src/runtime/errors.js";

test("runs declarations against the runtime's own classes", async () => {
  const module = new ModuleWriter();
  const error = module.runtime("errors", "DecodeError");
  const fail = module.function(
    "x",
    "fail",
    (name) => js`function ${name}() { throw new ${error}("type", "a", "no"); }`,
  );
  expect(await evaluate(module, fail)).toThrow(DecodeError);
});

test("names a helper that the runtime lacks", async () => {
  const module = new ModuleWriter();
  await expect(evaluate(module, module.runtime("errors", "absent"))).rejects.toThrow("does not export absent");
});
