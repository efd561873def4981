import { execFile } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect } from "vitest";
import { generate } from "../../src/codegen/index.js";
import { formatFacts, schemaFormat } from "../../src/formats/index.js";
import { memoryFiles } from "../../src/formats/memory-files.js";
import { formatVersionFile } from "../../src/history/ledger-file.js";
import { project, repository } from "../support/cli.js";

const require = createRequire(import.meta.url);
let outputs = 0;

/** Generates into a new folder of the project, and loads the result as Node does, with no transform. */
export async function codecsOf(folder, options = {}) {
  const out = options.out ?? `out${outputs++}`;
  await generate({ cwd: folder.root, ...options, out });
  return require(join(folder.root, out, "index.js"));
}

export const codecsFor = (files, options) => codecsOf(project(files), options);

/** The ledger's files for versions such as `{ schema, kind: "breaking", upcaster }`, numbered from 1. */
export async function ledger(event, format, versions) {
  const files = {};
  let minReader = 1;
  for (const [index, { schema, kind, upcaster }] of versions.entries()) {
    const version = index + 1;
    const path = event + formatFacts[format].extension;
    const source = memoryFiles({ [path]: typeof schema === "string" ? schema : JSON.stringify(schema) });
    const definitions = await (await schemaFormat(format)).load(source, [path]);
    const { document } = definitions.find((definition) => definition.event === event).contract();
    if (kind === "breaking") minReader = version;
    const entry = { event, version, minReader, kind, reason: kind && "test", format, schema: document };
    files[`contracts/events/${event}/v${version}.json`] = formatVersionFile(entry);
    if (upcaster) files[`contracts/events/${event}/v${index}-to-v${version}.ts`] = `export default ${upcaster};\n`;
  }
  return files;
}

export const object = (properties, more = {}) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  ...more,
});

export const proto = (body) => `syntax = "proto3";\npackage shop;\nimport "outbox/v1/annotations.proto";\n${body}\n`;

/** The error that `work` throws. */
export function failure(work) {
  try {
    work();
  } catch (error) {
    return error;
  }
  expect.unreachable("nothing was thrown");
}

/** What the strictest tsc prints for these files of a project; nothing if they compile. */
export function typeErrors(folder, files, { nodeTypes = false } = {}) {
  const compilerOptions = {
    strict: true,
    exactOptionalPropertyTypes: true,
    noUncheckedIndexedAccess: true,
    noEmit: true,
    target: "es2022",
    lib: ["es2022"],
    module: "nodenext",
    types: nodeTypes ? ["node"] : [],
    typeRoots: [join(repository, "node_modules/@types")],
    paths: { kafkajs: [join(repository, "node_modules/kafkajs/types/index.d.ts")] },
  };
  folder.write({ ...files, "tsconfig.json": { compilerOptions, files: Object.keys(files) } });
  const tsc = join(repository, "node_modules/typescript/bin/tsc");
  return new Promise((done) =>
    execFile(process.execPath, [tsc], { cwd: folder.root }, (error, stdout) => done(stdout || (error?.message ?? ""))),
  );
}

const minor = { unit: "money.minor", currencyField: "currency" };
const event = { key: "payment_id", invariants: ["amount == net + fee"] };
const money = ["amount", "net", "fee"];

/** One event, in each format. */
export const payments = {
  protobuf: {
    "schemas/payment.proto": proto(`
      message Unrelated { option (outbox.v1.event) = { kind: "snapshot" }; string id = 1; }
      message PaymentSettled {
        option (outbox.v1.event) = { key: "payment_id", invariants: ["amount == net + fee"] };
        string payment_id = 1;
        ${money.map((name, at) => `int64 ${name} = ${at + 2} [(outbox.v1.field) = { unit: "money.minor", currency_field: "currency" }];`).join("\n")}
        string currency = 5;
      }`),
  },
  "json-schema": {
    "schemas/PaymentSettled.json": object(
      {
        payment_id: { type: "string" },
        ...Object.fromEntries(money.map((name) => [name, { type: "integer", format: "int64", "x-outbox": minor }])),
        currency: { type: "string" },
      },
      { "x-outbox": event },
    ),
  },
  avro: {
    "schemas/PaymentSettled.avsc": {
      type: "record",
      name: "PaymentSettled",
      namespace: "shop",
      "x-outbox": event,
      fields: [
        { name: "payment_id", type: "string" },
        ...money.map((name) => ({ name, type: "long", "x-outbox": minor })),
        { name: "currency", type: "string" },
      ],
    },
  },
};

export const payment = { payment_id: "pay-é1", amount: 10000n, net: 9700n, fee: 300n, currency: "EUR" };
