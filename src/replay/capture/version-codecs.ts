import { evaluate } from "../../codegen/evaluate.js";
import { compileDecoder } from "../../codegen/reader.js";
import { js } from "../../emit/code.js";
import { ModuleWriter } from "../../emit/module.js";
import { codecEmitter } from "../../formats/index.js";
import type { EventHistory, Version } from "../../model/contract.js";
import type { Payload } from "../../model/row.js";
import { Site } from "../site.js";

/** One version by itself, with no upcasting and no invariants. */
export interface VersionCodec extends Version {
  readonly root: Site;
  decode(payload: Payload): unknown;
  encode(value: unknown, binary: boolean): Payload;
}

/** Today's first, then the newest first. */
export async function versionCodecs({ versions }: EventHistory): Promise<VersionCodec[]> {
  const shapes = versions.map(({ contract }) => contract.shape);
  const compile = async (version: Version): Promise<VersionCodec> => {
    const { contract } = version;
    const module = new ModuleWriter();
    const encoders = (await codecEmitter(contract.format)).encoders(module, contract);
    type Encoders = [(value: unknown) => string, ((value: unknown) => Uint8Array)?];
    const [text, bytes] = evaluate<Encoders>(module, js`[${encoders.text}, ${encoders.binary}]`);
    return {
      ...version,
      root: Site.root(contract.shape, shapes),
      decode: await compileDecoder(contract),
      encode: (value, binary) =>
        binary && bytes ? { kind: "bytes", bytes: bytes(value) } : { kind: "text", text: text(value) },
    };
  };
  return Promise.all(versions.toReversed().map(compile));
}
