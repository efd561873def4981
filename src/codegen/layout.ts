import type { Code } from "../emit/code.js";

/** Indents generated source by the brackets that open and close its lines. */
export function indent({ text }: Code): string {
  // A template or a continued string, as an upcaster may have, would change with its indentation.
  if (!text.startsWith("/**") && /`|\\\n/.test(text) && /^const /.test(text)) return text;
  /** For each open bracket, the depth of the lines inside it, and whether a `case` has begun there. */
  const open: { depth: number; inCase: boolean }[] = [];
  let result = "";
  for (const raw of text.split("\n")) {
    const line = raw.trim();
    if (line === "") continue;
    const comment = line.startsWith("*") || line.startsWith("/*") || line.startsWith("//");
    const closed = !comment && "}])".includes(line.charAt(0)) ? open.pop() : undefined;
    const block = open.at(-1);
    const label = line.startsWith("case ") || line.startsWith("default:");
    if (block && label && /^case |^default:( \{| (return|throw|break)\b.*|.*;)?$/.test(line)) block.inCase = true;
    const depth = closed ? closed.depth - 1 : (block?.depth ?? 0) + (block?.inCase && !label ? 1 : 0);
    result += `${"  ".repeat(depth)}${line.startsWith("*") ? " " : ""}${line}\n`;
    if (!comment && "{[(".includes(line.charAt(line.length - 1))) open.push({ depth: depth + 1, inCase: false });
  }
  return result.slice(0, -1);
}
