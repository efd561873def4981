// The keywords that the fast path checks in line. Each condition implies that the general path accepts the value.
import { type Code, js } from "../../../emit/code.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { INTEGER_FORMAT_RANGES } from "../../../runtime/json-scalars.js";
import { isWide } from "../formats.js";
import { type Numeric, patternFlags, type SchemaNode } from "../node.js";
import { formatTest, integerFormat, patternTest } from "./formats.js";

export type Condition = (value: Code) => Code;

function given<Value>(value: Value | undefined, condition: (value: Value) => Condition): Condition[] {
  return value === undefined ? [] : [condition(value)];
}

export function numberConditions(module: ModuleWriter, node: SchemaNode, wide: boolean): Condition[] {
  // Comparing a bigint with a number takes a slow road.
  const bound = (limit: Numeric): Numeric => (wide && Number.isInteger(limit) ? BigInt(limit) : limit);
  const format = integerFormat(node);
  const fits = (value: Code): Code => {
    if (isWide(format)) return js`BigInt.${format === "int64" ? js`asIntN` : js`asUintN`}(64, ${value}) === ${value}`;
    const [lowest, highest] = INTEGER_FORMAT_RANGES.int32;
    return js`${value} >= ${lowest} && ${value} <= ${highest}`;
  };
  return [
    ...given(node.minimum, (limit) => (value) => js`${value} >= ${bound(limit)}`),
    ...given(node.maximum, (limit) => (value) => js`${value} <= ${bound(limit)}`),
    ...given(node.exclusiveMinimum, (limit) => (value) => js`${value} > ${bound(limit)}`),
    ...given(node.exclusiveMaximum, (limit) => (value) => js`${value} < ${bound(limit)}`),
    ...given(
      node.multipleOf,
      (step) => (value) => js`${module.runtime("json-scalars", "isMultipleOf")}(${value}, ${step})`,
    ),
    ...given(format, () => fits),
  ];
}

export function stringConditions(module: ModuleWriter, node: SchemaNode): Condition[] {
  const count = (value: Code): Code => js`${module.runtime("json-scalars", "countCodePoints")}(${value})`;
  return [
    ...given(
      node.minLength,
      (least) => (value) =>
        least <= 1
          ? js`${value}.length >= ${least}`
          : js`(${value}.length >= ${2 * least} || ${count(value)} >= ${least})`,
    ),
    ...given(node.maxLength, (most) => (value) => js`(${value}.length <= ${most} || ${count(value)} <= ${most})`),
    ...given(
      node.pattern,
      (source) => (value) => js`${patternTest(module, source, patternFlags(source))}.test(${value})`,
    ),
    ...given(formatTest(module, node), (test) => (value) => js`${test}.test(${value})`),
  ];
}

export function arrayConditions(module: ModuleWriter, node: SchemaNode): Condition[] {
  return [
    ...given(node.minItems, (least) => (value) => js`${value}.length >= ${least}`),
    ...given(node.maxItems, (most) => (value) => js`${value}.length <= ${most}`),
    ...given(
      node.uniqueItems || undefined,
      () => (value) => js`${module.runtime("json-equality", "hasUniqueItems")}(${value})`,
    ),
  ];
}
