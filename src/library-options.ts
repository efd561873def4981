import type { SchemaSource } from "./check/diff.js";
import { formatNames } from "./formats/index.js";
import {
  amount,
  callback,
  flag,
  type Kind,
  kind,
  list,
  oneOf,
  record,
  required,
  requireKind,
  requireKinds,
  text,
} from "./model/options.js";

const texts = kind(
  "an object of texts",
  (value) =>
    record.holds(value) && Object.values(value as object).every((each) => each === undefined || text.holds(each)),
);

/** Of all calls together, so that one object can serve several. */
const OPTIONS: Readonly<Record<string, Kind>> = {
  cwd: text,
  against: text,
  samples: list,
  mode: oneOf("backward", "forward", "full"),
  objects: oneOf("declared", "open"),
  encoding: oneOf("binary", "json", "both"),
  failOn: oneOf("error", "warning"),
  frozen: flag,
  full: flag,
  intent: oneOf("breaking", "correction", "revert"),
  reason: text,
  events: list,
  manual: flag,
  renames: texts,
  out: text,
  role: oneOf("producer", "consumer"),
  consumer: text,
  module: oneOf("esm", "commonjs"),
  registry: text,
  released: flag,
  check: flag,
  sources: list,
  table: text,
  since: text,
  event: text,
  columns: texts,
  dump: text,
  snapshot: flag,
  shard: text,
  resume: flag,
  threads: amount,
  onProgress: callback,
};

/** Throws `InputError` for an option that no call has, or a value of the wrong kind. */
export function requireOptions(options: object = {}, own: Readonly<Record<string, Kind>> = {}): void {
  requireKinds(options, { ...OPTIONS, ...own });
}

export function requireSource(side: string, source: SchemaSource): void {
  requireKind(side, source, required(record));
  const { format, files, root, name } = source;
  requireKind(`${side}.format`, format, oneOf(...formatNames));
  requireKind(`${side}.files`, files, required(record));
  for (const [path, content] of Object.entries(files)) requireKind(`${side}.files.${path}`, content, text);
  requireKind(`${side}.root`, root, required(text));
  requireKind(`${side}.name`, name, text);
}
