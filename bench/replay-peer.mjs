// The script that a team would write: `readline`, `JSON.parse` and ajv. It checks no invariant, unit or drift.
import { createReadStream, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import Ajv from "ajv";

const [file, schemaFile] = process.argv.slice(2);
const ajv = new Ajv({ strict: false });
const schemas = Object.entries(JSON.parse(readFileSync(schemaFile, "utf8")));
const validators = new Map(schemas.map(([type, schema]) => [type, ajv.compile(schema)]));
const counts = { rows: 0, invalid: 0 };

function judge(row) {
  const payload = row.payload ?? row.data;
  counts.rows++;
  if (!validators.get(row.eventType ?? row.type)(typeof payload === "string" ? JSON.parse(payload) : payload))
    counts.invalid++;
}
const complete = () => console.log(JSON.stringify(counts));

if (file.endsWith(".csv")) {
  const { default: Papa } = await import("papaparse");
  Papa.parse(createReadStream(file, "utf8"), { header: true, step: ({ data }) => judge(data), complete });
} else
  createInterface({ input: createReadStream(file), crlfDelay: Number.POSITIVE_INFINITY })
    .on("line", (line) => judge(JSON.parse(line)))
    .on("close", complete);
