import { type DescMessage, fromBinary, fromJson, type JsonValue, toBinary, toJson } from "@bufbuild/protobuf";
import { type ReflectMessage, reflect } from "@bufbuild/protobuf/reflect";
import { messageOf } from "../../../model/input-error.js";
import type { Payload } from "../../../model/row.js";
import type { StructuralBreak } from "../../../model/structure.js";
import { parseExactJson } from "../../../runtime/exact-json.js";
import type { Assignment, Route, Trial } from "./claim.js";
import type { Wire } from "./leaf.js";
import { keysIn, messagesAt, type Seen, sameValue, seenAt, shown, valuesIn } from "./observe.js";
import { defaultOf, eventWith } from "./samples.js";

export type Witness = NonNullable<StructuralBreak["witness"]>;

/** No JavaScript string encodes to invalid UTF-8, so this one is written and its bytes are then spoilt. */
export const INVALID_UTF8 = "\u{10fffd}";

const MAX_STORED_ROWS = 2000;
const MAX_STORED_ATTEMPTS = 200;

type Encoded = Uint8Array | JsonValue;

interface StoredRow {
  readonly wire: Wire;
  readonly encoded: Encoded;
  readonly payload: unknown;
  readonly written: ReflectMessage;
}

/** Tries claims out on the reference library. */
export class Witnesses {
  #rows: StoredRow[] | undefined;

  constructor(
    readonly writer: DescMessage,
    readonly reader: DescMessage,
    readonly stored: () => readonly Payload[] = () => [],
  ) {}

  /** A stored row that shows the break. Its values are first tried alone, so that no other break is taken for it. */
  fromStored(trial: Trial): Witness | undefined {
    if (trial.retired) return undefined;
    this.#rows ??= this.stored()
      .slice(0, MAX_STORED_ROWS)
      .flatMap((payload) => this.#accept(payload) ?? []);
    let attempts = MAX_STORED_ATTEMPTS;
    for (const { wire, encoded, payload, written } of this.#rows) {
      if (wire !== trial.wire) continue;
      for (const message of messagesAt(written, trial.within)) {
        if (!trial.fields.every((field) => message.isSet(field) === !trial.unset)) continue;
        if (attempts-- === 0) return undefined;
        const fields = trial.unset ? [] : trial.fields;
        const own = fields.map((field) => ({ field, values: valuesIn(message, field), keys: keysIn(message, field) }));
        const alone = this.#tryQuietly(trial, own);
        if (alone && this.#outcome(trial, encoded, written)) return { payload, outcome: alone.outcome };
      }
    }
    return undefined;
  }

  /** The smallest payload that shows the break. Throws if none can be written. */
  madeUp(trial: Trial): Witness | undefined {
    for (const probe of trial.probes()) {
      const witness = this.#try(trial, probe);
      if (witness) return witness;
    }
    return undefined;
  }

  #accept(stored: Payload): StoredRow | undefined {
    try {
      if (stored.kind === "bytes") {
        const { bytes } = stored;
        return { wire: "binary", encoded: bytes, payload: payloadOf(bytes), written: decode(this.writer, bytes) };
      }
      const payload = stored.kind === "text" ? parseExactJson(stored.text) : stored.value;
      const encoded = JSON.parse(
        JSON.stringify(payload, (_, value) => (typeof value === "bigint" ? `${value}` : value)),
      );
      return { wire: "json", encoded, payload, written: decode(this.writer, encoded) };
    } catch {
      // Another version wrote it.
      return undefined;
    }
  }

  #tryQuietly(trial: Trial, probe: readonly Assignment[]): Witness | undefined {
    try {
      return this.#try(trial, probe);
    } catch {
      // The row holds a value that the writer reads but would not write.
      return undefined;
    }
  }

  #try(trial: Trial, probe: readonly Assignment[]): Witness | undefined {
    const { desc, message } = eventWith(trial.retired ? this.reader : this.writer, trial.within, probe);
    const encoded =
      trial.wire === "json"
        ? toJson(desc, message, { useProtoFieldName: trial.protoNames === true })
        : spoilt(toBinary(desc, message));
    const outcome = this.#outcome(trial, encoded, decode(this.writer, encoded));
    return outcome === undefined ? undefined : { payload: payloadOf(encoded), outcome };
  }

  /** What the reader does, if that is not to read what was written. */
  #outcome(trial: Trial, encoded: Encoded, written: ReflectMessage): string | undefined {
    let read: ReflectMessage;
    try {
      read = decode(this.reader, encoded);
    } catch (error) {
      if (/call stack/.test(messageOf(error))) throw error;
      return `fails: ${messageOf(error)}`;
    }
    const { field, outer } = trial.read;
    if (trial.unset === "required") {
      // The reference library checks required fields only when it writes.
      const lacks = messagesAt(read, outer).some((message) => !message.isSet(field));
      return lacks ? `fails: the required field ${field.name} is not set` : undefined;
    }
    const look = (event: ReflectMessage, route: Route): Seen[] =>
      trial.unset === "default" ? seenOrDefault(event, route) : seenAt(event, route, trial.part);
    const got = look(read, trial.read);
    if (trial.strays && got.length > 0) return `takes it for ${field.name}, and reads ${shown(got)}`;
    const sent = trial.written ? look(written, trial.written) : [];
    const same = sent.length === got.length && sent.every((each, at) => sameValue(each, got[at] as Seen, trial.wire));
    return same ? undefined : `reads ${shown(got)} where ${shown(sent)} was ${trial.unset ? "meant" : "written"}`;
  }
}

function seenOrDefault(event: ReflectMessage, { field, outer }: Route): Seen[] {
  return messagesAt(event, outer).map((message) => ({
    type: field,
    value: message.isSet(field) ? message.get(field) : defaultOf(field),
  }));
}

function decode(type: DescMessage, encoded: Encoded): ReflectMessage {
  const binary = encoded instanceof Uint8Array;
  return reflect(type, binary ? fromBinary(type, encoded) : fromJson(type, encoded, { ignoreUnknownFields: true }));
}

function payloadOf(encoded: Encoded): unknown {
  return encoded instanceof Uint8Array ? Buffer.from(encoded).toString("base64") : encoded;
}

function spoilt(bytes: Uint8Array): Uint8Array {
  const at = Buffer.from(bytes).indexOf(INVALID_UTF8);
  return at < 0 ? bytes : bytes.fill(0xff, at, at + Buffer.byteLength(INVALID_UTF8));
}
