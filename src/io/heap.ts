let isOwnProcess = false;

/** V8's flags hold for a whole process, so only a command allows them. */
export function allowHeapLimit(): void {
  isOwnProcess = true;
}

/** Below so many events, the flag would cost more time than the memory is worth. */
const MANY_EVENTS = 1500;

/** Left to itself, V8 lets the heap grow to four times what is in use. */
export async function limitHeapFor(events: number): Promise<void> {
  if (!isOwnProcess || events < MANY_EVENTS) return;
  isOwnProcess = false;
  (await import("node:v8")).setFlagsFromString("--heap-growing-percent=40");
}
