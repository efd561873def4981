import { fieldAnnotations } from "../model/annotations.js";
import type { EventHistory } from "../model/contract.js";
import { isJsonObject } from "../model/json.js";
import type { Payload } from "../model/row.js";
import { fieldAt, fieldsAlong, heldShapes } from "../model/shape.js";
import { fieldsOf } from "../rows/event-fields.js";
import { plainName } from "../runtime/envelope-values.js";
import { isPlainName } from "../runtime/json-read.js";
import type { Fault } from "./fault.js";
import { replayRules } from "./rules.js";

/** A flat row with none of its event's fields would read as all defaults, while its payload lies unread in some column. */
export function flatRowCheck({ event, versions }: EventHistory): (payload: Payload) => Fault | undefined {
  const fields = new Set(fieldsOf(versions.map(({ contract }) => contract)).fields.map(plainName));
  const fault: Fault = {
    rule: replayRules.noPayload,
    severity: "error",
    change: "unrecognised",
    message: `The row has no payload column of a known name, and no column that is a field of ${event}.`,
    fix: "Name the column with --column payload=NAME. In a fixture or a sample, call it `payload`.",
  };
  return (payload) => {
    const columns = payload.kind === "value" && isJsonObject(payload.value) ? Object.keys(payload.value) : [];
    const isForeign = fields.size > 0 && columns.length > 0 && !columns.some((name) => fields.has(plainName(name)));
    return isForeign ? fault : undefined;
  };
}

function isJsonName({ versions }: EventHistory, path: string): boolean {
  const dot = path.lastIndexOf(".");
  return versions.some(({ contract: { shape } }) => {
    const holder = dot < 0 ? shape : fieldAt(shape, path.slice(0, dot))?.shape;
    return (holder ? heldShapes(holder) : []).some(
      (held) => held.kind === "record" && held.fields.some(({ jsonName }) => jsonName === path.slice(dot + 1)),
    );
  });
}

/** The part of a path that no version declares, and the path as a report may show it. */
export function undeclaredPart({ versions }: EventHistory, path: string): { name: string; shownPath: string } {
  const along = versions.map(({ contract }) => fieldsAlong(contract.shape, path));
  const steps = path.split(".");
  const declared = Math.max(...along.map(({ length }) => length)) + Number(/^(\[\]|\{\})/.test(path));
  const name = steps.slice(declared).join(".");
  // A name that came from data is a value like any other.
  const shown = isPlainName(name) && !along.flat().some((field) => fieldAnnotations(field).sensitive);
  return { name, shownPath: name === "" || shown ? path : `${steps.slice(0, declared).join(".")}{}` };
}

/** The fault of a property that a decoder skipped, unless another version declares it. */
export function undeclaredFault(history: EventHistory, path: string): Fault | undefined {
  const { event } = history;
  const { name, shownPath } = undeclaredPart(history, path);
  if (name === "" || isJsonName(history, path)) return undefined;
  return {
    rule: replayRules.undeclaredProperty,
    event,
    path: shownPath,
    change: "undeclared",
    message: `No version of ${event} declares ${shownPath === path ? `"${name}"` : "a property that these rows hold"}.`,
  };
}
