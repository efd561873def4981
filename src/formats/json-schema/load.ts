import { eventAnnotations, fieldKeys } from "../../model/annotations.js";
import { InputError } from "../../model/input-error.js";
import { isJsonObject, type Json } from "../../model/json.js";
import type { Shape } from "../../model/shape.js";
import type { Definition, SchemaFiles } from "../format.js";
import { compile, type Graph, stem } from "./compile.js";
import { documentOf } from "./document.js";
import { branchesOf, constrains, draftNamed, isSchema } from "./keywords.js";
import type { JsonSchemaContract, SchemaNode } from "./node.js";
import { Resources, resourceOf } from "./resources.js";
import { Reading, shapeOf } from "./shape.js";

export interface LoadedContract extends JsonSchemaContract {
  readonly graph: Graph;
  readonly reading: Reading;
}

function contractOf(event: string, graph: Graph, stored?: Json): LoadedContract {
  const { root } = graph;
  let document = stored;
  let shape: Shape | undefined;
  const reading = new Reading();
  return {
    format: "json-schema",
    event,
    root,
    graph,
    reading,
    annotations: root.annotations,
    doc: root.description,
    deprecated: root.deprecated,
    locate: root.locate,
    isShapePartial: () => reading.isPartial,
    get document(): Json {
      document ??= documentOf(root);
      return document;
    },
    get shape(): Shape {
      shape ??= shapeOf(root, reading);
      return shape;
    },
  };
}

/** Whether a file says that it is a schema, or has keywords that data such as a sample payload would not have. */
function looksLikeSchema(value: Json, root: SchemaNode): boolean {
  if (!isJsonObject(value)) return true;
  if (typeof value.$schema === "string")
    return draftNamed(value.$schema) !== undefined || root.types !== undefined || root.properties !== undefined;
  const structured =
    root.types ?? root.allOf ?? root.enum ?? root.not ?? branchesOf(root)[0] ?? (root.properties?.size || undefined);
  return structured !== undefined || typeof value.$ref === "string" || root.extras === undefined;
}

/** A sample payload or a tool's settings among the schemas: no event, and an error if it is asked for as one. */
function dataFile(file: string): Definition {
  const contract = (): never => {
    throw new InputError("this is JSON, but not a JSON Schema.", {
      file,
      line: 1,
      fix: 'If it is one, give it a "$schema".',
    });
  };
  return { id: file, event: stem(file), file, annotated: false, auxiliary: true, uses: [], files: [file], contract };
}

export function loadDefinitions(files: SchemaFiles, roots: readonly string[]): Definition[] {
  const resources = new Resources(files);
  return roots.map((file) => {
    const resource = resources.open(file);
    if (!resource) throw new InputError("the file does not exist.", { file });
    const { value } = resource.source;
    if (!isSchema(value)) return dataFile(file);
    const graph = compile(resources, resource);
    const { root } = graph;
    const annotated = isJsonObject(value) && describesEvent(value["x-outbox"]);
    const holdsDefinitions = isJsonObject(value) && (value.$defs ?? value.definitions) !== undefined;
    if (!annotated && !holdsDefinitions && !looksLikeSchema(value, root)) return dataFile(file);
    const event = (annotated ? eventAnnotations(root).type : undefined) ?? igluName(value) ?? stem(file);
    let contract: LoadedContract | undefined;
    return {
      id: file,
      event,
      file,
      annotated,
      auxiliary: holdsDefinitions && !constrains(root),
      uses: [...graph.files].filter((other) => other !== file),
      files: [...graph.files],
      contract: () => (contract ??= contractOf(event, graph)),
    };
  });
}

/** A shared type such as `money.json` may have a field's annotation at its root, which makes it no event. */
function describesEvent(annotations: Json | undefined): boolean {
  if (!isJsonObject(annotations)) return annotations !== undefined;
  const keys = Object.keys(annotations);
  return keys.length === 0 || !keys.every((key) => Object.hasOwn(fieldKeys, key));
}

/** Iglu names its files after their version. */
function igluName(value: Json): string | undefined {
  const name = isJsonObject(value) && isJsonObject(value.self) ? value.self.name : undefined;
  return typeof name === "string" ? name : undefined;
}

export function openDocument(event: string, document: Json): LoadedContract {
  const graph = compile(new Resources(), resourceOf({ file: "", value: document }));
  const malformed = [...graph.skipped.values()].flat().find(({ why }) => why === "malformed");
  if (malformed) throw new InputError(`the schema of ${event} is damaged: "${malformed.keyword}" ${malformed.reason}`);
  return contractOf(event, graph, document);
}
