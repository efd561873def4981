import { evaluate } from "../../codegen/evaluate.js";
import { compileDecoder } from "../../codegen/reader.js";
import { js } from "../../emit/code.js";
import { ModuleWriter } from "../../emit/module.js";
import { codecEmitter } from "../../formats/index.js";
import type { Version } from "../../model/contract.js";
import { once } from "../../model/once.js";
import type { Payload } from "../../model/row.js";
import type { EventJudge } from "../judge.js";
import { Site } from "../site.js";

/** One version by itself, with no upcasting and no invariants. */
export interface VersionCodec extends Version {
  readonly root: Site;
  decode(payload: Payload): unknown;
  encode(value: unknown, binary: boolean): Payload;
}

type Encoders = [(value: unknown) => string, ((value: unknown) => Uint8Array)?];

/** Today's first, then the newest first. */
export async function versionCodecs({ history: { versions }, root }: EventJudge): Promise<VersionCodec[]> {
  const shapes = versions.map(({ contract }) => contract.shape);
  const compile = async (version: Version): Promise<VersionCodec> => {
    const { contract } = version;
    const emitter = await codecEmitter(contract.format);
    // Few rows have to be encoded anew.
    const encoders = once(() => {
      const module = new ModuleWriter();
      const { text, binary } = emitter.encoders(module, contract);
      return evaluate<Encoders>(module, js`[${text}, ${binary}]`);
    });
    return {
      ...version,
      root: contract.shape === root.shape ? root : Site.root(contract.shape, shapes),
      decode: await compileDecoder(contract),
      encode(value, binary): Payload {
        const [text, bytes] = encoders();
        return binary && bytes ? { kind: "bytes", bytes: bytes(value) } : { kind: "text", text: text(value) };
      },
    };
  };
  return Promise.all(versions.toReversed().map(compile));
}
