import { InputError } from "../../model/input-error.js";
import type { SourceOptions } from "../part.js";
import { escapesInTable, statedEscapes, USE_COPY } from "./copy-text.js";
import type { FileFormat } from "./format.js";

interface Registration {
  /** Tried in order on the file's start, read as Latin-1 and past blank lines. */
  readonly begins: RegExp;
  load(): Promise<{ format: FileFormat }>;
}

const formats = {
  array: { begins: /^\[\s*(?:[{\]]|$)/, load: () => import("./json-array.js") },
  json: { begins: /^(?:\{(?![^\n]*\}\t[^\s])|<{7} |$)/, load: () => import("./json-lines.js") },
  console: {
    begins:
      /^(?:(?:CreateTime|LogAppendTime|Partition|Offset):-?\d|NO_TIMESTAMP|NO_HEADERS|[^\n]*\t"?\{\\?"[^"]|"\{\\"|null\r?\n|(?:[\w+/-]+={0,2}(?:\r?\n|$)){1,3}[\w+/=-]*\s*$|(?:[\w+/-]+={0,2}\r?\n){3})/,
    load: () => import("./console.js"),
  },
  csv: { begins: /^/, load: () => import("./csv.js") },
} satisfies Record<string, Registration>;

export type FormatName = keyof typeof formats;

const OTHER_FILES: readonly (readonly [start: string, what: string, fix?: string])[] = [
  ["PK\x03\x04", "a zip archive or a spreadsheet"],
  ["PGDMP", "a pg_dump archive", USE_COPY],
  ["toc.dat\0", "a pg_dump archive", USE_COPY],
  ["--\n-- PostgreSQL database", "a pg_dump script", USE_COPY],
  ["--\r\n-- PostgreSQL database", "a pg_dump script", USE_COPY],
  ["PGCOPY\n", "COPY's binary format", USE_COPY],
  ["Obj\x01", "an Avro container file"],
  ["PAR1", "a Parquet file"],
  ["\x28\xb5\x2f\xfd", "compressed with zstd"],
];

/** Names above a rule, or the expanded display. Long cells are wrapped in it, and nothing is quoted. */
const PSQL_TABLE = /^(?:\w[^\n,;\t]* \r?\n-{3,}(?:\+-+)*\r?\n |-\[ RECORD 1 \])/;

export function formatOf(head: Buffer, file: string, { dump }: SourceOptions): FormatName {
  const text = head.toString("latin1", 0, 16384).trimStart();
  const other = OTHER_FILES.find(([magic]) => text.startsWith(magic));
  if (other)
    throw new InputError(`this is ${other[1]}.`, {
      file,
      fix: other[2] ?? "Give JSON Lines or CSV, plain or gzipped.",
    });
  if (PSQL_TABLE.test(text)) throw new InputError("this is psql's table for the screen.", { file, fix: USE_COPY });
  if (dump === "csv" || dump === "console") return dump;
  if (!dump && /^(?:CreateTime|LogAppendTime|Partition|Offset):-?\d+\t/.test(text)) return "console";
  const hasTabs = /^[^{[\n][^\n]*\t/.test(text);
  if (hasTabs && (statedEscapes(file, dump) ?? escapesInTable(text, "\t")) === "copy") return "csv";
  if (dump || /\.(?:jsonl?|ndjson)(?:\.gz)?$/i.test(file)) return formats.array.begins.test(text) ? "array" : "json";
  if (/\.[ct]sv(?:\.gz)?$/i.test(file)) return "csv";
  return (Object.keys(formats) as FormatName[]).find((name) => formats[name].begins.test(text)) ?? "csv";
}

export async function loadFormat(name: FormatName): Promise<FileFormat> {
  return (await formats[name].load()).format;
}
