import { expect, test } from "vitest";
import { compareCodec } from "./compare.js";
import { randomSchema, seeded } from "./generate.js";
import { ajvFor, codecOf, drafts } from "./support.js";

test.each(Object.keys(drafts))("agrees with ajv on generated schemas, values and damaged text in %s", async (draft) => {
  const total = { valid: 0, all: 0 };
  for (let seed = 1; seed <= 100; seed++) {
    const random = seeded(seed);
    const schema = randomSchema(random, draft, seed % 2 === 0);
    const codec = await codecOf(schema);
    try {
      const { valid, all } = compareCodec(codec, ajvFor(schema), random, 16, seed % 2 === 0);
      total.valid += valid;
      total.all += all;
    } catch (error) {
      throw Object.assign(error, { message: `${error.message}\nseed ${seed}: ${JSON.stringify(schema)}` });
    }
  }
  expect(total.valid / total.all).toBeGreaterThan(0.1);
  expect(total.valid / total.all).toBeLessThan(0.9);
});
