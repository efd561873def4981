import { relative, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { watch } from "chokidar";
import { openProject, SETTINGS_FILE } from "../history/project.js";
import { isListed } from "../history/tree.js";
import { isInside } from "../model/paths.js";
import { defaultSettings } from "../model/settings.js";

/** An editor's save, or a git checkout, is several changes. */
const QUIET_MS = 50;

/** Runs `work` now, and again after each change to the project's schemas, contracts or settings, until `signal` aborts. */
export async function watchProject(cwd: string, work: () => Promise<void>, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) await watchUntilSettingsChange(cwd, work, signal);
}

function inputFolders(cwd: string): string[] {
  let settings = defaultSettings;
  try {
    ({ settings } = openProject(cwd));
  } catch {
    // `work` reports the fault, and fixing it starts the watch again.
  }
  return [...settings.schemas, settings.contracts];
}

async function watchUntilSettingsChange(cwd: string, work: () => Promise<void>, signal: AbortSignal): Promise<void> {
  const inputs = inputFolders(cwd);
  const pathOf = (file: string): string => relative(cwd, file).replaceAll(sep, "/");
  const isInput = (path: string): boolean =>
    path.split("/").every(isListed) &&
    !/\.(js|d\.ts)$/.test(path) &&
    (/^[^/]+\.(json|yaml|lock)$/.test(path) ||
      inputs.some((folder) => isInside(folder, path) || isInside(path, folder)));
  const watcher = watch(cwd, { ignoreInitial: true, ignored: (file) => !isInput(pathOf(file)) });
  let running = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;
  const schedule = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      running = running.then(work);
    }, QUIET_MS);
  };
  try {
    await new Promise<unknown>((done, fail) => {
      signal.addEventListener("abort", done, { once: true });
      // Settings that were saved while the watch started give no event.
      watcher.on("ready", () => (isDeepStrictEqual(inputs, inputFolders(cwd)) ? schedule() : done(undefined)));
      watcher.on("error", fail);
      watcher.on("all", (_, file) => (pathOf(file) === SETTINGS_FILE ? done(file) : schedule()));
    });
  } finally {
    clearTimeout(timer);
    await Promise.all([watcher.close(), running]);
  }
}
