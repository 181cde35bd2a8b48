import { wrap } from "../render/text.ts";
import type { Command } from "./command.ts";
import { COMMANDS, type CommandEntry, MAIN_COMMANDS } from "./commands.ts";
import type { Flag } from "./flags.ts";

type Row = readonly [string, string];

const WIDTH = 80;
const WIDEST_TERM = 24;

export function subcommandsOf(name: string): CommandEntry[] {
  return COMMANDS.filter((entry) => entry.name.startsWith(`${name} `));
}

export function generalHelp(): string {
  const row = (entry: CommandEntry): Row => [entry.name, entry.summary];
  const main = MAIN_COMMANDS.flatMap((name) => COMMANDS.filter((entry) => entry.name === name));
  const others = COMMANDS.filter((entry) => !entry.name.includes(" ") && !main.includes(entry));
  return paragraphs(
    "Usage: stemform [-chdir=DIR] COMMAND [options] [arguments]",
    "Runs Terraform configurations, and turns fresh machines into working clusters.",
    table("Main commands", main.map(row)),
    table("Other commands", others.sort((left, right) => (left.name < right.name ? -1 : 1)).map(row)),
    table("Global options", [
      ["-chdir=DIR", "Change to this directory first."],
      ["-help", "Show this help, or a command's options and examples."],
      ["-version", "Show the version."],
    ]),
  );
}

export function usageLine(name: string, command: Command): string {
  return `Usage: stemform ${name} [options] ${command.usage ?? ""}`.trimEnd();
}

export function commandHelp(entry: CommandEntry, command: Command | undefined): string {
  const subcommands = subcommandsOf(entry.name).map((sub): Row => [sub.name.slice(entry.name.length + 1), sub.summary]);
  if (!command) {
    const usage = `Usage: stemform ${entry.name} SUBCOMMAND [options] [arguments]`;
    return paragraphs(usage, `${entry.summary}.`, table("Subcommands", subcommands));
  }
  const options = Object.entries(command.flags).flatMap(([name, flag]): Row[] =>
    flag.help === undefined ? [] : [[spelling(name, flag), flag.help]],
  );
  return paragraphs(
    usageLine(entry.name, command),
    wrap(command.description, WIDTH),
    table("Subcommands", subcommands),
    table("Options", [...options, ["-no-color", "Print no colours."]]),
    `Examples:\n${command.examples.map(([line, meaning]) => `  # ${meaning}\n  ${line}`).join("\n\n")}`,
  );
}

function spelling(name: string, flag: Flag): string {
  if (flag.kind === "boolean") return flag.default ? `-${name}=false` : `-${name}`;
  if (flag.kind === "count") return `-${name}=${flag.default}`;
  return flag.kind === "refused" ? `-${name}` : `-${name}=${flag.value}`;
}

function table(title: string, rows: readonly Row[]): string {
  if (rows.length === 0) return "";
  const column = Math.min(WIDEST_TERM, Math.max(...rows.map(([term]) => term.length)));
  const margin = `\n${" ".repeat(column + 4)}`;
  const lines = rows.map(([term, meaning]) => {
    const text = wrap(meaning, WIDTH - column - 4).replaceAll("\n", margin);
    return term.length > column ? `  ${term}${margin}${text}` : `  ${term.padEnd(column)}  ${text}`;
  });
  return `${title}:\n${lines.join("\n")}`;
}

function paragraphs(...parts: string[]): string {
  return parts.filter((part) => part !== "").join("\n\n");
}
