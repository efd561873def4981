import type { Command as Oclif } from "@oclif/core";
import { Config } from "@oclif/core/config";
import { CommandHelp, Help } from "@oclif/core/help";
import { packageFile } from "../io/package.js";
import type { Command } from "./command.js";

/** The summary stands above the usage, so it is not repeated here. */
class Details extends CommandHelp {
  protected override description(): string | undefined {
    return this.command.description && this.wrap(this.command.description);
  }
}

class HelpText extends Help {
  protected override CommandHelpClass = Details;

  overview(commands: Oclif.Loadable[]): string {
    const exits = this.section("EXIT CODES", "0 passed   1 error findings   2 could not run");
    return `${this.formatRoot()}\n\n${this.formatCommands(commands)}\n\n${exits}\n`;
  }

  of(command: Oclif.Loadable): string {
    return `${command.summary}\n\n${this.formatCommand(command)}\n`;
  }
}

async function helpText(): Promise<HelpText> {
  return new HelpText(await Config.load({ root: packageFile("."), userPlugins: false, devPlugins: false }));
}

function loadable(
  id: string,
  { summary, description, examples, flags = {}, args = {}, strict = true }: Command,
): Oclif.Loadable {
  const named = (items: object): object =>
    Object.fromEntries(Object.entries(items).map(([name, item]) => [name, { ...item, name }]));
  const lines = examples.map((example) => `<%= config.bin %> ${example}`);
  const shown = {
    id,
    summary,
    description,
    strict,
    aliases: [],
    examples: lines,
    flags: named(flags),
    args: named(args),
  };
  return shown as unknown as Oclif.Loadable;
}

export async function overview(commands: readonly (readonly [string, Command])[]): Promise<string> {
  return (await helpText()).overview(commands.map(([id, command]) => loadable(id, command)));
}

export async function commandHelp(id: string, command: Command): Promise<string> {
  return (await helpText()).of(loadable(id, command));
}
