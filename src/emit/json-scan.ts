import { type Code, js } from "./code.js";
import type { JsonPlan } from "./json-plan.js";
import type { ModuleWriter } from "./module.js";

/** Names `(text) => value`. `fromParsed` names the decoder of parsed JSON, which takes what the plan does not cover. */
export function textDecoder(module: ModuleWriter, hint: string, plan: JsonPlan, fromParsed: Code): Code {
  const parse = module.runtime("json-read", "parseJsonPayload");
  return module.function(
    plan,
    `${hint}FromText`,
    (name) => js`function ${name}(text) {
return ${fromParsed}(${parse}(text));
}`,
  );
}
