import fc from "fast-check";
import { expect, test } from "vitest";
import { wordsOf } from "../../src/formats/json-schema/inclusion/words.js";
import { format } from "../../src/formats/json-schema/index.js";
import { LATEST, load, oracle, read } from "./support.js";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 300);
const seed = Number(process.env.PROPERTY_SEED ?? 20);

// Schemas and values are drawn from the same few names and constants, so that they meet often.
const names = ["a", "b", "c", "ab"];
const patterns = ["^a", "b$", "^[ab]*$", "a.", "^$", "^(?!a)", "^(ab)+$|c"];
const scalars = [
  null,
  true,
  false,
  -1,
  0,
  1,
  2,
  3,
  4,
  6,
  0.5,
  1.5,
  -0.25,
  "",
  "a",
  "b",
  "c",
  "ab",
  "ba",
  "abab",
  "2024-01-31",
];
const types = ["null", "boolean", "integer", "number", "string", "array", "object"];
const one = (choices) => fc.constantFrom(...choices);
const small = fc.nat(3);

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3, depthSize: "medium" },
    one(scalars),
    fc.array(tie("value"), { maxLength: 4 }),
    fc.dictionary(one([...names, "z"]), tie("value"), { maxKeys: 4, noNullPrototype: true }),
  ),
}));
const values = [...scalars, ...fc.sample(value, { seed, numRuns: 4000 })];

function keywordsOver(inner, descendant) {
  const several = fc.array(inner, { minLength: 1, maxLength: 3 });
  const byName = (item) => fc.dictionary(one(names), item, { minKeys: 1, maxKeys: 3, noNullPrototype: true });
  const someNames = fc.subarray(names, { minLength: 1, maxLength: 2 });
  const keywords = (shape) => Object.entries(shape).map(([keyword, arbitrary]) => fc.record({ [keyword]: arbitrary }));
  const leaves = keywords({
    type: fc.oneof(one(types), fc.subarray(types, { minLength: 1, maxLength: 3 })),
    enum: fc.subarray([...scalars, [1], { a: 1 }], { minLength: 1, maxLength: 4 }),
    minimum: small,
    maximum: small,
    exclusiveMinimum: small,
    exclusiveMaximum: small,
    multipleOf: one([0.5, 1, 2, 3]),
    minLength: small,
    maxLength: small,
    pattern: one(patterns),
    format: one(["date", "uuid", "int32"]),
    minItems: small,
    maxItems: small,
    uniqueItems: fc.boolean(),
    required: someNames,
    minProperties: small,
    maxProperties: small,
    dependentRequired: byName(someNames),
  });
  const nested = [
    ...keywords({
      properties: byName(descendant),
      patternProperties: fc.dictionary(one(patterns), descendant, { maxKeys: 2, noNullPrototype: true }),
      additionalProperties: descendant,
      propertyNames: descendant,
      items: descendant,
      dependentSchemas: byName(inner),
      allOf: several,
      anyOf: several,
      oneOf: several,
      not: inner,
    }),
    fc.record({ prefixItems: fc.array(descendant, { minLength: 1, maxLength: 2 }) }),
    fc.record({ type: fc.constant("object"), properties: byName(descendant), required: someNames }),
    fc.record({ contains: descendant, minContains: small, maxContains: small }, { requiredKeys: ["contains"] }),
    fc
      .tuple(inner, inner, inner)
      .map((parts) => Object.fromEntries(["if", "then", "else"].map((key, at) => [key, parts[at]]))),
  ];
  return { leaf: fc.oneof(...leaves), nested: fc.oneof(...nested) };
}

const merged = (keyword) =>
  fc.array(keyword, { minLength: 1, maxLength: 3 }).map((parts) => Object.assign({}, ...parts));

function schemas(depth) {
  const inner = depth === 0 ? fc.boolean() : schemas(depth - 1);
  const descendant = fc.oneof({ arbitrary: inner, weight: 6 }, fc.constant({ $ref: "#" }), fc.constant(false));
  const { leaf, nested } = keywordsOver(inner, descendant);
  return merged(depth === 0 ? leaf : fc.oneof(leaf, nested, nested));
}

/** Sets or removes keywords in one of the schema's subschemas. */
function mutated(schema, place, change) {
  const copy = JSON.parse(JSON.stringify(schema));
  const all = [copy];
  for (const next of all) {
    for (const [keyword, inner] of Object.entries(next)) {
      const children = /Of$|prefixItems|^properties|patternProperties|Schemas/.test(keyword)
        ? Object.values(inner)
        : [inner];
      if (!/enum|dependentRequired/.test(keyword))
        all.push(...children.filter((child) => child?.constructor === Object));
    }
  }
  const target = all[place % all.length];
  if (change) Object.assign(target, change);
  else delete target[Object.keys(target)[place % Object.keys(target).length]];
  return copy;
}

const pairs = fc
  .tuple(schemas(2), fc.nat(), fc.option(schemas(1), { freq: 3 }), fc.boolean())
  .map(([schema, place, change, swap]) => {
    const pair = [mutated(schema, 0, {}), mutated(schema, place, change)].map((side) => ({ $schema: LATEST, ...side }));
    return swap ? pair.reverse() : pair;
  });

/** ajv itself is wrong for `contains` beside `prefixItems`, and in a loop over arrays of which one is empty. */
const tripsAjv = (schema) => /"contains"/.test(JSON.stringify(schema)) && /"prefixItems"/.test(JSON.stringify(schema));

