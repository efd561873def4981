import { createReadStream, createWriteStream, mkdtempSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { cleaningUp } from "../io/interrupts.js";
import { sourceKind } from "../rows/index.js";

/** Runs `work` with a private folder, which is removed however that ends. */
export function withScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = realpathSync.native(mkdtempSync(join(tmpdir(), "outbox-schema-init-")));
  return cleaningUp(
    () => work(folder),
    () => rmSync(folder, { recursive: true, force: true }),
  );
}

/** The source, in a form that can be read again and from any folder. A pipe is copied into `scratch`. */
export async function rereadable(source: string, cwd: string, scratch: string): Promise<string> {
  if (sourceKind(source) !== "file") return source;
  const path = resolve(cwd, source);
  const kind = source === "-" ? undefined : statSync(path, { throwIfNoEntry: false });
  if (source !== "-" && (!kind || kind.isFile() || kind.isDirectory())) return path;
  const copy = join(scratch, "piped");
  await pipeline(source === "-" ? process.stdin : createReadStream(path), createWriteStream(copy));
  return copy;
}
