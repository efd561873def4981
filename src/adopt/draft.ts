import { join, posix } from "node:path";
import { loadHistories } from "../history/events.js";
import { eventFolder, versionPath } from "../history/ledger.js";
import { formatVersionFile } from "../history/ledger-file.js";
import { fileNameOf } from "../history/project.js";
import { writeAtomically } from "../io/write.js";
import { currentVersion } from "../model/contract.js";
import type { Finding } from "../model/finding.js";
import { formatJson } from "../model/json.js";
import type { Project } from "../model/settings.js";
import { driftRules, replayRules } from "../replay/rules.js";
import { isRare } from "./infer/rarity.js";
import { inferSchema } from "./infer/schema.js";
import type { EventSurvey } from "./infer/survey.js";

const OF_A_SUGGESTION: readonly string[] = [
  replayRules.amountTooPrecise.id,
  replayRules.currencyUnknown.id,
  replayRules.epochUnit.id,
];

/** The highest schema version that an event's rows name, a rare few aside. */
export function newestVersion({ versions, rows }: EventSurvey): number {
  return Math.max(1, ...[...versions].flatMap(([version, count]) => (isRare(count, rows) ? [] : version)));
}

/** Inferred schemas, in a project of their own where they can be tried against the rows. */
export class Draft {
  readonly #doubted = new Map<string, Set<string>>();

  constructor(
    readonly project: Project,
    readonly events: readonly EventSurvey[],
    private readonly owner: string | undefined,
  ) {}

  fileOf(event: string): string {
    // `package.json` and `tsconfig.json` are never read as schemas.
    const extension = /^[a-z-]+$/.test(event) ? ".schema.json" : ".json";
    return posix.join(this.project.settings.schemas[0] ?? "", fileNameOf(event) + extension);
  }

  async write(): Promise<void> {
    for (const survey of this.events) {
      const schema = inferSchema(survey, { owner: this.owner, doubted: this.#doubted.get(survey.event) ?? new Set() });
      writeAtomically(join(this.project.root, this.fileOf(survey.event)), `${formatJson(schema)}\n`);
    }
    await this.#writeNamedVersions();
  }

  /** Takes back each suggested unit that the findings of a replay speak against. Gives whether there was one. */
  reconsider(findings: readonly Finding[]): boolean {
    const against = findings.filter(({ rule, event, count = 0, severity }) => {
      if (rule === driftRules.scaleChanged.id) return severity === "error";
      const rows = this.events.find((survey) => survey.event === event)?.rows ?? 0;
      return OF_A_SUGGESTION.includes(rule) && severity === "error" && !isRare(count, rows);
    });
    for (const { event = "", path = "" } of against)
      this.#doubted.set(event, new Set(this.#doubted.get(event)).add(path));
    return against.length > 0;
  }

  /** Rows that name version 3 need a version 3. The one schema reads them all, so it stands for each. */
  async #writeNamedVersions(): Promise<void> {
    const { root, settings } = this.project;
    const newest = new Map(this.events.map((survey) => [survey.event, newestVersion(survey)]));
    if ([...newest.values()].every((version) => version === 1)) return;
    for (const history of await loadHistories(this.project)) {
      const { event, format, document: schema } = currentVersion(history).contract;
      const last = newest.get(event) ?? 1;
      for (let version = 1; last > 1 && version <= last; version++)
        writeAtomically(
          join(root, versionPath(eventFolder(settings, event), version)),
          formatVersionFile({ event, version, minReader: 1, format, schema }),
        );
    }
  }
}