test(
  "a compatible verdict holds for every value, and a witness breaks the reader",
  async () => {
    const verdicts = { compatible: 0, breaking: 0, undecided: 0 };
    await fc.assert(
      fc.asyncProperty(pairs, async ([writer, reader]) => {
        fc.pre(!tripsAjv([writer, reader]));
        const [writes, reads] = [oracle(writer), oracle(reader)];
        const breaks = await read(writer, reader, { objects: "open" });
        const witnesses = breaks.flatMap(({ witness }) => witness ?? []);
        verdicts[witnesses.length > 0 ? "breaking" : breaks.length > 0 ? "undecided" : "compatible"]++;
        for (const { payload } of witnesses) expect([writes(payload), reads(payload)]).toEqual([true, false]);
        if (breaks.length === 0) {
          expect(values.find((one) => writes(one) && !reads(one))).toBeUndefined();
          expect(await read(writer, reader)).toEqual([]);
        }
      }),
      { seed, numRuns: RUNS },
    );
    expect(verdicts.compatible).toBeGreaterThan(RUNS / 4);
    expect(verdicts.breaking).toBeGreaterThan(RUNS / 8);
    expect(verdicts.undecided).toBeLessThanOrEqual(RUNS / 100);
  },
  40 * RUNS + 60_000,
);

test(
  "under declared objects, a verdict holds for every value that has only declared properties",
  async () => {
    const branch = fc.record({
      properties: fc.dictionary(one(names), fc.oneof(schemas(0), fc.record({ const: small })), {
        minKeys: 1,
        maxKeys: 3,
        noNullPrototype: true,
      }),
      required: fc.subarray(names, { maxLength: 1 }),
    });
    const flat = values.filter((one) => Object.values(one ?? {}).every((inner) => inner?.constructor !== Object));
    const records = fc.tuple(
      branch,
      one(["allOf", "anyOf", "oneOf"]),
      fc.array(branch, { minLength: 1, maxLength: 3 }),
    );
    await fc.assert(
      fc.asyncProperty(
        records,
        fc.nat(),
        fc.oneof(branch, schemas(0)),
        async ([base, keyword, branches], place, change) => {
          const writer = JSON.parse(JSON.stringify({ $schema: LATEST, type: "object", ...base, [keyword]: branches }));
          const reader = mutated(writer, place, change);
          const [writes, reads, matchers] = [
            oracle(writer),
            oracle(reader),
            branches.map((one) => oracle({ $schema: LATEST, ...one })),
          ];
          const isWritten = (payload) => {
            if (!writes(payload)) return false;
            const applying = [base, ...branches.filter((_, at) => matchers[at](payload))];
            return Object.keys(payload).every((key) =>
              applying.some((part) => key in part.properties || part.required.includes(key)),
            );
          };
          const breaks = await read(writer, reader);
          for (const { witness } of breaks)
            expect([isWritten(witness.payload), reads(witness.payload)]).toEqual([true, false]);
          if (breaks.length === 0) expect(flat.find((one) => isWritten(one) && !reads(one))).toBeUndefined();
        },
      ),
      { seed, numRuns: RUNS / 3 },
    );
  },
  40 * RUNS + 60_000,
);

test(
  "a document says what its schema says, and reads itself",
  async () => {
    await fc.assert(
      fc.asyncProperty(pairs, async ([schema]) => {
        fc.pre(!tripsAjv(schema));
        const contract = await load(schema);
        const [original, printed] = [oracle(schema), oracle(contract.document)];
        expect(values.slice(0, 500).find((one) => original(one) !== printed(one))).toBeUndefined();
        expect(format.fingerprint(await load(format.print(contract)))).toBe(format.fingerprint(contract));
        expect(await read(schema, contract.document)).toEqual([]);
      }),
      { seed, numRuns: RUNS / 3 },
    );
  },
  40 * RUNS + 60_000,
);

test(
  "automata never lose a string that RegExp tells apart",
  () => {
    const { source } = fc.letrec((tie) => ({
      source: fc.oneof(
        { maxDepth: 3 },
        one(["a", "b", ".", "[^a]", "^", "$", "\\b", "(a|b)\\1"]),
        fc.array(tie("source"), { minLength: 2, maxLength: 3 }).map((parts) => parts.join("")),
        fc.tuple(tie("source"), one(["*", "+", "?", "{2}"])).map(([inner, times]) => `(?:${inner})${times}`),
        fc.tuple(tie("source"), tie("source")).map(([left, right]) => `(?:${left}|${right})`),
        fc.tuple(one(["^(?=", "^(?!", "(?<=", "(?!"]), tie("source")).map(([open, inner]) => `${open}${inner})`),
      ),
    }));
    const texts = [""];
    for (const text of texts) if (text.length < 4) texts.push(...[..."ab-\n"].map((next) => text + next));
    fc.assert(
      fc.property(source, source, (within, outside) => {
        const shortest = texts.find(
          (text) => new RegExp(within, "u").test(text) && !new RegExp(outside, "u").test(text),
        );
        const language = {
          within: [{ source: within, flags: "u" }],
          outside: [{ source: outside, flags: "u" }],
          except: [],
          least: 0,
          most: 4,
        };
        const [word] = wordsOf(language, { spend() {} });
        if (shortest !== undefined) expect(word?.length).toBeLessThanOrEqual(shortest.length);
      }),
      { seed, numRuns: RUNS },
    );
  },
  40 * RUNS + 60_000,
);
