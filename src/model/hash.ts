import { hash } from "node:crypto";

/** The first 128 bits of SHA-256, in hex. */
export function digest(data: string | Uint8Array): string {
  return hash("sha256", data, "hex").slice(0, 32);
}
