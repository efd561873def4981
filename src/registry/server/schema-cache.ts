import { LRUCache } from "lru-cache";
import type { Store } from "../store/store.js";
import { bodyOf, schemaWith } from "./versions.js";

const MAX_BYTES = 64 * 2 ** 20;
const ENTRY_BYTES = 200;

function keyOf(id: number, serialized: boolean): number {
  return serialized ? -id - 1 : id;
}

/**
 * The answers to `GET /schemas/ids/{id}`, which hold until the store's epoch moves. Each is its UTF-8 bytes as a latin1
 * string, which Node sends in one piece with the headers.
 */
export class SchemaCache {
  readonly #bodies = new LRUCache<number, string>({
    maxSize: MAX_BYTES,
    sizeCalculation: (body) => body.length + ENTRY_BYTES,
  });
  #epoch = -1;

  constructor(private readonly store: Store) {}

  get(id: number, serialized: boolean): string | undefined {
    return this.#epoch === this.store.epoch ? this.#bodies.peek(keyOf(id, serialized)) : undefined;
  }

  /** Throws 404 for an id that the store lacks, which is never cached: another instance may be adding it. */
  async load(id: number, serialized: boolean): Promise<string> {
    const cached = this.get(id, serialized);
    if (cached) return cached;
    const { epoch } = this.store;
    const json = JSON.stringify(bodyOf(await schemaWith(this.store.read, id), serialized));
    const body = Buffer.from(json).toString("latin1");
    if (epoch !== this.store.epoch) return body;
    if (epoch !== this.#epoch) this.#bodies.clear();
    this.#epoch = epoch;
    this.#bodies.set(keyOf(id, serialized), body);
    return body;
  }
}
