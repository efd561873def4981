import type { Contract } from "../../model/contract.js";
import type { Shape } from "../../model/shape.js";
import type { ProtobufDocument } from "./document.js";
import { type Locator, shapeOf } from "./shape.js";

export class ProtobufContract implements Contract {
  readonly format = "protobuf";
  readonly annotations: Contract["annotations"];
  readonly doc: Contract["doc"];
  readonly deprecated: Contract["deprecated"];
  readonly locate: Contract["locate"];
  /** Not a `#` field, so that a contract can be another's prototype. */
  private built: Shape | undefined;

  constructor(
    readonly event: string,
    readonly document: ProtobufDocument,
    private readonly locator?: Locator,
  ) {
    const [root] = document.messages;
    this.annotations = root.annotations;
    this.doc = root.doc;
    this.deprecated = root.deprecated;
    this.locate = locator && (() => locator(root));
  }

  get shape(): Shape {
    this.built ??= shapeOf(this.document, this.locator);
    return this.built;
  }
}
