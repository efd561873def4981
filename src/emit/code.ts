import { quoted } from "../model/json.js";

/** JavaScript source that is known to be safe. Text from a schema only becomes `Code` by being quoted. */
export class Code {
  constructor(readonly text: string) {}
}

/** A list of parts takes a line each; `undefined` and `false` give nothing. */
export type Part = Code | string | number | bigint | true | null | undefined | false | readonly Part[];

/** Code with values in it: `Code` goes in as it is, and any string as a quoted literal. */
export function js(source: TemplateStringsArray, ...parts: Part[]): Code {
  let text = source[0] as string;
  for (let index = 0; index < parts.length; index++) text += render(parts[index]) + source[index + 1];
  return new Code(text);
}

function render(part: Part): string {
  if (part instanceof Code) return part.text;
  if (typeof part === "string") return quoted(part);
  if (part === undefined || part === false) return "";
  return Array.isArray(part) ? join(part, "\n").text : literal(part).text;
}

export function join(
  parts: readonly Part[],
  separator: "\n" | ", " | ",\n" | " && " | " || " | " + " | " | " | " & " | " else ",
): Code {
  // `Array.prototype.join` would copy the text again at each level of nesting.
  let text = "";
  for (const part of parts) {
    const piece = render(part);
    if (piece !== "") text = text === "" ? piece : text + separator + piece;
  }
  return new Code(text);
}

/** An expression for a JSON value, a `bigint`, any number, or bytes. */
export function literal(value: unknown): Code {
  if (typeof value === "string") return new Code(quoted(value));
  if (typeof value === "bigint") return new Code(`${value}n`);
  if (typeof value === "number") return new Code(Object.is(value, -0) ? "-0" : String(value));
  if (value instanceof Uint8Array) return new Code(`new Uint8Array([${value.join(", ")}])`);
  if (Array.isArray(value)) return js`[${join(value.map(literal), ", ")}]`;
  if (typeof value !== "object" || value === null) return new Code(JSON.stringify(value) ?? "undefined");
  const members = Object.entries(value).map(([name, member]) => js`${key(name)}: ${literal(member)}`);
  return members.length === 0 ? js`{}` : js`{ ${join(members, ", ")} }`;
}

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

/** A key in an object literal. A plain `__proto__` key would set the prototype. */
export function key(name: string): Code {
  if (name === "__proto__") return js`[${name}]`;
  return IDENTIFIER.test(name) ? new Code(name) : literal(name);
}

/** Reads an own property: a field called `constructor` or `__proto__` must not find `Object.prototype`'s. */
export function get(object: Code, name: string): Code {
  if (name in Object.prototype) return js`(Object.hasOwn(${object}, ${name}) ? ${object}[${name}] : undefined)`;
  return IDENTIFIER.test(name) ? js`${object}.${new Code(name)}` : js`${object}[${name}]`;
}

/** A statement that sets an own property. */
export function set(object: Code, name: string, value: Code): Code {
  if (name !== "__proto__")
    return js`${object}${IDENTIFIER.test(name) ? new Code(`.${name}`) : js`[${name}]`} = ${value};`;
  return js`Object.defineProperty(${object}, ${name}, { value: ${value}, enumerable: true, writable: true, configurable: true });`;
}

/** A local variable such as `f3`. The stem is the emitter's own word, never a schema's. */
export function local(stem: string, index: number): Code {
  return new Code(`${stem}${index}`);
}

/** A documentation comment that no text can end early. */
export function docComment(text: string): Code {
  const lines = text
    .trim()
    .replaceAll("*/", "*\\/")
    .split(/\r\n|[\n\r\u2028\u2029]/);
  return new Code(
    lines.length === 1 ? `/** ${lines[0]} */` : `/**\n${lines.map((line) => ` * ${line}`.trimEnd()).join("\n")}\n */`,
  );
}
