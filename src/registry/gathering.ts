import { setImmediate as nextTurn } from "node:timers/promises";

interface Waiter<Item, Result> {
  readonly item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * Hands items to `work` one batch at a time, in order: those that come while a batch is under way form the next. So a
 * lone item waits for nothing, and a crowd shares what a batch costs. `share` is how much of a batch an item takes up.
 */
export function gathering<Item, Result>(
  work: (items: Item[]) => Promise<readonly Result[]>,
  share: (item: Item) => number,
): (item: Item) => Promise<Result> {
  const waiting: Waiter<Item, Result>[] = [];
  const drain = async (): Promise<void> => {
    while (waiting.length > 0) {
      await nextTurn();
      let size = 0;
      for (let room = 1; size < waiting.length && room > 0; size++) room -= share(waiting[size]?.item as Item);
      const batch = waiting.slice(0, size);
      try {
        const results = await work(batch.map(({ item }) => item));
        for (const [index, { resolve }] of batch.entries()) resolve(results[index] as Result);
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
      waiting.splice(0, size);
    }
  };
  return (item) =>
    new Promise((resolve, reject) => {
      if (waiting.push({ item, resolve, reject }) === 1) void drain();
    });
}
