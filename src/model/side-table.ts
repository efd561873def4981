export interface SideTable<Key extends object, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): void;
}

class Itself {
  constructor(key: object) {
    // biome-ignore lint/correctness/noConstructorReturn: this lets a subclass add its private fields to any object.
    return key;
  }
}

/**
 * A `WeakMap` for keys that die young. V8 keeps a `WeakMap`'s values, and all that they reach, until its next full
 * collection; this keeps each value in a private field of its key.
 */
export function sideTable<Key extends object, Value>(): SideTable<Key, Value> {
  class Slot extends Itself {
    #value: Value | undefined;

    static get(key: Key): Value | undefined {
      return #value in key ? key.#value : undefined;
    }

    static set(key: Key, value: Value): void {
      (#value in key ? key : new Slot(key)).#value = value;
    }
  }
  return Slot;
}
