import { groupBy } from "../../model/groups.js";
import { InputError } from "../../model/input-error.js";
import { gathering } from "../gathering.js";
import { isDescriptor, type ResolvedSchema } from "../protocol-schema.js";
import type { GatePool } from "./gate/pool.js";
import type { PreparedSchema } from "./gate/prepare.js";

/** Past this, starting the compiler is not what takes the time, and others should not wait. */
const MAX_SHARING_CHARACTERS = 30_000;
const BATCH_CHARACTERS = 300_000;
const BATCH_SCHEMAS = 250;

function sizeOf({ text, references }: ResolvedSchema): number {
  return references.reduce((sum, reference) => sum + reference.text.length, text.length);
}

/** Loads schemas in the pool. The Protobuf compiler takes 30 ms to start, so small files that come together share a run. */
export function preparer(pool: GatePool): (schema: ResolvedSchema) => Promise<PreparedSchema> {
  const alone = (schema: ResolvedSchema): Promise<PreparedSchema> => pool.run("prepare", schema);
  const together = async (schemas: readonly ResolvedSchema[]): Promise<readonly (PreparedSchema | undefined)[]> =>
    pool.run("prepareTogether", schemas).catch((error: unknown) => {
      // Alone, each gets its own error and its own time limit.
      if (error instanceof InputError) return [];
      throw error;
    });
  const gathered = gathering(
    async (schemas: ResolvedSchema[]) => {
      const groups = groupBy(schemas, ({ references }) => JSON.stringify(references));
      const prepared = new Map<ResolvedSchema | undefined, PreparedSchema | undefined>();
      const run = async (group: ResolvedSchema[]): Promise<void> => {
        for (const [index, one] of (await together(group)).entries()) prepared.set(group[index], one);
      };
      await Promise.all([...groups.values()].map(run));
      return schemas.map((schema) => prepared.get(schema));
    },
    ({ text }) => Math.max(text.length / BATCH_CHARACTERS, 1 / BATCH_SCHEMAS),
  );
  let gatherers = 0;
  return async (schema) => {
    const shares = schema.format === "protobuf" && sizeOf(schema) <= MAX_SHARING_CHARACTERS && !isDescriptor(schema);
    // Any more wait in the pool, which has a limit.
    if (!shares || gatherers === 2 * BATCH_SCHEMAS) return alone(schema);
    gatherers++;
    return (await gathered(schema).finally(() => gatherers--)) ?? alone(schema);
  };
}
