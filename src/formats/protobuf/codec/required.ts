import { type Code, get, js } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import type { Field, Message } from "./model.js";

function singularMessage({ element, cardinality }: Field): Message | undefined {
  return element.is === "message" && cardinality !== "list" && cardinality !== "map" ? element.message : undefined;
}

function holdsRequired(root: Message): boolean {
  const reached = new Set([root]);
  for (const message of reached) {
    for (const field of message.fields) {
      if (field.cardinality === "required") return true;
      reached.add(singularMessage(field) ?? root);
    }
  }
  return false;
}

/**
 * `value`, checked for its required fields. A singular message may arrive in pieces, so it is checked with the
 * payload, list item or map value that holds it.
 */
export function checkRequired(module: ModuleWriter, message: Message, value: Code): Code {
  if (!holdsRequired(message)) return value;
  const check = module.function(
    message,
    `complete${message.name}`,
    (name) => js`function ${name}(value) {
${message.fields.map((field) => checkField(module, field))}
return value;
}`,
  );
  return js`${check}(${value})`;
}

function checkField(module: ModuleWriter, field: Field): Code {
  const value = get(js`value`, field.name);
  const nested = singularMessage(field);
  return js`${[
    field.cardinality === "required" &&
      js`if (${value} === undefined) ${module.runtime("proto-errors", "missingProtoField")}(${field.path});`,
    nested &&
      holdsRequired(nested) &&
      js`if (${value} !== undefined) ${withinField(module, field, js`${checkRequired(module, nested, value)};`)}`,
  ]}`;
}

/** A statement whose errors get the field's path. */
export function withinField(module: ModuleWriter, { path }: Field, statement: Code): Code {
  return js`try { ${statement} } catch (error) { throw ${module.runtime("errors", "within")}(error, ${path}); }`;
}
