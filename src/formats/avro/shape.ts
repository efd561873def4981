import { canonicalJson, type JsonObject } from "../../model/json.js";
import {
  type Described,
  isNumeric,
  type ScalarShape,
  type ScalarType,
  type Shape,
  type Field as ShapeField,
} from "../../model/shape.js";
import { nearest } from "../../model/suggest.js";
import { avroBranchName, avroIsTagged, avroLogical } from "../../runtime/avro-types.js";
import { connectScale, connectUnit } from "../connect.js";
import { logicalTypes } from "./logical.js";
import { annotationsOf, type Field, label, type Type, type Written } from "./schema.js";

const SCALARS: Record<string, ScalarType> = {
  null: "null",
  boolean: "boolean",
  int: "integer",
  long: "int64",
  float: "float",
  double: "float",
  string: "string",
};

export function described(part: Written): Described {
  const { doc } = part.json;
  return {
    doc: typeof doc === "string" ? doc : undefined,
    annotations: annotationsOf(part),
    locate: () => part.source.locate(part.json.name === undefined ? part.path : [...part.path, "name"]),
  };
}

/** `"deprecated": true`, or a text that says what to use. */
export function isDeprecated({ json }: Written): boolean {
  return Boolean(json.deprecated) && json.deprecated !== "false";
}

export function shapeOf(root: Type): Shape {
  const shapes = new Map<Type, Shape>();

  function convert(type: Type): Shape {
    const known = shapes.get(type);
    if (known) return known;
    const fields: ShapeField[] = [];
    const shape = outline(type, fields);
    shapes.set(type, shape);
    if (type.kind === "record") for (const field of type.fields) fields.push(convertField(field));
    return shape;
  }

  function outline(type: Type, fields: ShapeField[]): Shape {
    const common = described(type);
    switch (type.kind) {
      case "record":
        return { kind: "record", name: type.name, aliases: type.aliases, fields, ...common };
      case "array":
        return { kind: "list", item: convert(type.item), ...common };
      case "map":
        return { kind: "map", value: convert(type.item), ...common };
      case "union": {
        const tags = avroIsTagged(type) ? type.branches.map(avroBranchName) : undefined;
        return { kind: "union", branches: type.branches.map(convert), tags, ...common };
      }
      case "enum": {
        const values = type.symbols.map((value, index) => ({
          value,
          locate: () => type.source.locate([...type.path, "symbols", index]),
        }));
        return { kind: "enum", name: type.name, values, fallback: type.fallback, ...common };
      }
      default:
        return { ...scalar(type), ...common };
    }
  }

  function convertField(field: Field): ShapeField {
    return {
      name: field.name,
      aliases: field.aliases,
      shape: withMisplacedType(convert(field.type), field.json),
      optional: false,
      default: field.json.default,
      deprecated: isDeprecated(field),
      ...described(field),
    };
  }

  return convert(root);
}

/** Libraries ignore a `logicalType` that stands on the field, but it still tells what its author writes. */
function withMisplacedType(shape: Shape, json: JsonObject): Shape {
  const notation = notationOf(json);
  if (notation === undefined) return shape;
  if (shape.kind === "union") return { ...shape, branches: shape.branches.map((one) => withMisplacedType(one, json)) };
  if (shape.kind !== "scalar" || shape.type === "null" || shape.implied) return shape;
  const unit = isNumeric(shape) ? logicalTypes.get(String(json.logicalType))?.implied?.unit : undefined;
  return { ...shape, notation: shape.notation ?? notation, ...(unit && { implied: { unit } }) };
}

/** A logical type's name, valid or not, with a misspelling set right. */
function notationOf(json: JsonObject): ScalarShape["notation"] {
  const { logicalType: written, scale = connectScale(json) } = json;
  const name = written ?? (scale !== undefined && "connect.name" in json ? "decimal" : undefined);
  if (typeof name !== "string") return undefined;
  const meant = logicalTypes.has(name) ? name : nearest(name, logicalTypes.keys());
  // `timestamp-seconds` is near `timestamp-nanos`, but no slip for it.
  const known = meant && !name.includes("sec") ? meant : name.toLowerCase();
  return { logicalType: known, scale: known === "decimal" ? canonicalJson(scale ?? 0).replaceAll('"', "") : undefined };
}

function scalar(type: Type): ScalarShape {
  const logical = avroLogical(type);
  return {
    kind: "scalar",
    type: logical?.digits ? "decimal" : (SCALARS[type.kind] ?? "bytes"),
    label: label(type),
    implied: impliedBy(type),
    notation: notationOf(type.json),
  };
}

function impliedBy(type: Type): ScalarShape["implied"] {
  const logical = avroLogical(type);
  if (logical) return logical.digits ? { scale: logical.digits.scale } : logicalTypes.get(logical.name)?.implied;
  return connectUnit(type.json["connect.name"]);
}
