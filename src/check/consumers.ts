import { correctedPaths, currentEra, type Ledger, latestRelease } from "../history/ledger.js";
import { contractsPath } from "../history/project.js";
import {
  type Consumer,
  consumedEvent,
  missedCorrection,
  readersOf,
  readsPath,
  rejectsNewFields,
} from "../model/consumer.js";
import type { Contract, Version } from "../model/contract.js";
import { type Finding, type FindingDetails, finding, type Rule } from "../model/finding.js";
import { isInside } from "../model/paths.js";
import { eventSettings } from "../model/settings.js";
import { allFields, fieldAt } from "../model/shape.js";
import { didYouMean } from "../model/suggest.js";
import { type Alignment, align, type FieldPair } from "../semantics/align.js";
import { consumerRules as rules } from "./rules.js";
import type { Workspace } from "./workspace.js";

function about(rule: Rule, consumer: Consumer, details: FindingDetails): Finding {
  return finding(rule, {
    change: consumer.name,
    consumers: [consumer.name],
    location: { file: consumer.file, line: 1 },
    ...details,
  });
}

/** Consumers of events that do not exist. One from another repository may well read other producers' events too. */
export function strayConsumers({ consumers, project }: Workspace, events: ReadonlySet<string>): Finding[] {
  const own = contractsPath(project.settings, "consumers");
  return consumers.flatMap((consumer) =>
    Object.keys(consumer.events).flatMap((event) => {
      const suggestion = events.has(event) ? "" : didYouMean(event, events);
      if (events.has(event) || (!suggestion && !isInside(own, consumer.file))) return [];
      return about(rules.consumerInvalid, consumer, {
        event,
        message: `${consumer.name} reads an event that does not exist.${suggestion}`,
        fix: suggestion
          ? undefined
          : "If another project produces it, run `pull`. Until that one has published it, leave it out of the file.",
      });
    }),
  );
}

/** A `Version` or a `Release`. */
export type Numbered = Pick<Version, "version" | "minReader" | "contract"> & { readonly withdrawn?: boolean | string };

/** The fields that a consumer built on `reader` would fail on, or would look for in vain, in what `writer` writes. */
export function harmTo(consumer: Consumer, reader: Numbered, writer: Numbered): Pick<Alignment, "added" | "removed"> {
  const use = consumedEvent(consumer, reader.contract.event);
  // A consumer may be ahead of what is written, unless that will never catch up. Across a break it has to be.
  const isAhead = writer.version <= reader.version && !reader.withdrawn;
  const isStrict = rejectsNewFields(consumer, writer.contract);
  if (!use || (isAhead && (!isStrict || reader.minReader > writer.version))) return { added: [], removed: [] };
  const { added, removed } = align(reader.contract.shape, writer.contract.shape);
  return {
    added: isStrict ? added : [],
    removed: isAhead ? [] : removed.filter(({ olderPath }) => readsPath(use, olderPath)),
  };
}

/** Where a consumer's file asks for what a later version no longer gives. */
export function outgrown(consumer: Consumer, reader: Numbered, writer: Numbered): Finding[] {
  const { added, removed } = harmTo(consumer, reader, writer);
  const { event } = reader.contract;
  // After a revert, which may be urgent, only a field that the file names is sure to be missed.
  const severity = reader.withdrawn && !consumedEvent(consumer, event)?.fields ? "warning" : undefined;
  const report = (path: string, message: string, fix: string): Finding =>
    about(rules.consumerBehind, consumer, { event, path, message, fix, severity });
  return [
    ...removed.map(({ olderPath }) =>
      report(
        olderPath,
        `${consumer.name} reads this field, which v${writer.version} does not write.`,
        "Stop reading it, and say so in `fields` or with a later `version`.",
      ),
    ),
    ...added.map(({ path }) =>
      report(
        path,
        `${consumer.name} rejects fields that it does not know, and v${writer.version} writes this one.`,
        `${writer.version < reader.version ? `Keep it on v${writer.version} while that is written` : `Move it to v${writer.version}`}, or have it ignore unknown fields.`,
      ),
    ),
  ];
}

