import type { EventReader } from "../codegen/reader.js";
import { currentVersion, type EventHistory } from "../model/contract.js";
import { isJsonObject } from "../model/json.js";
import { remembered } from "../model/remembered.js";
import type { Payload } from "../model/row.js";
import { fieldsOf } from "../rows/event-fields.js";
import { DecodeError } from "../runtime/errors.js";
import { sameValue } from "../runtime/same.js";
import type { Written } from "../runtime/written.js";
import type { Fault } from "./fault.js";
import { jsonOf } from "./json-payload.js";
import { replayRules } from "./rules.js";
import { undeclaredFault } from "./undeclared.js";

const EMPTY: Payload = { kind: "value", value: {} };

/** Finds JSON whose every property is undeclared, as when it is wrapped or in another case style. It would read as all defaults. */
export class ForeignPayloads {
  constructor(
    private readonly history: EventHistory,
    private readonly reader: EventReader,
  ) {}

  /** What `{}` reads as, if it does and the event has fields. A later version than ours may hold only new ones. */
  readonly #blank = remembered((schemaVersion: number | undefined): unknown => {
    const { history, reader } = this;
    const today = currentVersion(history);
    if ((schemaVersion ?? 0) > today.version || fieldsOf([today.contract]).fields.length === 0) return undefined;
    try {
      return reader.read(EMPTY, { schemaVersion });
    } catch (error) {
      if (error instanceof DecodeError) return undefined;
      throw error;
    }
  }, 100);

  /** By the decoded value alone. */
  mayBe(value: unknown, { schemaVersion }: Written): boolean {
    const blank = this.#blank(schemaVersion ?? undefined);
    if (!isJsonObject(blank) || !isJsonObject(value)) return false;
    // Nearly every row differs in its first field.
    for (const name in value) if (!sameValue(value[name], blank[name])) return false;
    return true;
  }

  faultOf(value: unknown, row: Written, payload: Payload): Fault | undefined {
    const json = this.mayBe(value, row) ? jsonOf(payload) : undefined;
    const names = isJsonObject(json) ? Object.keys(json) : [];
    if (names.length === 0 || !names.every((name) => undeclaredFault(this.history, name))) return undefined;
    return {
      rule: replayRules.undecodable,
      change: "unrecognised",
      message: `No property of the payload is a field of ${this.history.event}, so it would read as an event with nothing set.`,
      fix: "Check the row's type, whether its payload is wrapped, and the spelling of its keys.",
    };
  }
}
