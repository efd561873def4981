import { type CheckOptions, checkProject } from "../check/check.js";
import type { Report } from "../model/finding.js";
import { InputError } from "../model/input-error.js";
import type { Project } from "../model/settings.js";
import type { NamingOptions } from "../registry/client/subjects.js";
import { connectTo } from "./registry-flags.js";

interface GateOptions extends Omit<CheckOptions, "against">, NamingOptions {
  /** A git ref, a registry's URL, or one of each. */
  readonly against?: readonly string[];
}

/** Only a check against a registry loads the client. */
export async function runGate(project: Project, { against = [], ...rest }: GateOptions): Promise<Report> {
  // No git ref has a colon.
  const urls = against.filter((given) => given.includes("://"));
  const refs = against.filter((given) => !urls.includes(given));
  if (urls.length > 1 || refs.length > 1) throw new InputError("--against takes at most one git ref and one registry.");
  const [[url], options] = [urls, { ...rest, against: refs[0] }];
  if (url === undefined) {
    if (rest.topic ?? rest.strategy) throw new InputError("--topic and --strategy go with --against URL.");
    return checkProject(project, options);
  }
  const { Gate } = await import("../registry/client/gate.js");
  return (await Gate.open(project, await connectTo(url), options)).check(options);
}
