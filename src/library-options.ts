// A caller without types must not turn a check off by misspelling an option or its value.
import * as v from "valibot";
import { formatNames } from "./formats/index.js";
import { InputError } from "./model/input-error.js";
import { didYouMean } from "./model/suggest.js";

const oneOf = (...choices: readonly string[]): v.GenericSchema => v.picklist(choices, `one of ${choices.join(", ")}`);
const text = v.string("text");
const flag = v.boolean("true or false");
const list = v.array(text, "a list");
const texts = v.record(v.string(), v.optional(text), "an object");

/** Of all calls together, so that one object can serve several. */
const OPTIONS: Readonly<Record<string, v.GenericSchema>> = {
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
  threads: v.number("a number"),
  onProgress: v.function("a function"),
};

const SOURCE = v.object({
  format: v.optional(oneOf(...formatNames)),
  files: texts,
  root: text,
  name: v.optional(text),
});

function requireValue(name: string, schema: v.GenericSchema, value: unknown): void {
  const [issue] = v.safeParse(schema, value).issues ?? [];
  if (!issue) return;
  const path = [name, ...(issue.path ?? []).map(({ key }) => key)].join(".");
  // Only a choice is quoted back, since other text may be an address with a password.
  const given = issue.type === "picklist" ? `, not ${issue.received}` : "";
  const fault =
    issue.input === undefined ? "is missing" : `must be ${issue.type === "object" ? "an object" : issue.message}`;
  throw new InputError(`${path} ${fault}${given}.`);
}

/** Throws `InputError` for an option that no call has, or a value of the wrong kind. */
export function requireOptions(options: object = {}, ...required: readonly string[]): void {
  requireValue("the options", v.object({}), options);
  const given = new Map(Object.entries(options).filter(([, value]) => value !== undefined));
  for (const name of [...given.keys(), ...required]) {
    const schema = Object.hasOwn(OPTIONS, name) ? OPTIONS[name] : undefined;
    if (!schema) throw new InputError(`there is no option "${name}".${didYouMean(name, Object.keys(OPTIONS))}`);
    requireValue(name, schema, given.get(name));
  }
}

export function requireSource(name: string, source: object): void {
  requireValue(name, SOURCE, source);
}
