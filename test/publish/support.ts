import { expect } from "vitest";
import { release } from "../../src/check/release/release.js";
import { openProject } from "../../src/history/project.js";
import { connect } from "../../src/registry/client/connect.js";
import { Gate } from "../../src/registry/client/gate.js";
import { publish } from "../../src/registry/client/publish.js";
import { pull } from "../../src/registry/client/pull.js";
import { project } from "../support/cli.js";
import { schemaFile } from "../support/events.js";

export const memo = { type: "string", optional: true };

/** An event whose `wait` is in `unit`. */
export const job = (unit = "s", more = {}, rest = {}) => ({
  name: "Job",
  fields: { id: { type: "string" }, wait: { type: "int", says: unit ? { unit } : undefined }, ...more },
  ...rest,
});

export function summarized(report) {
  const of = (severity) => report.findings.filter((found) => found.severity === severity);
  const text = report.findings.map(({ message, fix }) => `${message} ${fix}`).join("\n");
  return {
    ...report,
    text,
    errors: of("error").map(({ rule }) => rule),
    warnings: of("warning").map(({ rule }) => rule),
  };
}

/** A repository that talks to the registry at `url`, in this process. */
export function repositoryAt(url, files = {}, env = {}) {
  const folder = project(files);
  const session = async (work) =>
    summarized(await work(openProject(folder.root), await connect(url, { env, retries: 0 })));
  return {
    ...folder,
    async release(format, event, options = {}) {
      if (format) folder.write(schemaFile(format, event));
      expect(summarized(await release({ cwd: folder.root, ...options })).errors).toEqual([]);
    },
    publish: (options) => session((opened, registry) => publish(opened, registry, options)),
    pull: (options) => session((opened, registry) => pull(opened, registry, options)),
    check: (options = {}) =>
      session(async (opened, registry) =>
        (await Gate.open(opened, registry, options)).check({ frozen: false, ...options }),
      ),
    settings: (events) => folder.write({ "outbox-schema.json": { events } }),
    ids: () => JSON.parse(folder.read("contracts/registry-ids.json")).registries[url],
  };
}

export const breaking = { intent: "breaking", reason: "Finer" };

/** An event's schema as someone else would register it. */
export function registered(format, event) {
  const [schema] = Object.values(schemaFile(format, event));
  return { schema, schemaType: { protobuf: "PROTOBUF", "json-schema": "JSON", avro: "AVRO" }[format] };
}
