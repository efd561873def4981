import * as v from "valibot";
import { about, commonKeys, someText, versionNumber } from "../io/stored-file.js";

const folder = v.pipe(
  someText,
  v.regex(/^(?![\\/]|[A-Za-z]:)(?!(.*[\\/])?\.\.([\\/]|$))/, "Expected a folder inside the project"),
);

const eventSettings = v.strictObject({
  oldestReader: v.optional(about("Forward checks stop at this version. Backward checks never do.", versionNumber)),
  consumersComplete: v.optional(about("Every consumer of this event has a file in contracts/consumers.", v.boolean())),
  assignVersions: v.optional(
    about(
      "Gives a version to rows that name none: the first CEL predicate that holds decides.",
      v.array(v.strictObject({ when: someText, version: versionNumber })),
    ),
  ),
  topic: v.optional(about("The Kafka topic, for subject names.", someText)),
});

/** `outbox-schema.json`. */
export const settingsFile = v.strictObject({
  ...commonKeys,
  schemas: v.optional(about("The folder or folders of the schemas being edited.", v.union([folder, v.array(folder)]))),
  fixtures: v.optional(about("The folder of stored outbox rows.", folder)),
  contracts: v.optional(about("The folder of the ledger, consumers and waivers.", folder)),
  generated: v.optional(about("Where `generate` writes.", someText)),
  objects: v.optional(
    about(
      "Whether JSON producers write only declared properties, or any that the schema allows.",
      v.picklist(["declared", "open"]),
    ),
  ),
  mode: v.optional(about("The directions that are checked.", v.picklist(["backward", "forward", "full"]))),
  failOn: v.optional(about("The least severity that fails a run.", v.picklist(["error", "warning"]))),
  rules: v.optional(about("A severity by rule id.", v.record(v.string(), v.picklist(["error", "warning", "note"])))),
  consumerSources: v.optional(
    about(
      "Git repositories that hold more consumer files.",
      v.array(
        v.strictObject({
          git: about("A URL, or a path from the project.", someText),
          ref: v.optional(about("A branch or tag; by default, the repository's HEAD.", someText)),
          path: v.optional(about("A consumer file, or a folder of them; by default, contracts/consumers.", folder)),
        }),
      ),
    ),
  ),
  events: v.optional(about("Settings by event type.", v.record(v.string(), eventSettings))),
});

/** `contracts/consumers/<name>.json`. */
export const consumerFile = v.strictObject({
  ...commonKeys,
  owner: about("The team to talk to before a change breaks this consumer.", someText),
  rejectsUnknownFields: v.optional(
    about(
      "It fails on a JSON property that it does not know, as Jackson and Go's protojson do by default.",
      v.boolean(),
    ),
  ),
  events: about(
    "What it reads, by event type.",
    v.record(
      v.string(),
      v.strictObject({
        version: about("The version that its code was built against.", versionNumber),
        fields: v.optional(
          about("The paths that it reads, such as lines[].price. By default, all.", v.array(someText)),
        ),
        replaysFrom: v.optional(
          about("The oldest version that it may have to read again. By default, 1.", versionNumber),
        ),
      }),
    ),
  ),
});

const instant = v.pipe(
  v.string(),
  v.regex(
    /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(T[\d:.]+(Z|[+-]\d\d:\d\d))?$/,
    "Expected a date such as 2027-03-31",
  ),
);

/** `contracts/waivers/<finding id>.json`. */
export const waiverFile = v.strictObject({
  ...commonKeys,
  rule: someText,
  event: v.optional(someText),
  path: v.optional(someText),
  message: v.optional(about("What the finding said when it was accepted.", v.string())),
  reason: someText,
  owner: someText,
  expires: v.optional(about("The last day on which it holds, in UTC.", instant)),
  particulars: v.optional(about("Digests of the values or words that were accepted. Others fail.", v.array(someText))),
  rows: v.optional(
    about(
      "Accepts only these stored rows: at most `count`, of which `fixtures` in the fixtures, and none later than `until`.",
      v.strictObject({
        count: versionNumber,
        fixtures: v.optional(v.pipe(v.number(), v.integer(), v.minValue(0))),
        until: v.optional(instant),
      }),
    ),
  ),
});
