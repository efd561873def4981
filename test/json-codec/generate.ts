// Seeded schemas, values that mostly match them, and damaged text.

export function seeded(seed) {
  let state = (seed * 2654435761) % 2147483647 || 1;
  const below = (limit) => {
    state = (state * 48271) % 2147483647;
    return Math.floor((state / 2147483647) * limit);
  };
  const pick = (choices) => choices[below(choices.length)];
  return {
    below,
    pick,
    chance: (percent) => below(100) < percent,
    many: (most, make) => Array.from({ length: below(most + 1) }, (_, index) => make(index)),
  };
}

const KEYS = ["a", "b", "kind", "amount", "x-note", 'qu"ote', "naïve"];
const STRINGS = [
  "",
  "a",
  "b",
  "EUR",
  "abc",
  "two words",
  "é😀",
  "😀😀",
  'say "hi"\n',
  "\\",
  "\ud800",
  "\0",
  "x".repeat(100),
];
const NUMBERS = [0, 1, 2, 3, -1, -7, 10, 0.5, -2.25, 19.99, 1e-7, 0.1 + 0.2, 2 ** 31, -(2 ** 40), 2 ** 53 - 1];
const FORMATTED = {
  "date-time": ["2024-02-29T23:59:60Z", "2026-03-01T10:00:00.123+01:00"],
  date: ["2026-03-01"],
  uuid: ["123e4567-e89b-12d3-a456-426614174000"],
  email: ["ada@example.com"],
  uri: ["https://example.com/a?b#c"],
  "uri-reference": ["/a/b"],
  ipv4: ["10.0.0.1"],
};
const TYPES = ["string", "integer", "number", "boolean", "null", "array", "object"];

/** Unless `alwaysTyped`, some parts leave out `type`, which generated types then guess from their keywords. */
export function randomSchema(random, $schema, alwaysTyped) {
  const { pick, chance, below, many } = random;
  const draft = Number(/(\d+)(?:-\d\d)?\/schema/.exec($schema)[1]);
  // ajv loses track of evaluated properties beside `dependentSchemas`.
  const unevaluates = draft > 7 && chance(40);
  const scalar = () => pick([pick(STRINGS), pick(STRINGS), pick(NUMBERS), chance(50), null]);
  const names = (most) => [...new Set([pick(KEYS), ...many(most, () => pick(KEYS))])];
  const entries = (keys, make) => Object.fromEntries(keys.map((key) => [key, make()]));
  const maybe = (percent, make) => (chance(percent) ? make() : {});
  const inner = (depth) => (chance(6) ? { $ref: "#" } : draft > 4 && chance(4) ? chance(70) : schema(depth + 1));

  const keywords = {
    string: () => ({
      ...maybe(20, () => ({ minLength: below(4) })),
      ...maybe(20, () => ({ maxLength: below(10) })),
      ...maybe(15, () => ({ pattern: pick(["^[a-z]+$", "b", "^(\\w+ )*\\w*$", "^.{2}$"]) })),
      ...maybe(15, () => ({ format: pick(Object.keys(FORMATTED)) })),
    }),
    number: () => ({
      ...maybe(25, () =>
        draft === 4
          ? { minimum: pick(NUMBERS), exclusiveMinimum: chance(50) }
          : { [pick(["minimum", "exclusiveMinimum"])]: pick([0, -1, 0.5]) },
      ),
      ...maybe(20, () => ({ [draft === 4 ? "maximum" : pick(["maximum", "exclusiveMaximum"])]: pick([3, 10, 19.99]) })),
      ...maybe(10, () => ({ multipleOf: pick([2, 0.5, 0.25]) })),
    }),
    integer: () => ({ ...keywords.number(), ...maybe(35, () => ({ format: pick(["int32", "int64"]) })) }),
    array: (depth) => {
      const tuple = () => [inner(depth), inner(depth)];
      const rest = (keyword) => maybe(50, () => ({ [keyword]: inner(depth) }));
      const counts = () => maybe(draft > 7 ? 40 : 0, () => ({ [pick(["minContains", "maxContains"])]: 2 }));
      return {
        ...(chance(15)
          ? draft === 2020
            ? { prefixItems: tuple(), ...rest(pick(["items", "unevaluatedItems"])) }
            : { items: tuple(), ...rest("additionalItems") }
          : // Beside a tuple, ajv lets an empty array pass `contains`.
            {
              ...maybe(85, () => ({ items: inner(depth) })),
              ...maybe(draft > 4 ? 10 : 0, () => ({ contains: inner(depth), ...counts() })),
            }),
        ...maybe(15, () => ({ [pick(["minItems", "maxItems"])]: below(3) })),
        ...maybe(15, () => ({ uniqueItems: true })),
      };
    },
    object: (depth) => {
      const declared = chance(85) ? names(4) : [];
      return {
        ...maybe(declared.length > 0 ? 100 : 0, () => ({ properties: entries(declared, () => inner(depth)) })),
        ...maybe(60, () => ({
          required: declared.length > 0 && chance(90) ? declared.slice(below(declared.length)) : names(0),
        })),
        ...maybe(30, () => ({ additionalProperties: chance(50) ? chance(20) : inner(depth) })),
        ...maybe(unevaluates ? 25 : 0, () => ({ unevaluatedProperties: chance(70) ? false : inner(depth) })),
        ...maybe(10, () => ({
          patternProperties: entries([pick(["^x-", "a"]), ...many(1, () => "n")], () => inner(depth)),
        })),
        ...maybe(8, () => ({ [pick(["minProperties", "maxProperties"])]: below(4) })),
        ...maybe(draft > 4 ? 5 : 0, () => ({ propertyNames: { maxLength: 5 } })),
        ...maybe(6, () => ({ [draft > 7 ? "dependentRequired" : "dependencies"]: entries(names(0), () => names(1)) })),
        ...maybe(unevaluates ? 0 : 5, () => ({
          [draft > 7 ? "dependentSchemas" : "dependencies"]: entries(names(0), () => schema(depth + 1, "object")),
        })),
      };
    },
  };

  function schema(depth, wanted?) {
    const type = wanted ?? (depth >= 3 ? pick(TYPES.slice(0, 5)) : pick([...TYPES, "object", "string", "integer"]));
    if (!wanted && chance(10))
      return draft > 4 && chance(30)
        ? { const: scalar() }
        : { enum: [...new Set([scalar(), ...many(3, scalar)]), ...many(1, () => ({ a: [1] }))] };
    const part = () => schema(depth + 1, chance(60) ? type : undefined);
    const tagged = (tag) => ({
      type: "object",
      properties: { ...entries(names(1), () => inner(depth + 1)), kind: { enum: [tag] } },
      required: ["kind"],
    });
    const untagged = () => {
      const declared = names(2);
      return { type: "object", properties: entries(declared, () => inner(depth + 1)), required: [pick(declared)] };
    };
    const composition = () =>
      pick([
        () => ({ [pick(["allOf", "anyOf", "oneOf"])]: [part(), ...many(2, part)] }),
        () => ({
          [pick(["anyOf", "oneOf"])]: type === "object" ? ["a", "b", "EUR"].map(tagged) : [part(), { type: "null" }],
        }),
        () => ({ not: part() }),
        () => (type === "object" ? { [pick(["anyOf", "oneOf"])]: [untagged(), untagged(), ...many(1, untagged)] } : {}),
        () =>
          draft > 4
            ? {
                if: part(),
                ...entries(
                  ["then", "else"].filter(() => chance(65)),
                  part,
                ),
              }
            : {},
      ])();
    return {
      ...maybe(alwaysTyped ? 100 : 80, () => ({ type: chance(15) ? [...new Set([type, pick(TYPES)])] : type })),
      ...(depth < 4 ? keywords[type]?.(depth) : {}),
      ...maybe(depth < 3 ? 25 : 0, composition),
    };
  }
  return { $schema, ...schema(0, "object") };
}

