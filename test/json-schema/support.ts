import Ajv from "ajv";
import Ajv2020 from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { format } from "../../src/formats/json-schema/index.js";
import { memoryFiles } from "../../src/formats/memory-files.js";
import { formatJson } from "../../src/model/json.js";

export const LATEST = "https://json-schema.org/draft/2020-12/schema";

export async function definitionsOf(files, roots = [Object.keys(files)[0]]) {
  const texts = Object.entries(files).map(([path, value]) => [
    path,
    typeof value === "string" ? value : formatJson(value),
  ]);
  return format.load(memoryFiles(Object.fromEntries(texts)), roots);
}

/** The contract of the first file. */
export const loadFiles = async (files) => (await definitionsOf(files))[0].contract();

export const load = (schema) => loadFiles({ "event.json": schema });

export async function read(writer, reader, options = {}) {
  const defaults = { objects: "declared", encoding: "both", labels: { writer: "v1", reader: "v2" }, newer: "reader" };
  return format.read(await load(writer), await load(reader), { ...defaults, ...options });
}

export const summary = (breaks) =>
  breaks.map(({ rule, path }) => `${rule.id.replace("structure/", "")} ${path}`.trim());

const settings = { strict: false, validateSchema: false, logger: false, code: { optimize: false } };
const instances = [addFormats(new Ajv(settings)), addFormats(new Ajv2020(settings))];
// Its tracking of evaluated properties throws on some valid schemas.
instances[1].opts.unevaluated = false;
const tracking = new Ajv2020(settings);

/** ajv on the schema as it was written, with nothing of ours in between. */
export const oracle = (schema) =>
  (JSON.stringify(schema).includes("unevaluated") ? tracking : instances[schema.$schema === LATEST ? 1 : 0]).compile(
    schema,
  );

export const object = (properties, more = {}) => ({ type: "object", properties, ...more });
