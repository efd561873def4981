import { type ChildProcess, type ExecFileException, execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onExit } from "signal-exit";
import { eventKeys, fieldKeys } from "../../../model/annotations.js";
import { InputError } from "../../../model/input-error.js";
import { didYouMean } from "../../../model/suggest.js";
import { snakeCase } from "../document.js";
import { placeIn, type Source } from "./sources.js";

const MAX_OUTPUT_BYTES = 500_000_000;
const MAX_MINUTES = 5;
const SMALL_INPUT_CHARACTERS = 50_000;

/** The platform's own binary: buf's npm wrapper would start a second Node, and may need its install script. */
function bufBinary(): string {
  const { platform, arch } = process;
  const linuxNames: Record<string, string> = { arm64: "aarch64", arm: "armv7" };
  const name = `@bufbuild/buf-${platform}-${(platform === "linux" && linuxNames[arch]) || arch}`;
  try {
    const wrapper = createRequire(import.meta.url).resolve("@bufbuild/buf/package.json");
    return createRequire(wrapper).resolve(`${name}/bin/buf${platform === "win32" ? ".exe" : ""}`);
  } catch (cause) {
    throw new InputError(`the Protobuf compiler, ${name}, is not installed.`, {
      fix: "Install outbox-schema again on this platform, with optional dependencies.",
      cause,
    });
  }
}

/** Compiles `sources`, which include all that they import, to a `FileDescriptorSet` with source positions. */
export async function runBuf(sources: readonly Source[], format: "json" | "binpb"): Promise<Buffer> {
  const binary = bufBinary();
  const folder = mkdtempSync(join(tmpdir(), "outbox-schema-"));
  let child: ChildProcess | undefined;
  const cleanUp = (): void => {
    child?.kill("SIGKILL");
    rmSync(folder, { recursive: true, force: true, maxRetries: 2 });
  };
  const forget = onExit(cleanUp);
  try {
    // With a configuration of its own, buf looks at no other folder and has no dependency to fetch.
    writeFileSync(join(folder, "buf.yaml"), "version: v2\n");
    for (const { name, text } of sources) writeFileSync(join(folder, name), text);
    const args = ["build", "--as-file-descriptor-set", "--error-format=json", `--output=-#format=${format}`];
    // A third of a small compile goes to collecting garbage that the exit would free anyway.
    const small = sources.reduce((sum, { text }) => sum + text.length, 0) < SMALL_INPUT_CHARACTERS;
    const GOGC = small ? "off" : "200";
    // By a full path, a compiler that outlives an interrupt would make the removed folder again.
    const env = { SystemRoot: process.env.SystemRoot, BUF_CACHE_DIR: ".", BUF_CONFIG_DIR: ".", GOGC };
    return await new Promise((resolve, reject) => {
      const options = {
        cwd: folder,
        env,
        encoding: "buffer",
        maxBuffer: MAX_OUTPUT_BYTES,
        timeout: MAX_MINUTES * 60_000,
        killSignal: "SIGKILL",
      } as const;
      child = execFile(binary, args, options, (error, stdout, stderr) =>
        error ? reject(compileError(`${stderr}${stdout.subarray(0, 65_536)}`, sources, error)) : resolve(stdout),
      );
    });
  } finally {
    forget();
    cleanUp();
  }
}

interface Diagnostic {
  readonly path?: string;
  readonly start_line?: number;
  readonly start_column?: number;
  readonly end_column?: number;
  readonly message: string;
}

function compileError(output: string, sources: readonly Source[], cause: ExecFileException): InputError {
  if (cause.killed) return new InputError(`the Protobuf compiler did not finish in ${MAX_MINUTES} minutes.`, { cause });
  const byName = new Map(sources.map((source) => [source.name, source]));
  const restore = (text: string): string =>
    text.replace(/source-\d+\.proto/g, (name) => byName.get(name)?.path ?? name);
  const lines = output.split("\n");
  const first = lines.find((line) => line.startsWith("{") && line.endsWith("}"));
  if (!first) return new InputError(`the Protobuf compiler failed: ${restore(lines[0] || cause.message)}`, { cause });

  const {
    path = "",
    start_line: line = 1,
    start_column: column = 1,
    end_column,
    message,
  }: Diagnostic = JSON.parse(first);
  const source = byName.get(path);
  const words = source?.text.split("\n")[line - 1]?.slice(column - 1, (end_column ?? column) - 1) ?? "";
  const place = source ? placeIn(source, line, column) : { file: path, line, column };
  // Such a character is often invisible, as a pasted no-break space is.
  const stray = message === "unrecognized token" ? /[^ -~]/u.exec(words)?.[0].codePointAt(0) : undefined;
  if (stray !== undefined) {
    const code = stray.toString(16).toUpperCase().padStart(4, "0");
    return new InputError(`the character U+${code} may stand only in a comment or a string.`, place);
  }
  const keys = annotationKeys(message);
  if (!keys) return new InputError(`${restore(message)}.`, { ...place, fix: fixFor(message) });
  const key = /field `(\w+)`/.exec(message)?.[1] ?? /\w+/.exec(words)?.[0] ?? words;
  return new InputError(`"${key}" is not an annotation key.${didYouMean(key, keys)}`, {
    ...place,
    fix: `The keys here are ${keys.join(", ")}.`,
  });
}

/** The keys that the annotation takes, if the message is about one that it does not. */
function annotationKeys(message: string): string[] | undefined {
  const options = /^cannot (?:find|resolve) message field .*`outbox\.v1\.(Event|Field|Value)Options`/.exec(
    message,
  )?.[1];
  if (options === undefined) return undefined;
  if (options === "Value") return ["meaning"];
  const keys = Object.keys(options === "Event" ? eventKeys : fieldKeys);
  return keys.filter((key) => key !== "values").map(snakeCase);
}

function fixFor(message: string): string | undefined {
  if (/^expected `google\.protobuf\.\w+Options` extension, found message/.test(message))
    return "This option belongs elsewhere: (outbox.v1.event) goes on a message, (outbox.v1.value) on an enum's value, and (outbox.v1.field), also for `open`, on a field.";
  if (!/cannot find `\.?outbox\./.test(message)) return undefined;
  return 'Add `import "outbox/v1/annotations.proto";`. Its options are (outbox.v1.event), (outbox.v1.field) and (outbox.v1.value).';
}
