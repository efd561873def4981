import type { Row, RowOrigin } from "../../model/row.js";
import type { Envelope } from "../../runtime/envelope.js";
import type { Columns } from "../../runtime/envelope-columns.js";
import { asText, asTime, asVersion } from "../../runtime/envelope-values.js";
import { DecodeError } from "../../runtime/errors.js";
import { TextCache } from "../../runtime/json-bytes.js";
import { type Skimmer, skimCursor, skimFrom } from "../../runtime/json-skim.js";
import { type Batch, rowOf } from "../batch.js";
import type { RowInPlace, Skim, Take } from "../part.js";
import { cells, confirmEnd, IS_ASCII, IS_COUNT, IS_JSON, IS_NULL, IS_TEXT, NO_CELL, valueIn } from "./cell.js";
import type { Chunk } from "./format.js";
import { utcDateAt } from "./utc-date.js";

/** Where a scanner is. */
export interface Reading {
  readonly chunk: Chunk;
  readonly batch: Batch;
  line: number;
}

interface Type {
  readonly name: string | undefined;
  take: Take | undefined;
}

const { kinds, starts, ends } = cells;

/** The row that was scanned last, as one with these columns. It builds nothing that is not asked for. */
export class CellRow implements RowInPlace {
  schemaVersion: number | undefined;
  date: string | undefined;
  readonly payload: number;
  readonly #type: number;
  readonly #time: number;
  readonly #version: number;
  readonly #minReader: number;
  readonly #sequence: number;
  readonly #skim: Skim | undefined;
  readonly #types = new TextCache((): Type => ({ name: this.#typeName(), take: undefined }));
  #reading!: Reading;

  constructor(
    readonly columns: Columns,
    skim: Skim | undefined,
  ) {
    const { at, layout } = columns;
    const cellAt = (index: number): number => (index < 0 ? NO_CELL : index);
    this.payload = cellAt(at.payload);
    this.#type = cellAt(at.eventType);
    this.#time = cellAt(at.occurredAt);
    this.#version = cellAt(at.schemaVersion);
    this.#minReader = cellAt(at.minReader);
    this.#sequence = cellAt(at.aggregateVersion);
    this.#skim = !layout?.derive || layout.derivesOnlyAbsentPayload ? skim : undefined;
  }

  /** Whether the row was judged where it lies. */
  offer(reading: Reading): boolean {
    if (this.#skim === undefined || kinds[this.payload] !== IS_TEXT || kinds[this.#type] === IS_JSON) return false;
    if (!(this.#glance() || this.#look()) || !reading.batch.keepsAllOf(this.date)) return false;
    if (this.#reading !== reading) this.#reading = reading;
    const type = this.#types.get(starts[this.#type] as number, ends[this.#type] as number);
    type.take ??= this.#skim(type.name);
    return type.take?.(this) === true;
  }

  /** Sets the version and date as `envelope` would, if no cell is out of the ordinary. */
  #glance(): boolean {
    const time = this.#time;
    const counts =
      (kinds[this.#version] as number) | (kinds[this.#minReader] as number) | (kinds[this.#sequence] as number);
    if (counts > IS_COUNT) return false;
    this.schemaVersion = kinds[this.#version] === IS_NULL ? undefined : (valueIn(this.#version) as number);
    const date = kinds[time] === IS_ASCII ? utcDateAt(starts[time] as number, ends[time] as number) : undefined;
    if (date !== this.date) this.date = date;
    return date !== undefined || kinds[time] === IS_NULL;
  }

  #look(): boolean {
    try {
      for (const cell of [this.#minReader, this.#sequence]) asVersion(valueIn(cell), "");
      this.schemaVersion = asVersion(valueIn(this.#version), "");
      this.date = this.occurredAt?.slice(0, 10);
      return true;
    } catch (error) {
      if (error instanceof DecodeError) return false;
      throw error;
    }
  }

  #typeName(): string | undefined {
    const values = this.columns.names.map((_, cell) => (cell === this.#type ? valueIn(cell) : undefined));
    return this.columns.read(values).eventType;
  }

  get occurredAt(): string | undefined {
    return asTime(valueIn(this.#time), "");
  }

  get eventId(): string | undefined {
    return this.#textIn(this.columns.at.eventId);
  }

  get writerLayout(): string | undefined {
    return this.#textIn(this.columns.at.writerLayout);
  }

  #textIn(column: number): string | undefined {
    return column < 0 ? undefined : asText(valueIn(column));
  }

  get origin(): RowOrigin {
    return this.#reading.chunk.originAt(this.#reading.line);
  }

  decode(skim: Skimmer): unknown {
    const value = skimFrom(starts[this.payload] as number, skim);
    return value !== undefined && confirmEnd(this.payload, skimCursor.at) ? value : undefined;
  }

  /** Throws `DecodeError`. */
  envelope(): Envelope {
    return this.columns.read(this.columns.names.map((_, cell) => valueIn(cell)));
  }

  row(): Row {
    return rowOf(this.envelope(), this.origin);
  }
}
