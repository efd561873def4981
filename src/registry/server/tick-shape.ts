import { executionAsyncResource } from "node:async_hooks";

const kept: object[] = [];

/**
 * A full garbage collection while no `process.nextTick` is pending drops the hidden class of Node's tick objects, and
 * V8 then builds each through its slow path for good. Node ticks several times a request, so one is kept alive.
 */
export function keepTicksFast(): void {
  process.nextTick(() => kept.push(executionAsyncResource()));
}
