import type { Code } from "../emit/code.js";

// Not a property called `default`.
const DEFAULT_LABEL = /^default:(?:$| (?:return|throw|break)\b|.*\);$)/;
const SPACE = 32;
const margins: string[] = [];

/** Indents generated source by the brackets that open and close its lines. */
export function indent({ text }: Code): string {
  // A template or a continued string, as an upcaster may have, would change with its indentation.
  if (text.startsWith("const ") && /`|\\\n/.test(text)) return text;
  /** For each open bracket, the depth of its own line, and that of the statements after it. */
  const open: number[] = [];
  let result = "";
  let depth = 0;
  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    end = text.indexOf("\n", start);
    if (end < 0) end = text.length;
    let line = text.slice(start, end);
    if (text.charCodeAt(start) <= SPACE || text.charCodeAt(end - 1) <= SPACE) line = line.trim();
    if (line === "") continue;
    const first = line[0];
    let own = depth;
    if (first === "}" || first === "]" || first === ")") {
      depth = open.pop() ?? 0;
      own = open.pop() ?? 0;
    } else if ((first === "c" && line.startsWith("case ")) || (first === "d" && DEFAULT_LABEL.test(line))) {
      own = (open.at(-2) ?? 0) + 1;
      depth = own + 1;
    }
    margins[own] ??= `\n${"  ".repeat(own)}`;
    result = result === "" ? line : result + margins[own] + (first === "*" ? ` ${line}` : line);
    const last = line[line.length - 1];
    if (first === "*" || first === "/" || (last !== "{" && last !== "[" && last !== "(")) continue;
    open.push(own, depth);
    depth = own + 1;
  }
  return result;
}
