import { defineCommand, Flags } from "../cli/command.js";
import type { GenerateOptions, GenerateResult } from "../codegen/index.js";
import { InputError, messageOf } from "../model/input-error.js";

export default defineCommand({
  summary: "Write typed producer and consumer codecs.",
  description:
    "Writes .js and .d.ts files with no dependencies. Files that did not change are left alone, and so is any file that it did not write.",
  examples: [
    "generate",
    "generate --out src/events --role producer",
    "generate --consumer billing",
    "generate --check",
  ],
  flags: {
    out: Flags.string({ summary: "The folder to write to; by default, generated.", helpValue: "DIR" }),
    role: Flags.option({ summary: "Write one side only.", options: ["producer", "consumer"] as const })(),
    consumer: Flags.string({
      summary: "Type only the events and fields that this consumer declares.",
      helpValue: "NAME",
    }),
    module: Flags.option({
      summary: "By default, as the enclosing package.json says.",
      options: ["esm", "commonjs"] as const,
    })(),
    registry: Flags.string({
      summary: 'Whose schema ids to embed, where several are recorded; or "none".',
      helpValue: "URL",
    }),
    released: Flags.boolean({ summary: "Read the ledger alone, and not the working schemas." }),
    check: Flags.boolean({ summary: "Write nothing, and fail if the output is stale.", exclusive: ["watch"] }),
    watch: Flags.boolean({ summary: "Generate again after each change." }),
  },
  async run({ flags: { watch, ...options } }): Promise<number> {
    if (!watch) return generateOnce(options);
    const { watchProject } = await import("../codegen/watch.js");
    const stop = new AbortController();
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
    await watchProject(process.cwd(), () => generateOnce(options).then(() => {}, printFailure), stop.signal);
    return 0;
  },
});

async function generateOnce(options: GenerateOptions): Promise<number> {
  const { generateWith } = await import("../codegen/index.js");
  const result = await generateWith(options, async (events) => {
    if (events > 100) await spareOptimiser();
  });
  const changed = [...result.written, ...result.removed];
  const stale = options.check && changed.length > 0;
  const lines = stale
    ? [`${result.out} is stale: ${some(changed)}.`, "  fix: Run this command without --check."]
    : summary(result);
  process.stdout.write(`${lines.join("\n")}\n`);
  return stale ? 1 : 0;
}

/**
 * The emitters are hundreds of small functions, and optimising them in full takes Node 20 a third of a large run's
 * processor time. A small run would only lose by this, since any flag voids the compiled code that Node ships with.
 */
async function spareOptimiser(): Promise<void> {
  if (!process.version.startsWith("v20.")) return;
  const { setFlagsFromString } = await import("node:v8");
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=50 --no-polymorphic-inlining");
  setFlagsFromString("--no-turbo-inline-array-builtins --no-turbo-loop-peeling --interrupt-budget=700000");
  setFlagsFromString("--semi-space-growth-factor=16 --no-parallel-scavenge");
}

function summary({ out, events, written, removed, unreleased }: GenerateResult): string[] {
  const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? "" : "s"}`;
  const done = [
    written.length > 0 && `wrote ${count(written.length, "file")}`,
    removed.length > 0 && `removed ${count(removed.length, "file")}`,
  ];
  const note = `note: not released: ${some(unreleased)}. Run \`outbox-schema release\` and generate again before you deploy.`;
  return [
    `${out}: ${count(events, "event")}, ${done.filter(Boolean).join(", ") || "up to date"}.`,
    ...(unreleased.length > 0 ? [note] : []),
  ];
}

function some(names: readonly string[]): string {
  return `${names.slice(0, 5).join(", ")}${names.length > 5 ? ` and ${names.length - 5} more` : ""}`;
}

function printFailure(error: unknown): void {
  const fix = error instanceof InputError && error.fix ? `  fix: ${error.fix}\n` : "";
  process.stderr.write(`error: ${messageOf(error).trim()}\n${fix}`);
}
