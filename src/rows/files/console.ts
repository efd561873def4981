import { EnvelopeReader, type KafkaRecord } from "../../runtime/envelope.js";
import { COLUMN_NAMES } from "../../runtime/envelope-layouts.js";
import { plainName } from "../../runtime/envelope-values.js";
import { unwrapPayload } from "../../runtime/payload.js";
import { escapesInCells, escapesInTable, USE_COPY } from "./copy-text.js";
import { type ChunkReader, countLines, type Dialect, errorAt, type FileFormat, truncated } from "./format.js";

interface ConsoleDialect extends Dialect {
  /** What every record begins with. Where it is empty, each line is a record; otherwise a value may span lines. */
  readonly label: string;
  /** Which of the unlabelled fields stand before the value. */
  readonly headers: boolean;
  readonly key: boolean;
  /** A bare key and value look like two columns of a table. */
  readonly mayBeCopy: boolean;
}

const LABELS = /^(?:(?:(?:CreateTime|LogAppendTime):(-?\d+)|NO_TIMESTAMP)\t)?(?:Partition:(\d+)\t)?(?:Offset:(\d+)\t)?/;
/** It goes to standard error, and so is in a dump that was copied from the terminal. */
const FAREWELL = /(?<=^|\n)(?:\^C)?Processed a total of \d+ messages\s*$/;
const KNOWN_HEADERS = new Set<string>(Object.values(COLUMN_NAMES).flat());

/** What `kafka-console-consumer` prints, with any of its `print.*` properties, and bare values in base64. */
export const format: FileFormat<ConsoleDialect> = {
  seekable: true,
  dialect(head, _file, { dump }): ConsoleDialect {
    const first = head.toString("latin1").trimStart().split("\n", 1)[0] ?? "";
    const fields = first.replace(LABELS, "").split("\t").slice(0, -1);
    const headers = looksLikeHeaders(fields[0] ?? "");
    const key = /^[ -~\x80-\xff]*$/.test(fields[headers ? 1 : 0] ?? "\n");
    const label = /^(?:CreateTime|LogAppendTime|Partition|Offset):/.exec(first)?.[0] ?? "";
    const isBare = !dump && label === "" && !headers && key;
    return {
      skip: 0,
      label,
      headers,
      key,
      mayBeCopy: isBare && escapesInTable(head.toString("latin1"), "\t") !== "json",
    };
  },
  nextRecord: (bytes, from, { label }) => bytes.indexOf(`\n${label}`, from - 1) + 1 || -1,
  reader(dialect, options): ChunkReader {
    const envelopes = new EnvelopeReader(options);
    return ({ bytes, last, originAt }, batch) => {
      let line = 0;
      // Values are raw bytes, and Latin-1 keeps each one.
      const text = bytes.toString("latin1").replace(FAREWELL, "");
      for (const record of text.split(new RegExp(`(?<=\\n)(?=${dialect.label})`))) {
        if (dialect.mayBeCopy && record.includes("\\") && escapesInCells(record.trimEnd().split("\t")) !== "json") {
          const fix = `${USE_COPY}. If \\copy did not write it, pass --dump console.`;
          throw errorAt(originAt(line), "the row's backslashes could be its own, or COPY's text format's.", fix);
        }
        if (record.trim() !== "") {
          if (last && !record.endsWith("\n") && !/\}"?$|null$/.test(record)) throw truncated(originAt(line));
          try {
            batch.add(envelopes.message(messageOf(record, dialect)), originAt(line));
          } catch (error) {
            batch.refuse(error, originAt(line));
          }
        }
        line += countLines(record);
      }
      return line;
    };
  },
};

function looksLikeHeaders(field: string): boolean {
  const names = headerPairs(field).map(([name]) => plainName(name));
  return field === "NO_HEADERS" || names.some((name) => KNOWN_HEADERS.has(name.replace(/^ce/, "")) || names.length > 1);
}

/** A comma within a value, as in JSON, does not begin a header. */
function headerPairs(field: string): [string, Buffer][] {
  return field.split(/,(?=[\w.-]+:)/).flatMap((pair): [string, Buffer][] => {
    const colon = pair.indexOf(":");
    return colon > 0 ? [[pair.slice(0, colon), Buffer.from(pair.slice(colon + 1), "latin1")]] : [];
  });
}

function messageOf(record: string, dialect: ConsoleDialect): KafkaRecord {
  const [labels = "", timestamp, partition, offset] = LABELS.exec(record) ?? [];
  const fields = record.slice(labels.length).replace(/\n$/, "").split("\t");
  const headers = dialect.headers ? Object.fromEntries(headerPairs(fields.shift() ?? "")) : {};
  const key = dialect.key ? fields.shift() : undefined;
  const value = fields.join("\t").replace(/^(["{].*["}]|null|[\w+/=-]+)\s+$/s, "$1");
  const encoded = /^[\w+/=-]+$/.test(value) ? unwrapPayload(value) : undefined;
  return {
    timestamp,
    partition: partition === undefined ? undefined : Number(partition),
    offset,
    headers,
    key: key === undefined || key === "null" ? null : Buffer.from(key, "latin1"),
    value: value === "null" ? null : encoded?.kind === "bytes" ? encoded.bytes : Buffer.from(value, "latin1"),
  };
}
