import { schemaFormat } from "../../formats/index.js";
import type { Contract, EventHistory, Version } from "../../model/contract.js";
import { InputError, messageOf } from "../../model/input-error.js";

type PackedVersion = Omit<Version, "contract"> & Pick<Contract, "format" | "document">;

/** A history without its compiled forms, which cannot go to another thread. */
export type PackedHistory = Omit<EventHistory, "versions"> & { readonly versions: readonly PackedVersion[] };

export function packHistory({ versions, ...history }: EventHistory): PackedHistory {
  const pack = ({ contract: { format, document }, ...version }: Version): PackedVersion => ({
    ...version,
    format,
    document,
  });
  return { ...history, versions: versions.map(pack) };
}

/** A contract is opened when a row first needs it. */
export async function unpackHistory({ versions, ...history }: PackedHistory): Promise<EventHistory> {
  const unpack = async ({ format, document, ...version }: PackedVersion): Promise<Version> => {
    const loader = await schemaFormat(format);
    let opened: Contract | undefined;
    return {
      ...version,
      get contract(): Contract {
        opened ??= loader.open(history.event, document);
        return opened;
      },
    };
  };
  return { ...history, versions: await Promise.all(versions.map(unpack)) };
}

export interface PackedError {
  readonly message: string;
  readonly isInput: boolean;
  readonly fix?: string | undefined;
}

export function packError(error: unknown): PackedError {
  const isInput = error instanceof InputError;
  return { message: messageOf(error), isInput, fix: isInput ? error.fix : undefined };
}

export function unpackError({ message, isInput, fix }: PackedError): Error {
  return isInput ? new InputError(message, { fix }) : new Error(message);
}
