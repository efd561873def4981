/** A cache that starts over when it is full, which costs a look-up nothing. */
export class BoundedMap<Key, Value> extends Map<Key, Value> {
  constructor(private readonly limit = 10_000) {
    super();
  }

  override set(key: Key, value: Value): this {
    if (this.size >= this.limit && !this.has(key)) this.clear();
    return super.set(key, value);
  }
}

/** Makes each key's value once. Where input chooses the keys, give a `limit`: past it, values are made again. */
export function remembered<Key, Value>(make: (key: Key) => Value, limit?: number): (key: Key) => Value {
  const made = limit === undefined ? new Map<Key, Value>() : new BoundedMap<Key, Value>(limit);
  return (key) => {
    const known = made.get(key);
    if (known !== undefined || made.has(key)) return known as Value;
    const value = make(key);
    made.set(key, value);
    return value;
  };
}
