import { type Code, literal } from "../emit/code.js";
import { type EnumShape, type Field, innerShapes, type Shape } from "../model/shape.js";
import type { OpenEnum } from "../runtime/upcast.js";
import { fieldMeanings } from "./field-meanings.js";

/** Shared types can be reached in exponentially many ways. Past this, an unknown value is refused as it would be anywhere. */
const MAX_PLACES = 10_000;

type Steps = OpenEnum["steps"];

interface Place {
  readonly shape: Shape;
  readonly steps: Steps;
  readonly above: readonly Shape[];
  readonly field?: Field;
}

/** The enums that decode to `{ unknown }`, by the way to each. */
function openEnumsIn(root: Shape): Map<string, readonly [Steps, EnumShape]> {
  const found = new Map<string, readonly [Steps, EnumShape]>();
  const places: Place[] = [{ shape: root, steps: [], above: [] }];
  for (const { shape, steps, above, field } of places) {
    if (places.length > MAX_PLACES) break;
    if (above.includes(shape)) continue;
    const add = (inner: Shape, more: Steps, holder = field): unknown =>
      places.push({ shape: inner, steps: [...steps, ...more], above: [...above, shape], field: holder });
    if (shape.kind === "enum") {
      const open = field && fieldMeanings(field).get(shape)?.open && shape.fallback === undefined;
      if (shape.keepsUnknown || open) found.set(JSON.stringify(steps), [steps, shape]);
    } else if (shape.kind === "record") for (const own of shape.fields) add(own.shape, [own.name], own);
    else
      for (const [index, [inner]] of innerShapes(shape).entries())
        add(inner, shape.kind === "union" ? (shape.tags?.slice(index, index + 1) ?? []) : [null]);
  }
  return found;
}

/** The `OpenEnum`s that a version which broke shares with the one that reads it; undefined if there are none. */
export function sharedOpenEnums(written: Shape, read: Shape): Code | undefined {
  const readers = openEnumsIn(read);
  const shared = [...openEnumsIn(written)].flatMap(([way, [steps, { values }]]): OpenEnum[] => {
    const known = readers.get(way)?.[1].values.map(({ value }) => value);
    const standIn = values.find(({ value }) => value !== null && known?.includes(value))?.value;
    return known && standIn !== undefined ? [{ steps, standIn, known }] : [];
  });
  return shared.length > 0 ? literal(shared) : undefined;
}
