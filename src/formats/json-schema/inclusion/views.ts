import { fieldAnnotations } from "../../../model/annotations.js";
import { integerFormats, isWide, stringFormats } from "../formats.js";
import { type Constraint, mapChildren } from "../keywords.js";
import { conjuncts, jsonTypes, type SchemaNode, typeAllows, typeOfValue } from "../node.js";

interface View {
  /** Whether the mark is on for a node, given whether it is for the node that holds it. */
  marks(node: SchemaNode, inherited: boolean): boolean;
  /** The fields through which the mark is inherited. */
  readonly through: readonly Constraint[];
  change(node: SchemaNode, marked: boolean): SchemaNode;
}

const SAME_VALUE: readonly Constraint[] = ["allOf", "anyOf", "oneOf", "consequent", "alternative"];
/** These only ask a question about a value, and the answer must stay the same. */
const TESTS: readonly Constraint[] = ["not", "condition", "contains", "propertyNames"];

function viewed(root: SchemaNode, view: View): SchemaNode {
  const copies = [new Map<SchemaNode, SchemaNode>(), new Map<SchemaNode, SchemaNode>()] as const;
  const pending: [SchemaNode, SchemaNode, boolean][] = [];
  const copyOf = (node: SchemaNode, inherited: boolean): SchemaNode => {
    const marked = view.marks(node, inherited);
    const known = copies[marked ? 1 : 0];
    if (!known.has(node)) {
      const copy = {};
      known.set(node, copy);
      pending.push([copy, node, marked]);
    }
    return known.get(node) as SchemaNode;
  };
  const top = copyOf(root, false);
  for (const [copy, node, marked] of pending) {
    const inner = mapChildren(node, (child, field) =>
      TESTS.includes(field) ? child : copyOf(child, marked && view.through.includes(field)),
    );
    Object.assign(copy, view.change(inner, marked));
  }
  return top;
}

export function isOpen(node: SchemaNode): boolean | undefined {
  return node.annotations === undefined ? undefined : fieldAnnotations(node).open;
}

/** What a reader accepts when each enum that is marked `open` takes any value of its values' types. */
export function withOpenEnums(root: SchemaNode): SchemaNode {
  return viewed(root, {
    marks: (node, inherited) =>
      inherited ||
      (conjuncts(node)
        .map(isOpen)
        .find((open) => open !== undefined) ??
        false),
    through: [...SAME_VALUE, "items", "prefixItems", "additionalProperties", "patternProperties"],
    change(node, open): SchemaNode {
      if (!open) return node;
      const { enum: values, oneOf, ...rest } = node;
      const listed = new Set(values?.map(typeOfValue));
      const types = node.types ?? (values && jsonTypes.filter((type) => listed.has(type)));
      // Opened branches overlap, which a `oneOf` would refuse.
      const branches = oneOf && (node.anyOf ? { allOf: [...(node.allOf ?? []), { anyOf: oneOf }] } : { anyOf: oneOf });
      return { ...rest, types, ...branches };
    },
  });
}

/** What a generated decoder holds: integers within their 64-bit format, or else within 2^53. */
export function asDecoded(root: SchemaNode): SchemaNode {
  return viewed(root, {
    marks: (node, inherited) => inherited || conjuncts(node).some(({ format }) => isWide(format)),
    through: SAME_VALUE,
    change(node, wide): SchemaNode {
      const range = isWide(node.format) ? integerFormats.get(node.format ?? "") : undefined;
      if (!range && (wide || !node.types || !typeAllows(node, "integer"))) return node;
      const [minimum, maximum] = range ?? [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER];
      return { ...node, allOf: [...(node.allOf ?? []), { minimum, maximum, locate: node.locate }] };
    },
  });
}

/** What a validator accepts that takes a string's `format` as a remark, as the specification lets it. */
export function withoutStringFormats(root: SchemaNode): SchemaNode {
  return viewed(root, {
    marks: () => false,
    through: [],
    change: ({ format, ...node }) => (format === undefined || stringFormats.has(format) ? node : { ...node, format }),
  });
}
