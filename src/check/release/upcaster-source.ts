import { indent } from "../../codegen/layout.js";
import { TypePrinter } from "../../codegen/typescript.js";
import { Code, js, literal } from "../../emit/code.js";
import {
  asBegun,
  asDerived,
  isHandWritten,
  reminderOf,
  renamesIn,
  TYPES_HEADING,
  UNWRITTEN,
} from "../../history/upcasters.js";
import type { Contract } from "../../model/contract.js";
import type { RecordShape } from "../../model/shape.js";
import { type DeriveOptions, derive } from "./derive.js";

const TOOLS = `export interface Tools {
  /**
   * \`value × times / per\`, exactly. It throws if the result does not fit the type. \`money\` first drops a float's noise.
   * A \`float\`, as any other fraction in a \`number\` is, becomes the nearest one.
   */
  rescale<As extends "number" | "bigint" | "decimal">(
    value: number | bigint | string,
    as: As,
    times?: bigint | number,
    per?: bigint | number,
    kind?: "money" | "float",
  ): { number: number; bigint: bigint; decimal: string }[As];
  /** How many minor units make a major one: 100 for EUR, 1 for JPY, 1,000 for KWD. */
  minorUnits(currency: unknown): bigint;
  todo(what: string): never;
}`;

export interface UpcasterOptions extends Omit<DeriveOptions, "typeOf"> {
  /** Asks for a file to fill in even if all of it could be derived. */
  readonly manual: boolean;
  /** The file of a draft that this one replaces. What a person wrote in it is kept. */
  readonly draft?: string;
  /** The fields that are not as the draft's author saw them. */
  readonly changed?: readonly string[];
}

/** An upcaster's TypeScript file: self-contained, and typed for both versions. */
export function upcasterSource(
  older: Contract,
  newer: Contract,
  { manual, draft = "", changed = [], ...options }: UpcasterOptions,
): { source: string; lossy: readonly string[]; isKept: boolean } {
  const printer = new TypePrinter().declare("Old", older.shape).declare("New", newer.shape);
  const names = new Map<RecordShape, string>();
  const typeOf = (side: "Old" | "New", record: RecordShape): Code => {
    if (record === older.shape || record === newer.shape) return new Code(side);
    if (!names.has(record))
      printer.declare(names.set(record, `${side}Part${names.size + 1}`).get(record) ?? "", record);
    return new Code(names.get(record) ?? "");
  };
  const renames = new Map([...renamesIn(draft), ...options.renames]);
  const { body, helpers, lossy } = derive(older, newer, { ...options, renames, typeOf });
  const reminder = manual && js`tools.todo("write the conversion, then delete this line");`;
  const functions = [
    js`export default function upcast(old: Old, tools: Tools): New {\n${[reminder, js`return ${body};`]}\n}`,
    ...helpers,
  ]
    .map(indent)
    .join("\n\n");
  const renamed = [...renames]
    .map(([path, name]) => `\n// --rename ${literal(path).text}=${literal(name).text}`)
    .join("");
  const code = `${renamed}\n${functions}`;
  const own = functions.includes(UNWRITTEN) ? asBegun(code) : asDerived(code);
  const written = handWritten(draft, changed);
  return {
    source: `${written ?? own}\n\n${TYPES_HEADING}\n${printer.print()}\n\n${TOOLS}\n`,
    lossy: manual || written ? [] : lossy,
    isKept: written !== undefined,
  };
}

/** A draft's code, if a person wrote any of it. It would drop or misread the `changed` fields in silence, so each becomes a `todo`. */
function handWritten(draft: string, changed: readonly string[]): string | undefined {
  const [code = ""] = draft.split(TYPES_HEADING);
  return isHandWritten(code)
    ? changed.map((path) => reminderOf(literal(path).text)).join("") + code.trimEnd()
    : undefined;
}
