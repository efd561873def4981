import type { Contract } from "../model/contract.js";
import type { Finding } from "../model/finding.js";
import type { Json } from "../model/json.js";
import type { ReadOptions, StructuralBreak } from "../model/structure.js";

/** The only files that a loader may read: a working tree, a git ref, or texts in memory. Paths use forward slashes. */
export interface SchemaFiles {
  /** The folders that imports are relative to; "" is the top. */
  readonly folders: readonly string[];
  /** Every file in those folders, whatever its format. */
  readonly paths: readonly string[];
  /** Decoded, with LF line ends. Also serves other files of the project, such as `buf.yaml`, and nothing outside it. */
  read(path: string): string | undefined;
}

/** A message, record or schema file that may be an event. */
export interface Definition {
  /** Unique within its format: a full name, or the path of a JSON Schema. */
  readonly id: string;
  /** The annotation's `type`, else the short name, else the file name up to the first dot. */
  readonly event: string;
  readonly file: string;
  readonly annotated: boolean;
  /** Only an annotation, or being asked for by name, makes it an event: a nested type, or a service's request. */
  readonly auxiliary: boolean;
  /** The file whose service or option makes it auxiliary. */
  readonly supports?: string;
  /** It is a file of several events, read as one schema. Only `diff` compares it, and nothing else counts it. */
  readonly whole?: boolean;
  /** The ids of all definitions that it reaches, however indirectly. */
  readonly uses: readonly string[];
  /** Every file whose text decides `contract()`, its own included. */
  readonly files: readonly string[];
  contract(): Contract;
}

/** All that the gate needs to know about one format. A method is only given contracts that its own format made. */
export interface SchemaFormat {
  /**
   * The definitions in the `roots`, in declaration order, reading other files only as they are referred to.
   * Throws `InputError`, with file and line, for a schema that does not parse or a reference that does not resolve.
   */
  load(files: SchemaFiles, roots: readonly string[]): Promise<Definition[]>;
  /** Reopens a `document`. Throws `InputError` if it is not one. */
  open(event: string, document: Json): Contract;
  /** Equal for two contracts that differ at most in docs, layout and order that does not reach the wire. */
  fingerprint(contract: Contract): string;
  /** The format's own `schema/` findings. */
  lint(contract: Contract): Finding[];
  /** Empty only if the reader is proven to read all that the writer can write, with no value changed. */
  read(writer: Contract, reader: Contract, options: ReadOptions): Promise<StructuralBreak[]>;
  /** Loads what `read` would load on first use. */
  warmUp?(): Promise<unknown>;
  /**
   * One self-contained schema file that loads to the same fingerprint, for registries and people. `enclosed` declares
   * nothing outside the event, so that the file can stand beside others that have the same types.
   */
  print(contract: Contract, options?: { readonly enclosed?: boolean }): string | Promise<string>;
}
