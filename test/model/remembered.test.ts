import { expect, test } from "vitest";
import { BoundedMap, remembered } from "../../src/model/remembered.js";

test("a value is made once, even if it is undefined", () => {
  const asked = [];
  const lookUp = remembered((key) => void asked.push(key));
  for (const key of "abab") lookUp(key);
  expect(asked).toEqual(["a", "b"]);
});

test("past the limit, values are made again", () => {
  const asked = [];
  const lookUp = remembered((key) => asked.push(key), 2);
  for (const key of "ababcca") lookUp(key);
  expect(asked).toEqual(["a", "b", "c", "a"]);
});

test("replacing a value in a full map keeps the others", () => {
  expect(Object.fromEntries(new BoundedMap(2).set("a", 1).set("b", 2).set("a", 3))).toEqual({ a: 3, b: 2 });
});
