import { posix } from "node:path";
import { cleanText } from "../io/text.js";
import type { SchemaFiles } from "./format.js";

/** Schema files that are given as texts, by path. */
export function memoryFiles(texts: Readonly<Record<string, string>>): SchemaFiles {
  const files = new Map(
    Object.entries(texts).map(([path, text]) => [posix.normalize(path.replaceAll("\\", "/")), text]),
  );
  return {
    folders: [""],
    paths: [...files.keys()],
    read(path: string): string | undefined {
      const text = files.get(path);
      return text === undefined ? undefined : cleanText(text);
    },
  };
}
