import { setTimeout as sleep } from "node:timers/promises";
import { amount, kind } from "../model/options.js";

/** Node's timers and PostgreSQL's time-outs count in 32 bits. */
export const timerMs = kind("from 0 ms to 24 days", (value) => amount.holds(value) && Number(value) < 2 ** 31);

/** How long to wait after some failures in a row: it doubles up to a limit, and is jittered. */
export function backoffMs(failures: number, firstMs: number, mostMs: number): number {
  return Math.min(firstMs * 2 ** (failures - 1), mostMs) * (0.75 + Math.random() / 4);
}

/** Ends early, and with no error, when the signal is aborted. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}

/** Its failure is thrown where it is awaited, if it ever is. */
export function unawaited<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}
