// The script that a team would write: `readline`, `JSON.parse` and ajv. It checks no invariant, unit or drift.
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import Ajv from "ajv";
import { schemas } from "./replay-outbox.mjs";

const ajv = new Ajv({ strict: false });
const validators = new Map(Object.entries(schemas).map(([type, schema]) => [type, ajv.compile(schema)]));
const counts = { rows: 0, invalid: 0 };
createInterface({ input: createReadStream(process.argv[2]), crlfDelay: Number.POSITIVE_INFINITY })
  .on("line", (line) => {
    const { eventType, payload } = JSON.parse(line);
    counts.rows++;
    if (!validators.get(eventType)(payload)) counts.invalid++;
  })
  .on("close", () => console.log(JSON.stringify(counts)));
