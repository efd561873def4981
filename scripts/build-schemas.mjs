// Writes dist/schemas/*.json, which editors complete our files from, out of the declarations that validate them.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { toJsonSchema } from "@valibot/to-json-schema";
import { build } from "esbuild";

const outfile = resolve("dist/declarations.tmp.mjs");
const contents = `export * from "./src/history/file-schemas.ts"; export * from "./src/model/annotations.ts";`;
await build({
  stdin: { contents, resolveDir: "." },
  bundle: true,
  format: "esm",
  platform: "node",
  packages: "external",
  outfile,
});
const { settingsFile, consumerFile, waiverFile, eventKeys, fieldKeys } = await import(pathToFileURL(outfile));
rmSync(outfile);

const $schema = "http://json-schema.org/draft-07/schema#";
const annotation = (keys) => ({
  type: "object",
  additionalProperties: false,
  properties: Object.fromEntries(
    Object.entries(keys).map(([name, { schema }]) => [name, { ...toJsonSchema(schema), $schema: undefined }]),
  ),
});
const schemas = {
  settings: toJsonSchema(settingsFile),
  consumer: toJsonSchema(consumerFile),
  waiver: toJsonSchema(waiverFile),
  // For whole JSON Schema and Avro files: the event's annotation at the top, and a field's anywhere below.
  "x-outbox": {
    $schema,
    properties: { "x-outbox": annotation({ ...eventKeys, sensitive: fieldKeys.sensitive }) },
    additionalProperties: { $ref: "#/definitions/below" },
    definitions: {
      below: {
        properties: { "x-outbox": annotation(fieldKeys) },
        additionalProperties: { $ref: "#/definitions/below" },
        items: { $ref: "#/definitions/below" },
      },
    },
  },
};
mkdirSync("dist/schemas", { recursive: true });
for (const [name, schema] of Object.entries(schemas))
  writeFileSync(`dist/schemas/${name}.json`, `${JSON.stringify(schema, null, 2)}\n`);
