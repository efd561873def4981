import { grouped } from "../../model/words.js";
import type { Progress } from "./scan.js";

/** Runs `work` with a progress bar on standard error, if that is a terminal. */
export async function withProgress<T>(work: (onProgress?: (progress: Progress) => void) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work();
  const { SingleBar, Format } = (await import("cli-progress")).default;
  const bar = new SingleBar({
    clearOnComplete: true,
    // The default switches line wrapping off, and an interrupted run would leave the terminal so.
    linewrap: true,
    format: (options, { progress, eta }, { rows, share }: Progress) =>
      share === undefined
        ? `${grouped(rows)} rows`
        : `[${Format.BarFormat(progress, options)}] ${Math.floor(share * 100)}%  ${grouped(rows)} rows  ${eta} s left`,
  });
  bar.start(1, 0, { rows: 0 });
  try {
    return await work((progress) => bar.update(progress.share ?? 0, progress));
  } finally {
    bar.stop();
  }
}
