import type { DescMessage } from "@bufbuild/protobuf";
import type { Contract } from "../../model/contract.js";
import type { Shape } from "../../model/shape.js";
import { messageDescriptor } from "./descriptor.js";
import type { ProtobufDocument } from "./document.js";
import { type Locator, shapeOf } from "./shape.js";

export interface ProtobufContract extends Contract {
  readonly document: ProtobufDocument;
  /**
   * Built on first use. Types keep their full names and resolved features, but all share one file and carry no custom
   * options. An extension is a field whose `jsonName` is `[its.full.name]`.
   */
  readonly message: DescMessage;
}

export function contractOf(event: string, document: ProtobufDocument, locate?: Locator): ProtobufContract {
  const [root] = document.messages;
  let shape: Shape | undefined;
  let message: DescMessage | undefined;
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
    get message(): DescMessage {
      message ??= messageDescriptor(document);
      return message;
    },
  };
}
