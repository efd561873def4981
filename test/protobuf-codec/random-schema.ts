import fc from "fast-check";

const KEYS = "int32 sint32 sfixed32 uint32 fixed32 int64 sint64 sfixed64 uint64 fixed64 bool string".split(" ");
const PACKABLE = [...KEYS.slice(0, -1), "float", "double", "Kind", "Sparse"];
const WELL_KNOWN = "Timestamp Duration FieldMask Any Struct Value ListValue Empty Int64Value FloatValue BytesValue";
const IMPORTS = "timestamp duration field_mask any struct empty wrappers".split(" ");
const NAMES = "id payment_id __proto__ constructor class toString value b p depth a_1 HTTPCode end tag json".split(" ");
const NUMBERS = [1, 2, 3, 4, 5, 6, 7, 15, 16, 17, 2047, 2048, 262144, 2 ** 28, 2 ** 29 - 1];

export const MESSAGES = ["M0", "M1", "M2"];

/** A file whose messages, `MESSAGES`, use every kind of field that its syntax has. */
export function randomSchema(pick, packageName, syntax, { wellKnown = true } = {}) {
  const oneOf = (choices) => pick(fc.constantFrom(...choices));
  const sometimes = (text) => (pick(fc.nat(2)) === 1 ? [text] : []);
  const messageTypes = [
    ...MESSAGES,
    ...(wellKnown ? WELL_KNOWN.split(" ").map((name) => `google.protobuf.${name}`) : []),
  ];

  function field(name, number, place) {
    const type = oneOf(oneOf([PACKABLE, PACKABLE, ["string", "bytes"], messageTypes]));
    const isMessage = messageTypes.includes(type);
    const form = place ?? oneOf(["plain", "plain", "optional", "required", "repeated", "repeated", "map", "group"]);
    const options = sometimes(`json_name = "j\\"${number}"`);
    let label = { repeated: "repeated ", oneof: "", map: "" }[form] ?? (syntax === "proto2" ? "optional " : "");
    if (form === "group" && syntax === "proto2")
      return `${oneOf(["optional", "repeated"])} group G${number} = ${number} { optional M0 inner = 1; repeated sint64 n = 2; }`;
    if (form === "optional" && syntax === "proto3") label = "optional ";
    if (form === "required" && !isMessage && syntax === "proto2") label = "required ";
    const repacked = form === "repeated" && PACKABLE.includes(type);
    if (repacked && syntax !== "edition") options.push(...sometimes(`packed = ${syntax === "proto2"}`));
    if (syntax === "edition") {
      if (repacked) options.push(...sometimes("features.repeated_field_encoding = EXPANDED"));
      if (form === "required" && !isMessage) options.push("features.field_presence = LEGACY_REQUIRED");
      if (form === "plain" && !isMessage && type !== "Sparse") options.push("features.field_presence = IMPLICIT");
      if (form !== "map" && MESSAGES.includes(type))
        options.push(...sometimes("features.message_encoding = DELIMITED"));
    }
    const declared = form === "map" ? `map<${oneOf(KEYS)}, ${type}>` : label + type;
    return `${declared} ${name} = ${number}${options.length > 0 ? ` [${options.join(", ")}]` : ""};`;
  }

  function message(name) {
    const numbers = pick(fc.shuffledSubarray(NUMBERS, { minLength: 10 }));
    const names = pick(fc.shuffledSubarray(NAMES, { minLength: NAMES.length }));
    const fields = numbers.map((number, index) => field(names[index], number, index < 3 ? "oneof" : undefined));
    return `message ${name} {\n oneof choice { ${fields.slice(0, 3).join(" ")} }\n ${fields.slice(3).join("\n ")}\n}`;
  }

  return `${syntax === "edition" ? 'edition = "2023"' : `syntax = "${syntax}"`};
package ${packageName};
${IMPORTS.map((name) => `import "google/protobuf/${name}.proto";`).join("\n")}
enum Kind { option allow_alias = true; KIND_NONE = 0; KIND_ONE = 1; KIND_UNO = 1; KIND_TWO = 2; }
enum Sparse { ${syntax === "edition" ? "option features.enum_type = CLOSED;" : ""} ZERO = 0; LOW = -2147483648; FAR = 70000; }
${MESSAGES.map(message).join("\n")}`;
}
