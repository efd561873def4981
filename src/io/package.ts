import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

// The bundle sits one folder below the package's root, and this source file two.
const above = dirname(dirname(fileURLToPath(import.meta.url)));
const root = existsSync(join(above, "package.json")) ? above : dirname(above);

/** The absolute path of a file that ships with the package, such as `assets/…` or `dist/…`. */
export function packageFile(path: string): string {
  return join(root, path);
}

export function packageVersion(): string {
  return (JSON.parse(readFileSync(packageFile("package.json"), "utf8")) as { version: string }).version;
}
