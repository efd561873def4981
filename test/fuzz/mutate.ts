// Seeded mutation of texts and JSON values. For a long hunt: FUZZ_TIMES=100 FUZZ_SEED=7 npx vitest run test/fuzz
import { expect } from "vitest";

export function randomFrom(seed) {
  let state = seed >>> 0;
  const below = (limit) => {
    state = (state + 0x6d2b79f5) >>> 0;
    const mixed = Math.imul(state ^ (state >>> 15), state | 1);
    return (((mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61)) ^ mixed) >>> 3) % limit;
  };
  return { below, pick: (list) => list[below(list.length)] };
}

const SLIPS = [..."\"'\\{}[](),:;.-+*/^%\n\r\t\0 09eé", "\ud800", "\ufeff", "\u2028", "1e999", "9".repeat(30), "null"];

/** One to three edits: a cut, a copy, an inserted slip or word, or a long run. */
export function mutateText(random, text, words = []) {
  for (let edits = 1 + random.below(3); edits > 0; edits--) {
    const at = random.below(text.length + 1);
    const [head, tail, length] = [text.slice(0, at), text.slice(at), 1 + random.below(8)];
    const word = random.pick(words.length > 0 && random.below(3) > 0 ? words : SLIPS);
    text = random.pick([
      () => head + tail.slice(length),
      () => head + word + tail,
      () => head + word + tail.slice(1),
      () => head + tail.replace(/\w+/, () => word),
      () => head + tail.slice(0, length * 3) + tail,
      () => (random.below(4) > 0 ? head + word + tail : head),
      () => head + (random.below(4) > 0 ? word : word.repeat(3000)) + tail,
    ])();
  }
  return text;
}

const ODD_VALUES = [
  ...[null, true, false, 0, -1, 1, 2, 0.5, 2 ** 31, 2 ** 53, 1e21, 1e308, 5e-324],
  ...["", " ", "a", "a.b", ".", "#", "%", "(", "__proto__", "constructor", "toString", "\ud800"],
  ...[[], {}, [[]], [null], [{}], [""], { toString: 1 }],
];

function placesIn(value, places = []) {
  for (const key of typeof value === "object" && value !== null ? Object.keys(value) : []) {
    places.push([value, key]);
    placesIn(value[key], places);
  }
  return places;
}

/** One to three edits that keep it JSON: a value dropped, replaced, wrapped, moved or given another key. */
export function mutateJson(random, original, words = []) {
  const top = { value: structuredClone(original) };
  for (let edits = 1 + random.below(3); edits > 0; edits--) {
    const places = placesIn(top);
    const [holder, key] = random.pick(places);
    const [other, otherKey] = random.pick(places);
    const some = structuredClone(random.pick([random.pick(ODD_VALUES), random.pick(words) ?? 1, other[otherKey]]));
    const name = random.pick([...words, otherKey, "__proto__", "constructor"]);
    const set = (object, at, value) => Object.defineProperty(object, at, { value, ...WRITABLE });
    const edit = random.below(8);
    if (edit < 3) set(holder, key, some);
    else if (edit === 3) set(holder, key, [holder[key]]);
    else if (holder === top) continue;
    else if (Array.isArray(holder)) holder.splice(key, edit % 2, ...(edit % 2 ? [] : [some]));
    else if (edit === 4) delete holder[key];
    else set(holder, name, edit === 5 ? holder[key] : some);
  }
  return JSON.stringify(top.value, null, 1);
}

const WRITABLE = { enumerable: true, writable: true, configurable: true };

/** Tries `attempt` on many inputs. It may return, or throw an `InputError` that names a file and a line. */
export async function fuzz(runs, make, attempt) {
  const random = randomFrom(Number(process.env.FUZZ_SEED ?? 1));
  const faults = new Map();
  let accepted = 0;
  for (let run = 0; run < runs * Number(process.env.FUZZ_TIMES ?? 1); run++) {
    const input = make(random);
    try {
      await attempt(input);
      accepted++;
    } catch (error) {
      if (error.name === "InputError" && error.file && error.line) continue;
      const kind = `${error.name}: ${error.message.replace(/\d+|".*?"/g, "").slice(0, 60)}`;
      const shown = `${error.stack.split("\n", 4).join("\n")}\n${JSON.stringify(input).replace(/\\n */g, "")}`;
      if (!(faults.get(kind)?.length < shown.length)) faults.set(kind, shown);
    }
  }
  expect([...faults.values()].map((fault) => fault.slice(0, 1800))).toEqual([]);
  // If every input were refused at once, the run would prove little.
  expect(accepted).toBeGreaterThan(0);
}
