import { boundPatterns } from "../../../emit/bounded-pattern.js";
import { type Code, js } from "../../../emit/code.js";
import { type CodecEmitter, type Decoders, DecodersOnDemand, type Encoders } from "../../../emit/codec.js";
import type { JsonPlan } from "../../../emit/json-plan.js";
import { textDecoder } from "../../../emit/json-scan.js";
import type { ModuleWriter } from "../../../emit/module.js";
import type { Contract } from "../../../model/contract.js";
import { sideTable } from "../../../model/side-table.js";
import type { JsonSchemaContract } from "../node.js";
import { concatenator } from "./concatenate.js";
import { CopyWriter } from "./copy.js";
import { Planner } from "./plan.js";
import { PrintWriter } from "./print.js";
import { RuleWriter } from "./written-rule.js";

boundPatterns();

interface Prepared {
  readonly rule: Code;
  readonly planner: Planner;
  readonly plan: JsonPlan;
}

const preparations = sideTable<ModuleWriter, Map<Contract, Prepared>>();

function prepare(module: ModuleWriter, contract: Contract): Prepared {
  const prepared = preparations.get(module) ?? new Map<Contract, Prepared>();
  preparations.set(module, prepared);
  const known = prepared.get(contract);
  if (known) return known;
  const { root, event } = contract as JsonSchemaContract;
  const rules = new RuleWriter(module, root);
  const planner = new Planner(module, rules, root);
  const made = { rule: rules.named(root, event), planner, plan: planner.plan([root], event) };
  prepared.set(contract, made);
  return made;
}

/** Each codec has a fast path, written for the schema's usual values, and behind it the runtime's general path. */
export const emitter: CodecEmitter = {
  decoders(module, _writer, reader): Decoders {
    const { rule, plan, planner } = prepare(module, reader);
    const value = (): Code =>
      module.function(reader, `${reader.event}FromValue`, (name) => {
        const copy = (): Code => new CopyWriter(module, planner).function(plan, reader.event);
        const fast = plan.kind !== "any" && js`${module.runtime("json-copy", "copyJson")}(json, ${copy()}) ?? `;
        return js`function ${name}(json) {\nreturn ${fast}${module.runtime("json-values", "decodeJsonValue")}(${rule}, json);\n}`;
      });
    return new DecodersOnDemand({ value, text: (general) => textDecoder(module, reader.event, plan, general) });
  },

  generalDecoder(module, reader): Code {
    const { root, event } = reader as JsonSchemaContract;
    const rule = new RuleWriter(module, root).named(root, event);
    return js`(json) => ${module.runtime("json-values", "decodeJsonValue")}(${rule}, json)`;
  },

  jsonPlan: (module, contract) => prepare(module, contract).plan,

  encoders(module, contract): Encoders {
    const { rule, plan, planner } = prepare(module, contract);
    const text = module.function(contract, `${contract.event}ToText`, (name) => {
      const general = js`${module.runtime("json-values", "encodeJsonValue")}(${rule}, value)`;
      const joined = concatenator(module, plan);
      const print = (): Code => new PrintWriter(module, planner).function(plan, contract.event);
      const fast = joined
        ? js`${joined}(value)`
        : plan.kind !== "any" && js`${module.runtime("json-print", "printJson")}(value, ${print()})`;
      return js`function ${name}(value) {\nreturn ${fast && js`${fast} ?? `}${general};\n}`;
    });
    return { text };
  },

  textWithUnknowns(module, contract): Code {
    const encode = js`${module.runtime("json-unknowns", "encodeJsonWithUnknowns")}(${prepare(module, contract).rule}, value)`;
    return module.function(
      contract,
      `${contract.event}WithUnknowns`,
      (name) => js`function ${name}(value) {\nreturn ${encode};\n}`,
    );
  },
};