function gainsEnumValue({ leaves }: FieldPair): boolean {
  return leaves.some(
    ([{ shape: was }, { shape: is }]) =>
      was.kind === "enum" &&
      is.kind === "enum" &&
      is.values.some(({ value }) => !was.values.some((old) => old.value === value)),
  );
}

/** Whether each declared consumer is declared rightly, and can read what `contract` writes. */
export function consumerFindings(
  workspace: Pick<Workspace, "project" | "consumers">,
  ledger: Ledger,
  contract: Contract | undefined,
): Finding[] {
  const { event } = ledger;
  const { oldestReader = 1 } = eventSettings(workspace.project.settings, event);
  return readersOf(event, workspace.consumers).flatMap((consumer) => {
    const { name } = consumer;
    const { version = 0, fields = [] } = consumedEvent(consumer, event) ?? {};
    if (!contract && !ledger.pulled)
      return about(rules.consumerInvalid, consumer, {
        event,
        message: `${name} reads this event, which no schema defines any more.`,
      });
    const known = ledger.releases.find((release) => release.version === version);
    if (!known)
      return about(rules.consumerInvalid, consumer, {
        event,
        message: `${name} is on v${version}, which is not released.`,
        fix: ledger.pulled ? "Run `pull`, or correct the consumer's file." : undefined,
      });

    const { shape } = known.contract;
    const findings = fields
      .filter((path) => !fieldAt(shape, path))
      .map((path) => {
        const message = `${name} reads a field that v${version} does not have.${didYouMean(
          path,
          allFields(shape).map((placed) => placed.path),
        )}`;
        return about(rules.consumerInvalid, consumer, { event, path, message });
      });
    const later = ledger.releases.map((one) => ({
      ...one,
      withdrawn: one.withdrawn !== undefined,
      corrects: correctedPaths(one),
    }));
    const missed = missedCorrection(consumedEvent(consumer, event) ?? { version }, later);
    if (missed)
      findings.push(
        about(rules.consumerBehind, consumer, {
          event,
          path: missed.path,
          change: `${name} corrected`,
          severity: "warning",
          message: `${name} is on v${version}, whose meaning for this field ${missed.since}.`,
          fix: `Look over the code that reads it, and set \`version\` to ${missed.version}.`,
        }),
      );
    // When a break goes out is the producer's to judge. What it has released already is for the consumer to follow.
    if (!contract) {
      const written = ledger.releases.findLast((one) => one.withdrawn === undefined && one.minReader <= version);
      return [...findings, ...(written ? outgrown(consumer, known, written) : [])];
    }
    const latest = latestRelease(ledger);
    if (latest && known.withdrawn !== undefined) findings.push(...outgrown(consumer, known, latest));
    const minReader = latest?.minReader ?? 1;
    // No consumer could get ready for a version that itself needs new readers, so that one is held as a break is.
    const isHeld = ledger.releases.some(
      (one) => one.version === oldestReader && one.minReader === oldestReader && one.withdrawn === undefined,
    );
    if (version < oldestReader && !isHeld) {
      findings.push(
        about(rules.consumerBehind, consumer, {
          event,
          message: `${name} is on v${version}, and \`oldestReader\` is ${oldestReader}.`,
        }),
      );
    } else if (version < minReader) {
      const message = `${name} is on v${version}, and new rows need v${minReader} or later. \`publish\` and \`can-i-deploy\` hold them until it upgrades.`;
      findings.push(about(rules.consumerBehind, consumer, { event, message, severity: "warning" }));
    }
    if (rejectsNewFields(consumer, contract) && currentEra(ledger).includes(known)) {
      const { added, pairs } = align(shape, contract.shape);
      // In ProtoJSON one switch refuses unknown fields and unknown enum names.
      const grown = contract.format === "protobuf" ? pairs.filter(gainsEnumValue).map(({ newer }) => newer) : [];
      for (const one of [...added, ...grown]) {
        const { field, path } = one;
        const lacks = "olderPath" in one ? "this field, and rejects fields" : "a value of this enum, and rejects names";
        const message = `${name} is on v${version}, which lacks ${lacks} that it does not know.`;
        findings.push(
          about(rules.unknownFieldRejected, consumer, {
            event,
            path,
            direction: "forward",
            message,
            location: field?.locate?.(),
          }),
        );
      }
    }
    return findings;
  });
}
