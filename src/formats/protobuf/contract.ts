import type { Contract } from "../../model/contract.js";
import type { Shape } from "../../model/shape.js";
import type { ProtobufDocument } from "./document.js";
import { type Locator, shapeOf } from "./shape.js";

export interface ProtobufContract extends Contract {
  readonly document: ProtobufDocument;
}

export function contractOf(event: string, document: ProtobufDocument, locate?: Locator): ProtobufContract {
  const [root] = document.messages;
  let shape: Shape | undefined;
  return {
    format: "protobuf",
    event,
    document,
    annotations: root.annotations,
    doc: root.doc,
    deprecated: root.deprecated,
    locate: locate && (() => locate(root)),
    get shape(): Shape {
      shape ??= shapeOf(document, locate);
      return shape;
    },
  };
}
