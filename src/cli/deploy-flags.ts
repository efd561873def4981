import type { Deploy } from "../check/deploy/situation.js";
import { InputError } from "../model/input-error.js";
import { Flags, type Input } from "./command.js";

export const deployFlags = {
  env: Flags.string({ required: true, summary: "The environment, such as production." }),
  producer: Flags.boolean({
    exactlyOne: ["producer", "consumer"],
    summary: "It is the producer, on the checkout's latest releases.",
  }),
  consumer: Flags.string({ helpValue: "NAME", summary: "It is this consumer, on the versions in its file." }),
  version: Flags.string({
    helpValue: "EVENT=N",
    multiple: true,
    summary: "Another version of an event, as for a rollback.",
  }),
};

export function deployOf({ env, consumer, version = [] }: Input<typeof deployFlags, object>["flags"]): Deploy {
  const versions = version.map((pair) => {
    const [, event, digits] = /^(.+)=v?(\d+)$/.exec(pair) ?? [];
    if (event === undefined) throw new InputError(`--version takes EVENT=N, not "${pair}".`);
    return [event, Number(digits)];
  });
  if (env.trim() === "") throw new InputError("--env needs a name.");
  return { environment: env, consumer, versions: Object.fromEntries(versions) };
}