/** A value for a loaded schema node, wrong in about `faults` percent of its parts. */
export function randomValue(random, node, faults, depth = 0, room = { parts: 2000 }) {
  const { pick, chance, many } = random;
  const parts = new Set([node ?? {}]);
  for (const part of parts) {
    for (const next of part.allOf ?? []) parts.add(next);
    for (const branches of [part.anyOf, part.oneOf]) if (branches?.length) parts.add(pick(branches));
    if (part.condition && chance(50)) parts.add(part.condition).add(part.consequent ?? {});
  }
  const all = chance(faults) ? [] : [...parts];
  const first = (keyword) => all.findLast((part) => part[keyword] !== undefined)?.[keyword];
  if (first("enum")?.length) return pick(first("enum"));
  const below = (inner) => (depth > 8 || room.parts-- < 0 ? null : randomValue(random, inner, faults, depth + 1, room));
  switch (
    pick(first("types")?.length ? first("types") : first("properties") ? ["object"] : TYPES.slice(0, depth > 3 ? 5 : 7))
  ) {
    case "string":
      return (
        first("extras")?.examples?.find?.((example) => typeof example === "string") ??
        pick(
          FORMATTED[first("format")] ??
            (first("minLength") > 3 ? ["a".repeat(Math.min(first("minLength"), 999))] : STRINGS),
        )
      );
    case "integer":
      return pick([
        ...NUMBERS.filter(Number.isInteger),
        ...all.map((part) => part.minimum).filter(Number.isSafeInteger),
      ]);
    case "number":
      return pick(NUMBERS);
    case "boolean":
      return chance(50);
    case "array":
      return many(depth > 3 ? 1 : 3, (index) => below(first("prefixItems")?.[index] ?? first("items")));
    case "object": {
      const required = all.flatMap((part) => part.required ?? []).filter(() => !chance(faults));
      const optional = all
        .flatMap((part) => [...(part.properties?.keys() ?? [])])
        .filter(() => chance(60 / (depth + 1)));
      const others = chance(required.length + optional.length > 0 ? 2 * faults : 60) ? [pick(KEYS)] : [];
      const schemaOf = (key) => ({
        allOf: all.flatMap((part) => part.properties?.get(key) ?? part.additionalProperties ?? []),
      });
      return Object.fromEntries(
        [...new Set([...optional, ...required, ...others])].map((key) => [key, below(schemaOf(key))]),
      );
    }
    default:
      return null;
  }
}

const SPLINTERS = [
  ...'"\\{}[],: \n0-.eE+\0\ufeffu',
  "00",
  "1.0",
  "1e2",
  "null",
  "true",
  "\\u0061",
  '"a":1,',
  '"kind":"b",',
];

export function damage({ below, pick }, text) {
  const at = below(text.length + 1);
  return pick([
    () => text.slice(0, at),
    () => text.slice(0, at) + text.slice(at + 1),
    () => text.slice(0, at) + pick(SPLINTERS) + text.slice(at),
    () => text.slice(0, at) + pick(SPLINTERS) + text.slice(at + 1),
    () => text.slice(0, at) + text.slice(below(at + 1)),
  ])();
}
