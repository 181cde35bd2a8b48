import type { Commands } from "../../engine/ports/transport.ts";
import { joinParts, markScript, UNKNOWN_POSITION } from "./marks.ts";
import { quote } from "./quote.ts";

export interface ProgramFile {
  readonly name: string;
  readonly bytes: Uint8Array;
  readonly executable: boolean;
}

/** Commands made ready to run from the private folder `$sf_dir`. */
export interface Program {
  readonly files: readonly ProgramFile[];
  /** Shell words. */
  readonly command: string;
  /** Where any failure is, as "INDEX LINE". Undefined if that changes as they run: then the file `at` ends with it. */
  readonly position: string | undefined;
}

interface Script {
  readonly interpreter: readonly string[];
  /** As the user wrote it. */
  readonly text: string;
  /** What the shell reads, if that is something else. */
  readonly marked?: string | undefined;
  readonly start: string;
}

const SHELL_SHEBANG = /^#!.*\b(?:ba|da|a|k|z)?sh\b/;
const NAMES_ITSELF = /\$\{?0|BASH_SOURCE/;
/** The shell goes on reading the marked file that it has open, and whatever opens `$0` finds the user's own text. */
const RESTORE_TEXT = '(mv -f "$0.plain" "$0" || :) 2>/dev/null; ';
const SET_E = "{ set -e; } 2>/dev/null; ";

// Scripts are handled as Latin-1 text, which keeps every byte whatever their encoding is.
export function prepareProgram(commands: Commands): Program {
  const scripts =
    commands.kind === "inline"
      ? [inlineScript(commands.commands.map((command) => unixText(Buffer.from(command))))]
      : commands.scripts.map((bytes, index) => wholeScript(unixText(bytes), index));
  const files = scripts.flatMap((script, index) => filesOf(script, `script${index}`));
  // Naming the interpreter, where the kernel would, lets a script run from a folder that is mounted noexec.
  const calls = scripts.map(({ interpreter }, index) => `${interpreter.map(quote).join(" ")} "$sf_dir/script${index}"`);
  const start = scripts[0]?.start ?? UNKNOWN_POSITION;
  const log = file("at", `${start}\n`);
  if (scripts.length <= 1) {
    const command = calls[0] ?? "true";
    return scripts[0]?.marked
      ? { files: [...files, log], command, position: undefined }
      : { files, command, position: start };
  }
  const steps = calls.map((call, index) => `echo ${scripts[index]?.start} >>"$sf_dir/at"; ${call} || exit\n`);
  const all = file("all", `sf_dir=\${0%/*}\n${steps.join("")}`);
  return { files: [...files, log, all], command: '/bin/sh "$sf_dir/all"', position: undefined };
}

/** What the kernel makes of a `#!` line: a program and at most one argument. */
export function interpreterOf(text: string): string[] {
  const [, program, argument] = /^#![ \t]*([^ \t\n]+)[ \t]*([^\n]*?)[ \t]*(?:\n|$)/.exec(text) ?? [];
  const words = program === undefined ? ["/bin/sh"] : argument ? [program, argument] : [program];
  return words.map((word) => Buffer.from(word, "latin1").toString());
}

function file(name: string, text: string, executable = false): ProgramFile {
  return { name, bytes: Buffer.from(text, "latin1"), executable };
}

function filesOf({ text, marked }: Script, name: string): ProgramFile[] {
  const namesItself = NAMES_ITSELF.test(text);
  if (marked === undefined) return [file(name, text, namesItself || text.startsWith("#!"))];
  return namesItself ? [file(name, RESTORE_TEXT + marked), file(`${name}.plain`, text, true)] : [file(name, marked)];
}

/** The first line decides about line ends, so that a script with a binary payload keeps its bytes. */
function unixText(bytes: Uint8Array): string {
  const text = Buffer.from(bytes)
    .toString("latin1")
    .replace(/^\xef\xbb\xbf/, "");
  return /^[^\n]*\r(\n|$)/.test(text) ? text.replace(/\r(\n|$)/g, "$1") : text;
}

function inlineScript(commands: readonly string[]): Script {
  const first = commands[0] ?? "";
  if (commands.length === 1) return wholeScript(first, 0);
  if (!first.startsWith("#!") || SHELL_SHEBANG.test(first)) return stoppingScript(commands, 0);
  return { ...wholeScript(`${commands.join("\n")}\n`, 0), start: UNKNOWN_POSITION };
}

function wholeScript(text: string, index: number): Script {
  if (!text.startsWith("#!")) return stoppingScript([text], index);
  return { interpreter: interpreterOf(text), text, start: `${index} 0` };
}

/** The parts as one script that stops at the first failure. */
function stoppingScript(parts: readonly string[], firstIndex: number): Script {
  const text = joinParts(parts);
  const marked = markScript(parts, firstIndex);
  // `#!/bin/sh -` would end the options before ours.
  const interpreter = interpreterOf(text).filter((word) => !/^--?$/.test(word));
  const script = { text, start: marked.start };
  // A login shell that is started with -e would stop at a failure in the profile.
  if (/^-[a-z]*l/.test(interpreter[1] ?? "")) return { ...script, interpreter, marked: SET_E + (marked.text ?? text) };
  return { ...script, interpreter: [...interpreter, "-e"], marked: marked.text };
}
