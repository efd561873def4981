import type { Consumer } from "../../model/consumer.js";
import { type Finding, finding } from "../../model/finding.js";
import { outgrown } from "../consumers.js";
import { consumerRules as rules } from "../rules.js";
import { contractsAt, deployOrder, type Landscape, minReaderOf, recordOf } from "./landscape.js";

/** What stands against a consumer running on these versions, given all that was ever written there. */
export function consumerObstacles(
  landscape: Landscape,
  consumer: Consumer,
  versions: ReadonlyMap<string, number>,
): Finding[] {
  const { environment, events, producer } = landscape;
  const findings = [...versions].flatMap(([event, version]) => {
    // With no record, as under a misspelt name, any release may have been written.
    const { highest = Number.POSITIVE_INFINITY, version: current } = recordOf(producer, event) ?? {};
    const released = events.get(event)?.versions ?? [];
    if (current !== undefined && !released.some((known) => known.version === highest)) {
      return finding(rules.cannotReadRetained, {
        event,
        change: `${consumer.name} ${highest} unknown ${environment}`,
        consumers: [consumer.name],
        message: `v${highest} has been written in ${environment}, and is not in the ledger, so its readers are not known.`,
        fix: "Bring the ledger up to date; in a consumer's repository, with `outbox-schema pull`.",
      });
    }
    const unreadable = released.filter((written) => written.version <= highest && written.minReader > version);
    const worst = unreadable.findLast(({ withdrawn }) => !withdrawn) ?? unreadable.at(-1);
    if (!worst) {
      const written = current ?? released.findLast(({ withdrawn }) => !withdrawn)?.version;
      const [reader, writer] = contractsAt(landscape, event, version, written);
      return reader && writer ? outgrown(consumer, reader, writer) : [];
    }
    const when =
      current === undefined
        ? "may have been written"
        : worst.version === current
          ? "is being written"
          : "has been written";
    const message = `v${worst.version} ${when} in ${environment}, and needs a reader on v${worst.minReader} or later; ${consumer.name} would be on v${version}.`;
    const about = {
      event,
      change: `${consumer.name} ${version} ${worst.version} ${environment}`,
      consumers: [consumer.name],
    };
    // Codecs that were generated after a withdrawal convert its rows back, and a version number cannot show that.
    if (worst.withdrawn)
      return finding(rules.cannotReadRetained, {
        ...about,
        message,
        severity: "warning",
        fix: `Make sure that its codecs were generated after v${worst.version} was withdrawn.`,
      });
    const fix = `No deploy of the producer is recorded in ${environment}. Check that name, or record one with \`outbox-schema deployed\`.`;
    return finding(rules.cannotReadRetained, { ...about, message, fix: current === undefined ? fix : undefined });
  });
  const ahead = [...versions].some(
    ([event, version]) => minReaderOf(landscape, event, version) > (recordOf(producer, event)?.version ?? 1),
  );
  return ahead && findings.length === 0
    ? [deployOrder(environment, [consumer.name, "any other consumer that is behind", "the producer"])]
    : findings;
}
