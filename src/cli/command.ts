import type { Interfaces } from "@oclif/core";

export * as Args from "@oclif/core/args";
export * as Flags from "@oclif/core/flags";

export type FlagDefinitions = Interfaces.FlagInput;
export type ArgDefinitions = Interfaces.ArgInput;

export interface Input<F, A> {
  readonly flags: Interfaces.InferredFlags<F>;
  readonly args: Interfaces.InferredArgs<A>;
  /** Every argument that is not a flag, for a command that is not `strict`. */
  readonly argv: readonly string[];
}

/** What oclif needs to parse a command and print its help, and what it does. */
export interface Command<F = FlagDefinitions, A = ArgDefinitions> {
  readonly summary: string;
  readonly description?: string;
  /** Command lines, without the program's name. */
  readonly examples: readonly string[];
  readonly flags?: F;
  readonly args?: A;
  /** False lets the last argument repeat. */
  readonly strict?: boolean;
  /** Imports what it needs, and returns the exit code: 0 passed, 1 failed. It throws `InputError` for 2. */
  run(input: Input<F, A>): Promise<number>;
}

export function defineCommand<F extends FlagDefinitions, A extends ArgDefinitions>(
  command: Command<F, A>,
): Command<F, A> {
  return command;
}
