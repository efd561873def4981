import { posix } from "node:path";
import type { Tree } from "../history/tree.js";
import { JsonFile } from "../io/json-file.js";
import { cleanText } from "../io/text.js";
import { canonicalJson } from "../model/json.js";
import { isLedgerFile } from "./protocol-outbox.js";

export type Texts = ReadonlyMap<string, string>;

/** The files of an event's ledger that are published, by name. */
export function ledgerTexts(tree: Pick<Tree, "read">, paths: readonly string[] = []): Texts {
  const published = paths.filter((path) => isLedgerFile(posix.basename(path)));
  return new Map(published.map((path) => [posix.basename(path), tree.read(path) ?? ""]));
}

/** The names that both have, with other content. Line ends and the layout of JSON do not count. */
export function differing(ours: Texts, theirs: Texts): string[] {
  const contentOf = (name: string, text: string): string =>
    name.endsWith(".json") ? canonicalJson(new JsonFile(name, cleanText(text)).value) : cleanText(text).trim();
  return [...ours].flatMap(([name, text]) => {
    const other = theirs.get(name) ?? text;
    return other === text || contentOf(name, other) === contentOf(name, text) ? [] : name;
  });
}
