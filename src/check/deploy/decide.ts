import { type Finding, finding, isError, type Report, reportOf } from "../../model/finding.js";
import type { Project } from "../../model/settings.js";
import { nearest } from "../../model/suggest.js";
import { applyPolicy } from "../policy.js";
import { consumerRules as rules } from "../rules.js";
import { consumerObstacles } from "./consumer.js";
import { isUnrecorded, type Landscape, type Place } from "./landscape.js";
import { producerObstacles } from "./producer.js";
import type { Situation } from "./situation.js";

export async function canDeploy(
  project: Project,
  { landscape, consumer, versions, checkout, isServed, undescribed }: Situation,
): Promise<Report> {
  const obstaclesIn = (place: Place): Finding[] =>
    consumer
      ? consumerObstacles({ ...landscape, ...place }, consumer, versions)
      : producerObstacles({ ...landscape, ...place }, versions);
  const isUnasked = (event: string): boolean =>
    checkout.isFromServer(event) && !Object.hasOwn(landscape.producer, event);
  const findings = [
    ...(!isServed && [...versions.keys()].some(isUnasked) ? [serverUnasked(landscape)] : unknownEnvironment(landscape)),
    ...(await checkout.unwrittenUpcasters(versions)),
    ...obstaclesIn(landscape),
  ];
  // A name with no records may be a wrong one for any that has some.
  if (!findings.some(isError)) findings.push(...landscape.elsewhere.flatMap(obstaclesIn).filter(isError));
  const withFix = (found: Finding): Finding =>
    found.rule === rules.consumerBehind.id && undescribed?.includes(found.event ?? "")
      ? {
          ...found,
          fix: "Its file describes another build. To go by that build's own `fields`, run this in its checkout.",
        }
      : found;
  return applyPolicy(project, reportOf(findings.map(withFix), { events: versions.size, rows: 0 }));
}

/** Says so if no deploy is recorded there. */
function unknownEnvironment(landscape: Landscape): Finding[] {
  const { environment } = landscape;
  const known = landscape.elsewhere.map((place) => place.environment);
  if (!isUnrecorded(landscape)) return [];
  // `pr-17` is no misspelling of `pr-16`.
  const unnumbered = (name: string): string => name.replace(/\d+/g, "0");
  const others = known.filter((name) => unnumbered(name) !== unnumbered(environment));
  const meant =
    nearest(environment, others) ?? others.find((name) => name.startsWith(environment) || environment.startsWith(name));
  const message = `No deploy is recorded in ${environment}${meant ? `. Did you mean "${meant}"?` : ", so any release is taken to run there."}`;
  return [finding(rules.environmentUnknown, { message, change: environment, severity: meant ? "error" : "note" })];
}

function serverUnasked({ environment }: Place): Finding {
  const message = `The server that these events were pulled from was not asked, so what is written in ${environment} is not known.`;
  return finding(rules.environmentUnknown, {
    message,
    change: "unasked",
    fix: "Pass --registry, or set OUTBOX_REGISTRY_URL.",
  });
}
