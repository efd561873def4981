/** Not `instanceof`, which fails for a Buffer in a test runner's sandbox. */
export function isByteArray(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && (value as Uint8Array).BYTES_PER_ELEMENT === 1;
}

/** UTF-8 cannot hold a lone surrogate. */
export function fitsUtf8(text: string): boolean {
  return (text as string & { isWellFormed(): boolean }).isWellFormed();
}

/** Makes `new` give objects that nothing can tell from literals. */
export function plainConstructor<Make extends { prototype: unknown }>(make: Make): Make {
  make.prototype = Object.prototype;
  return make;
}

/** Empty, and of the kind that can hold any value. */
const noItems: unknown[] = [null];
noItems.pop();

/** Once a batch of `[]` has outlived a collection, V8 makes all later ones in the old generation, at twice the cost. */
export function newList(): unknown[] {
  return noItems.slice();
}
