/** Makes a value on first use, and keeps it. Node resolves even an `import()` anew on each call. */
export function once<T extends object>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}
