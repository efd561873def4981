import { type Consumer, consumedEvent, missedCorrection } from "../model/consumer.js";
import { currentVersion, type EventHistory } from "../model/contract.js";
import { InputError } from "../model/input-error.js";
import { fieldsAlong, heldShapes, type Shape } from "../model/shape.js";
import { didYouMean } from "../model/suggest.js";

export interface ConsumerView {
  /** It ends at the version that the consumer declares. */
  readonly history: EventHistory;
  /** That version's shape, with only the declared fields. */
  readonly shape: Shape;
}

/** What a consumer's file says that it reads. Code built on this cannot read more than the file declares. */
export function consumerView(consumer: Consumer, history: EventHistory): ConsumerView {
  const { event } = history;
  const { version, fields } = consumedEvent(consumer, event) ?? { version: 0 };
  const used = history.versions.findLast((known) => known.version === version);
  if (!used) {
    const known = history.versions.map((each) => `v${each.version}`).join(", ");
    throw new InputError(`${event} has no v${version}; it has ${known}.`, { file: consumer.file });
  }
  if (used.rollback)
    throw new InputError(`v${version} of ${event} was withdrawn.`, {
      file: consumer.file,
      fix: `Declare v${currentVersion(history).version}, which is written now.`,
    });
  const missed = missedCorrection({ version, fields }, history.versions);
  if (missed)
    throw new InputError(`v${version} of ${event} has the wrong meaning for ${missed.path}, which ${missed.since}.`, {
      file: consumer.file,
      fix: `Declare v${missed.version} or a later version that stands, and look over the code that reads the field.`,
    });
  const isToday = used === history.versions.at(-1);
  const earlier = history.versions.filter((known) => known.version < version);
  const today = { ...used, withdrawn: false };
  const view = isToday ? history : { ...history, versions: [...earlier, today], released: true };
  const { shape } = used.contract;
  const steps = fields?.map((path) => checkedSteps(shape, path, `v${version} of ${event}`, consumer.file));
  return { history: view, shape: steps ? narrow(shape, steps, new Map()) : shape };
}

function checkedSteps(shape: Shape, path: string, owner: string, file: string): string[] {
  const steps = path
    .replace(/\[\]|\{\}/g, "")
    .split(".")
    .filter(Boolean);
  const found = fieldsAlong(shape, path);
  const missing = steps[found.length];
  if (missing === undefined) return steps;
  const held = heldShapes(found.at(-1)?.shape ?? shape);
  // Inside a free-form value there is nothing to check, or to narrow.
  if (found.length > 0 && held.some(({ kind }) => kind === "unknown")) return steps.slice(0, found.length);
  const known = held.flatMap((each) => (each.kind === "record" ? each.fields.map(({ name }) => name) : []));
  throw new InputError(`${owner} has no field "${path}".${didYouMean(missing, known)}`, { file });
}

/** `copies` holds the lists, maps and unions that were narrowed for these same paths, since they may be cyclic. */
function narrow(shape: Shape, paths: readonly (readonly string[])[], copies: Map<Shape, Shape>): Shape {
  if (paths.some((steps) => steps.length === 0)) return shape;
  if (shape.kind === "record") {
    const fields = shape.fields.flatMap((field) => {
      const below = paths.filter(([first]) => first === field.name).map((steps) => steps.slice(1));
      return below.length === 0 ? [] : { ...field, shape: narrow(field.shape, below, new Map()) };
    });
    return { ...shape, fields, rest: undefined };
  }
  const known = copies.get(shape);
  if (known) return known;
  const copy = { ...shape };
  copies.set(shape, copy);
  const inner = (held: Shape): Shape => narrow(held, paths, copies);
  if (copy.kind === "list") return Object.assign(copy, { item: inner(copy.item), prefix: copy.prefix?.map(inner) });
  if (copy.kind === "map") return Object.assign(copy, { value: inner(copy.value) });
  return copy.kind === "union" ? Object.assign(copy, { branches: copy.branches.map(inner) }) : copy;
}
