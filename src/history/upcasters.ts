import { Script } from "node:vm";
import type { Upcaster, Version } from "../model/contract.js";
import { type Finding, finding } from "../model/finding.js";
import { digest } from "../model/hash.js";
import { InputError, messageOf } from "../model/input-error.js";
import { historyRules } from "./rules.js";
import type { Tree } from "./tree.js";

export function upcasterPath(folder: string, from: number, to: number): string {
  return `${folder}/v${from}-to-v${to}.ts`;
}

/** Turns an upcaster's TypeScript into one expression, which generated code and replay both embed. */
export async function compileUpcaster(file: string, source: string): Promise<Upcaster> {
  const conflict = source.split("\n").findIndex((line) => line.startsWith("<<<<<<< "));
  if (conflict >= 0)
    throw new InputError("the upcaster holds a merge conflict.", {
      file,
      line: conflict + 1,
      fix: "Resolve it, and run this again.",
    });
  const { transform } = await import("sucrase");
  let code: string;
  try {
    code = transform(source, { transforms: ["typescript", "imports"], disableESTransforms: true }).code;
  } catch (cause) {
    throw new InputError(messageOf(cause), { file, line: (cause as { loc?: { line: number } }).loc?.line ?? 1, cause });
  }
  const lines = code.split("\n");
  const importing = lines.findIndex((line) => /= require\(['"]/.test(line));
  if (importing >= 0) {
    const fix = "Use its second argument, `tools`, or copy the code in. `import type` is fine.";
    throw new InputError("an upcaster cannot import code, since it is copied into generated codecs.", {
      file,
      line: importing + 1,
      fix,
    });
  }
  if (!/\bexports\. ?default =/.test(code))
    throw new InputError("an upcaster must export its function as the default.", { file, line: 1 });
  requireValid(file, code);
  if (withoutReminders(source) !== source)
    return { file, javascript: `(old, tools) => ${UNWRITTEN}"see the todo lines at its top")` };
  return {
    file,
    javascript: `((exports) => {\n${code.replace(/\n{3,}/g, "\n\n").trim()}\nreturn exports.default;\n})({})`,
  };
}

/** Stripping types finds only some syntax errors, and any other would keep all generated code from loading. */
function requireValid(file: string, code: string): void {
  try {
    new Script(`(exports) => {${code}\n}`, { filename: "upcaster" });
  } catch (cause) {
    const line = /^upcaster:(\d+)/.exec((cause as Error).stack ?? "")?.[1] ?? 1;
    throw new InputError(messageOf(cause), { file, line: Number(line), cause });
  }
}

/** Parts an upcaster's code from its types. */
export const TYPES_HEADING = "// The types of both versions. `release` writes them again with a draft.";

const DERIVED = /^\/\/ Derived by `outbox-schema release`(?: \((\w+)\))?.*/;
const BEGUN = /^\/\/ Begun by `outbox-schema release` \((\w+)\).*/;

// A formatter is no editor.
function checksumOf(code: string): string {
  return digest(code.replace(/[\s"',;()]/g, "")).slice(0, 8);
}

/** `code` under a first line that says that `release` derived it. */
export function asDerived(code: string): string {
  return `// Derived by \`outbox-schema release\` (${checksumOf(code)}). Once you edit it, it counts as yours.${code}`;
}

/** `code` under a first line that says that a person has to finish it. */
export function asBegun(code: string): string {
  return `// Begun by \`outbox-schema release\` (${checksumOf(code)}). \`check\` proves it on the stored rows, once no \`todo\` is left.${code}`;
}

/** Whether `release` derived the upcaster, and nobody has edited it since. */
export function isDerived(source: string): boolean {
  return isUnedited(source, DERIVED);
}

function isUnedited(source: string, heading: RegExp): boolean {
  const [line, checksum] = heading.exec(source) ?? [];
  const [code = ""] = source.slice(line?.length).split(TYPES_HEADING);
  return line !== undefined && (checksum === undefined || checksum === checksumOf(code));
}

/** What stands in an upcaster for a value that a person has yet to work out. */
export const UNWRITTEN = "tools.todo(";

const REMINDERS = /^\/\/ tools\.todo\(.*\r?\n/gm;

/** A line above a person's code, which holds the upcaster back until they delete it. `path` is a literal. */
export function reminderOf(path: string): string {
  return `// ${UNWRITTEN}${path}): it is new, gone or changed since this was written. See to it, then delete this line.\n`;
}

function withoutReminders(source: string): string {
  return source.replace(REMINDERS, "");
}

/** Whether a person has written any of the upcaster. */
export function isHandWritten(source: string): boolean {
  const own = withoutReminders(source);
  return own !== "" && !isDerived(own) && !isUnedited(own, BEGUN);
}

/** A finding for each of these versions' upcasters that still has such a place. */
export function unwrittenUpcasters(event: string, versions: readonly Version[], files: Pick<Tree, "read">): Finding[] {
  return versions
    .flatMap(({ upcaster, rollback }) => [upcaster ?? [], rollback?.upcaster ?? []].flat())
    .filter(({ javascript }) => javascript.includes(UNWRITTEN))
    .map(({ file }) =>
      finding(historyRules.upcasterUnproven, {
        event,
        change: `${file} unwritten`,
        message: "This upcaster is not filled in yet.",
        location: { file, line: (files.read(file) ?? "").split(UNWRITTEN)[0]?.split("\n").length ?? 1 },
      }),
    );
}

/** The `--rename`s that an upcaster was written with. The ledger does not keep them, so its comments do. */
export function renamesIn(source: string): [path: string, name: string][] {
  const lines = source.matchAll(
    /\/\/ --rename ("(?:[^"\\\n]|\\["\\nrt]|\\u[\da-f]{4})*")=("(?:[^"\\\n]|\\["\\nrt]|\\u[\da-f]{4})*")/g,
  );
  return Array.from(lines, ([, path = "", name = ""]) => [JSON.parse(path), JSON.parse(name)]);
}
