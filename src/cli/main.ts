import { resolve } from "node:path";
import { VERSION } from "../api/version.ts";
import { DiagnosticError, error, fail, messageOf } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import { openLog } from "../log/log.ts";
import type { Command } from "./command.ts";
import { ALIASES, COMMANDS, type CommandEntry, REFUSED_COMMANDS } from "./commands.ts";
import { type FlagSet, parseBoolean, parseFlags, splitWords } from "./flags.ts";
import { commandHelp, generalHelp, subcommandsOf, usageLine } from "./help.ts";
import { watchInterrupts } from "./interrupts.ts";
import { Terminal } from "./terminal.ts";

const COMMON_FLAGS: FlagSet = { "no-color": { kind: "boolean" }, "compact-warnings": { kind: "boolean" } };
const HELP = /^--?(h|help)$/;

/** Runs one command line, and resolves to its exit code once all output is written. */
export async function main(words: readonly string[]): Promise<number> {
  const terminal = new Terminal(process.env);
  const leave = (cause: unknown): never => {
    report(cause, terminal);
    terminal.abandon();
    process.exit(1);
  };
  process.on("uncaughtException", leave);
  // Otherwise a promise that can never settle would look like success.
  process.on("beforeExit", () => leave(new Error("The command stopped with work still waiting.")));
  const code = await dispatch([...words], terminal).catch((cause: unknown) => {
    report(cause, terminal);
    return 1;
  });
  return (await terminal.close()) ? code : code || 1;
}

async function dispatch(words: string[], terminal: Terminal): Promise<number> {
  const environment = process.env;
  const originalDirectory = process.cwd();
  const leadingFlags = takeGlobalFlags(words);
  if (words[0] === "help") leadingFlags.push(`-${words.shift()}`);
  if (words.length === 0) {
    const asked = leadingFlags.some((flag) => HELP.test(flag));
    terminal.print(generalHelp());
    return asked ? 0 : 127;
  }
  const entry = takeCommand(words);
  const command = await entry.load?.();
  const all = [...leadingFlags, ...wordsFromEnvironment(entry.name, environment), ...words];
  const wantsHelp = all.slice(0, all.includes("--") ? all.indexOf("--") : undefined).some((word) => HELP.test(word));
  if (wantsHelp || !command) {
    terminal.print(commandHelp(entry, command));
    return wantsHelp ? 0 : 1;
  }
  terminal.configure({ colour: !all.includes("-no-color") });
  const parsed = parseFlags(all, { ...COMMON_FLAGS, ...command.flags });
  const flags: Readonly<Record<string, unknown>> = parsed.flags;
  const ifGiven = (name: string): boolean | undefined =>
    parsed.given.some((each) => each.name === name) ? flags[name] === true : undefined;
  terminal.configure({
    colour: !flags["no-color"],
    compactWarnings: flags["compact-warnings"] === true,
    folding: { warnings: ifGiven("consolidate-warnings"), errors: ifGiven("consolidate-errors") },
  });
  checkArgumentCount(entry.name, command, parsed.args);
  // Not the arguments, since -var may hold a secret.
  openLog(environment)?.write("INFO", "cli", `Stemform ${VERSION} on Node ${process.version}: ${entry.name}`);
  let signal: AbortSignal | undefined;
  return command.run({
    ...parsed,
    workingDirectory: process.cwd(),
    originalDirectory,
    dataDirectory: resolve(environment.TF_DATA_DIR || ".terraform"),
    environment,
    terminal,
    input: flags.input !== false && parseBoolean(environment.TF_INPUT ?? "") !== false,
    automated: Boolean(environment.TF_IN_AUTOMATION),
    interruption: (words) => (signal ??= watchInterrupts(terminal, words)),
  });
}

/** Acts on what stands before the command's name, and returns the flags that are the command's to read. */
function takeGlobalFlags(words: string[]): string[] {
  const passedOn: string[] = [];
  while (words[0]?.startsWith("-")) {
    const word = words.shift() ?? "";
    if (/^--?chdir(=|$)/.test(word)) changeDirectory(word.includes("=") ? word.replace(/^[^=]*=/, "") : words.shift());
    else if (/^--?(v|version)$/.test(word)) words.unshift("version");
    else if (/^--?(un)?install-autocomplete$/.test(word))
      fail(`${word} is not supported`, 'See "stemform completion -help".');
    else passedOn.push(word);
  }
  return passedOn;
}

function changeDirectory(directory: string | undefined): void {
  if (!directory) fail("Invalid -chdir option", "Give it a directory: -chdir=DIR.");
  try {
    process.chdir(directory);
  } catch (cause) {
    fail("Invalid -chdir option", `Cannot change to "${directory}": ${messageOf(cause).replace(/, chdir .*/s, "")}.`);
  }
}

function takeCommand(words: string[]): CommandEntry {
  const name = words.shift() ?? "";
  const entry = COMMANDS.find((candidate) => candidate.name === name);
  if (!entry) refuse(name, COMMANDS);
  const subcommands = subcommandsOf(name);
  const next = words[0];
  if (subcommands.length === 0 || next === undefined || next.startsWith("-")) return entry;
  words.shift();
  const full = ALIASES.get(`${name} ${next}`) ?? `${name} ${next}`;
  return subcommands.find((sub) => sub.name === full) ?? refuse(full, subcommands);
}

function refuse(name: string, candidates: readonly CommandEntry[]): never {
  const reason = REFUSED_COMMANDS.get(name);
  if (reason !== undefined) fail(`The command "${name}" is not supported`, reason);
  const suggestion = didYouMean(
    name,
    candidates.map((entry) => entry.name),
  );
  fail("Unknown command", `Stemform has no command "${name}".${suggestion || ' "stemform -help" lists them all.'}`);
}

function wordsFromEnvironment(name: string, environment: NodeJS.ProcessEnv): string[] {
  const variables = [`TF_CLI_ARGS_${name.replace(/[ -]/g, "_")}`, "TF_CLI_ARGS"];
  return variables.flatMap((variable) => splitWords(variable, environment[variable] ?? ""));
}

function checkArgumentCount(name: string, command: Command, args: readonly string[]): void {
  const [least, most] = command.arguments ?? [0, 0];
  const usage = usageLine(name, command);
  if (args.length < least) fail("Not enough command line arguments", usage);
  if (args.length <= most) return;
  const hint = most === 0 ? ` To work in another directory, use "stemform -chdir=DIR ${name}".` : "";
  fail("Too many command line arguments", `"${args[most]}" was not expected.${hint}\n\n${usage}`);
}

function report(cause: unknown, terminal: Terminal): void {
  if (cause instanceof DiagnosticError) {
    terminal.diagnostics(cause.diagnostics);
    return;
  }
  const fromSystem = cause instanceof Error && "syscall" in cause;
  const trace = process.env.STEMFORM_DEBUG && cause instanceof Error ? cause.stack?.replace(/^/gm, "  ") : undefined;
  const advice = "This is a fault in Stemform. Run again with STEMFORM_DEBUG=1 to see where, and please report it.";
  terminal.diagnostics([
    fromSystem
      ? error("A system call failed", trace ?? messageOf(cause))
      : error("Internal error", trace ?? `${messageOf(cause)}\n\n${advice}`),
  ]);
}
