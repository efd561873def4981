import { currentEra, type Ledger, latestRelease } from "../history/ledger.js";
import { contractsPath } from "../history/project.js";
import { type Consumer, consumedEvent, readersOf, rejectsNewFields } from "../model/consumer.js";
import type { Contract } from "../model/contract.js";
import { type Finding, type FindingDetails, finding, type Rule } from "../model/finding.js";
import { isInside } from "../model/paths.js";
import { eventSettings } from "../model/settings.js";
import { allFields, fieldAt } from "../model/shape.js";
import { didYouMean } from "../model/suggest.js";
import { align } from "../semantics/align.js";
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
      });
    }),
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
    // What is written, and when, is the producer's to judge.
    if (!contract) return findings;
    const minReader = latestRelease(ledger)?.minReader ?? 1;
    if (version < oldestReader) {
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
      for (const { field, path } of align(shape, contract.shape).added) {
        const message = `${name} is on v${version}, which lacks this field, and rejects fields that it does not know.`;
        findings.push(
          about(rules.unknownFieldRejected, consumer, {
            event,
            path,
            direction: "forward",
            message,
            location: field.locate?.(),
          }),
        );
      }
    }
    return findings;
  });
}
