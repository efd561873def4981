import { fieldAnnotations } from "../model/annotations.js";
import type { EventHistory } from "../model/contract.js";
import { childPath, fieldsAlong } from "../model/shape.js";
import type { Fault } from "./fault.js";
import { isPlainName } from "./privacy.js";
import { replayRules } from "./rules.js";

/** The fault of a property that a decoder skipped, unless another version declares it. */
export function undeclaredFault({ event, versions }: EventHistory, path: string): Fault | undefined {
  const along = versions.map(({ contract }) => fieldsAlong(contract.shape, path));
  const steps = path.split(".");
  const declared = Math.max(...along.map(({ length }) => length)) + Number(/^(\[\]|\{\})/.test(path));
  const name = steps.slice(declared).join(".");
  if (name === "") return undefined;
  // A name that came from data is a value like any other.
  const shown = isPlainName(name) && !along.flat().some((field) => fieldAnnotations(field).sensitive);
  const parent = steps.slice(0, declared).join(".");
  return {
    rule: replayRules.undeclaredProperty,
    event,
    path: shown ? childPath(parent, name) : `${parent}{}`,
    change: "undeclared",
    message: `No version of ${event} declares ${shown ? `"${name}"` : "a property that these rows hold"}.`,
  };
}
