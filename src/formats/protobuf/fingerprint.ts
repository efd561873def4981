import { digest } from "../../model/hash.js";
import { canonicalJson } from "../../model/json.js";
import { byNumber, isMessageType, type ProtobufDocument, reachedTypes, typeTable } from "./document.js";

const known = new WeakMap<ProtobufDocument, string>();

/** Types are told apart by the order in which field numbers reach them; only a built-in type's name counts. */
export function fingerprintOf(document: ProtobufDocument): string {
  const fingerprint = known.get(document) ?? digest(canonicalJson(essence(document)));
  known.set(document, fingerprint);
  return fingerprint;
}

function essence(document: ProtobufDocument): object[] {
  const table = typeTable(document);
  const types = reachedTypes(document.messages[0], (reference) => table.get(reference));
  const places = new Map(types.map((type, index) => [`.${type.name}`, index]));
  return types.map((type) => {
    const common = { ...type, doc: undefined, name: type.import && type.name };
    if (isMessageType(type)) {
      const fields = type.fields
        .toSorted(byNumber)
        .map((field) => ({ ...field, doc: undefined, type: places.get(field.type) ?? field.type }));
      return { ...common, fields };
    }
    // The first value is the default, and the first of several aliases is the one that is written.
    const values = type.values.toSorted(byNumber).map((value) => ({ ...value, doc: undefined }));
    return { ...common, values, first: type.values[0]?.number };
  });
}
