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
