import { posix } from "node:path";
import { formatOfPath } from "../formats/index.js";
import { isVerifiedFile } from "../history/ledger.js";
import type { SchemaRecord } from "../history/schemas.js";
import { parseVerified, type Verified } from "../history/verified.js";
import { InputError } from "../model/input-error.js";
import { fixtureFiles } from "../rows/fixture-files.js";
import { inputsHash, type Workspace } from "./workspace.js";

/** What the `verified.json` files tell before any schema is compiled. */
export interface Memory {
  readonly verified: ReadonlyMap<string, Verified>;
  readonly known: ReadonlyMap<string, SchemaRecord>;
  /** Events to check even if their schema files are the same. */
  readonly stale: ReadonlySet<string>;
  readonly fixtures: readonly string[];
  /** The row count of each fixture file whose every row is of an event that lists the file as it is now. */
  readonly accounted: ReadonlyMap<string, number>;
}

/** Under `--against` only the base's copies count, so that a change cannot vouch for itself. */
export async function recall(workspace: Workspace, trusting: boolean, also?: ReadonlySet<string>): Promise<Memory> {
  const { tree, base, project } = workspace;
  const verified = new Map<string, Verified>();
  for (const [event, files] of base ? workspace.baseLedger : workspace.ledger) {
    const file = files.find(isVerifiedFile);
    const record = file === undefined ? undefined : parseVerified((base ?? tree).read(file));
    if (record) verified.set(event, record);
  }
  const fixtures = fixtureFiles(project);
  if (!trusting) return { verified, known: new Map(), stale: new Set(), fixtures, accounted: new Map() };
  const listed = new Set(fixtures);
  const stale = new Set([...(also ?? []), ...overshadowed(workspace, verified)]);
  const seen = new Map<string, number>();
  const accounted = new Map<string, number>();
  // A waiver can lapse with nothing but time.
  const waived = new Set(workspace.waivers.map(({ event }) => event));

  for (const [event, record] of verified) {
    const files = (workspace.ledger.get(event) ?? []).filter((file) => !isVerifiedFile(file));
    // Against a base, git has told which ledger files changed, so they need not be read.
    const inputs = inputsHash(workspace, event, files, base ? "" : tree.hashAll(files));
    const isWaived = waived.has(event) || record.findings.some((found) => found.waived);
    if (!String(record.inputs).startsWith(inputs) || isWaived || ledgerDiffers(workspace, event)) stale.add(event);
    for (const [file, [hash, rows, total]] of Object.entries(record.fixtures)) {
      if (!listed.has(file) || tree.hash(file) !== hash) stale.add(event);
      else if (seen.set(file, (seen.get(file) ?? 0) + rows).get(file) === total) accounted.set(file, total);
    }
  }

  const unaccounted = fixtures.filter((file) => !accounted.has(file));
  if (unaccounted.length > 0 && stale.size < verified.size) {
    const { Fixtures } = await import("../replay/fixtures.js");
    const sorted = await Fixtures.read({ project, events: [...verified.keys()], files: unaccounted }).catch((error) => {
      if (!(error instanceof InputError)) throw error;
    });
    // A flat row may be readable only with its event's fields.
    if (!sorted) return recall(workspace, false);
    for (const [file, counts] of sorted.rowsByFile) {
      for (const [event, rows] of counts) if (verified.get(event)?.fixtures[file]?.[1] !== rows) stale.add(event);
    }
  }
  return {
    verified,
    known: new Map([...verified].map(([event, { schema }]) => [event, schema])),
    stale,
    fixtures,
    accounted,
  };
}

/** The events that import a Protobuf file of the same name as one that no record knows, which may now be found first. */
function overshadowed({ tree, base, project }: Workspace, verified: Memory["verified"]): string[] {
  const protos = project.settings.schemas
    .flatMap((folder) => tree.list(folder))
    .filter((path) => formatOfPath(path) === "protobuf");
  const unknown = new Set(base ? protos.filter((path) => base.differs(path)) : protos);
  if (unknown.size === 0) return [];
  for (const { schema } of verified.values()) for (const path in schema.files) unknown.delete(path);
  const names = new Set([...unknown].map((path) => posix.basename(path)));
  if (names.size === 0) return [];
  return [...verified].flatMap(([event, { schema }]) =>
    Object.keys(schema.files).some((path) => path !== schema.file && names.has(posix.basename(path))) ? event : [],
  );
}

export function ledgerDiffers({ base, ledger, baseLedger }: Workspace, event: string): boolean {
  const files = [...(ledger.get(event) ?? []), ...(baseLedger.get(event) ?? [])];
  return base !== undefined && files.some((file) => base.differs(file) && !isVerifiedFile(file));
}
