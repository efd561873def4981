const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Ends the process as the signal would have, unless other code listens for it. */
function passOn(signal: NodeJS.Signals): void {
  process.off(signal, passOn);
  if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
}

let holding: NodeJS.Immediate | undefined;

/** Makes an interrupt wait for the synchronous work that follows, rather than end the process in the middle of it. */
export function holdInterrupts(): void {
  for (const signal of INTERRUPTS)
    if (!process.listeners(signal).includes(passOn)) process.prependListener(signal, passOn);
  clearImmediate(holding);
  // Signals are delivered between two rounds of immediates; one that finds no listener then is lost.
  holding = setImmediate(() => {
    holding = setImmediate(() => {
      for (const signal of INTERRUPTS) process.off(signal, passOn);
    });
  });
}

const cleanUps = new Set<() => void>();

/** Runs `work`, and then `cleanUp` however that ends, an interrupt included. */
export async function cleaningUp<T>(work: () => Promise<T>, cleanUp: () => void): Promise<T> {
  const interrupted = (signal: NodeJS.Signals): void => {
    for (const each of cleanUps) each();
    process.removeAllListeners(signal).kill(process.pid, signal);
  };
  cleanUps.add(cleanUp);
  for (const signal of INTERRUPTS) process.on(signal, interrupted);
  try {
    return await work();
  } finally {
    holdInterrupts();
    for (const signal of INTERRUPTS) process.off(signal, interrupted);
    cleanUps.delete(cleanUp);
    cleanUp();
  }
}

/** Whether another process with this id is running. */
export function isRunning(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
