import type { Commands } from "../../engine/ports/transport.ts";
import { quote } from "./quote.ts";
import { splitStatements } from "./statements.ts";

/** Commands made ready to run from the private folder `$sf_dir`. They log "INDEX LINE" to its file `at` as they go. */
export interface Program {
  readonly files: readonly { readonly name: string; readonly bytes: Uint8Array; readonly executable: boolean }[];
  /** Shell words. */
  readonly command: string;
  /** The position before anything is logged. */
  readonly start: string;
}

interface Script {
  readonly interpreter: readonly string[];
  readonly text: string;
  readonly executable: boolean;
  readonly start: string;
}

const SHELL_SHEBANG = /^#!.*\b(?:ba|da|a|k|z)?sh\b/;
/** Within a longer text these keep the meaning that `sh -e` gives them: `[ -f x ] && y` is a condition, no failure. */
const MAY_BE_FALSE = /^(?:\[|\{|(?:test|if|for|while|until|case)\s)/;
const TRACKER =
  'sf_log=${0%/*}/at; sf_at() { set -- $? "$@"; case $1${4-}:$- in 0* | *may:*) ;; *e*) return $1 ;; esac; ' +
  'echo $2 $3 >>"$sf_log" || :; return $1; }; set -e; ';

// Scripts are handled as Latin-1 text, which keeps every byte whatever their encoding is.
export function prepareProgram(commands: Commands): Program {
  const scripts =
    commands.kind === "inline"
      ? [inlineScript(commands.commands.map((command) => unixText(Buffer.from(command))))]
      : commands.scripts.map((bytes, index) => wholeScript(unixText(bytes), index));
  const files = scripts.map(({ text, executable }, index) => ({
    name: `script${index}`,
    bytes: Buffer.from(text, "latin1"),
    executable,
  }));
  // Naming the interpreter, where the kernel would, lets a script run from a folder that is mounted noexec.
  const calls = scripts.map(({ interpreter }, index) => `${interpreter.map(quote).join(" ")} "$sf_dir/script${index}"`);
  const start = scripts[0]?.start ?? "";
  if (calls.length <= 1) return { files, command: calls[0] ?? "true", start };
  const steps = calls.map((call, index) => `echo ${scripts[index]?.start} >>"$sf_dir/at"; ${call} || exit\n`);
  const all = { name: "all", bytes: Buffer.from(`sf_dir=\${0%/*}\n${steps.join("")}`), executable: false };
  return { files: [...files, all], command: '/bin/sh "$sf_dir/all"', start };
}

/** What the kernel makes of a `#!` line: a program and at most one argument. */
export function interpreterOf(text: string): string[] {
  const [, program, argument] = /^#![ \t]*([^ \t\n]+)[ \t]*([^\n]*?)[ \t]*(?:\n|$)/.exec(text) ?? [];
  const words = program === undefined ? ["/bin/sh"] : argument ? [program, argument] : [program];
  return words.map((word) => Buffer.from(word, "latin1").toString());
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
  if (!first.startsWith("#!") || SHELL_SHEBANG.test(first)) return trackedScript(commands, 0);
  return { ...wholeScript(`${commands.join("\n")}\n`, 0), start: "" };
}

function wholeScript(text: string, index: number): Script {
  if (!text.startsWith("#!")) return trackedScript([text], index);
  return { interpreter: interpreterOf(text), text, executable: true, start: `${index} 0` };
}

/**
 * The parts as one script that stops at the first failure. Each top-level command gets a call appended that checks
 * its status, which `set -e` does not do for `a && b`, and logs where the next one is. Line numbers stay as they are.
 */
function trackedScript(parts: readonly string[], firstIndex: number): Script {
  const text = parts.map((part) => `${part}\n`).join("");
  const locate = locator(parts, firstIndex);
  const statements = splitStatements(text).map((statement) => ({ ...statement, ...locate(statement.start) }));
  let tracked = TRACKER;
  let copied = 0;
  for (const [number, { start, end, index }] of statements.entries()) {
    const next = statements[number + 1];
    if (!next) break;
    const body = text.slice(start, end);
    const separator = /(?:^|[^\\])(?:\\\\)*[;&]$/.test(body.slice(-64)) ? "" : ";";
    const lenient = next.index === index && MAY_BE_FALSE.test(body);
    const call = `{ sf_at ${next.index} ${next.line}${lenient ? " may" : ""}; } 2>/dev/null${lenient ? " && :" : ""}`;
    tracked += `${text.slice(copied, end)}${separator} ${call}`;
    copied = end;
  }
  const { index, line } = statements[0] ?? { index: firstIndex, line: 0 };
  return {
    interpreter: interpreterOf(text),
    text: tracked + text.slice(copied),
    executable: false,
    start: `${index} ${line}`,
  };
}

/** Maps rising offsets to a part and a line within it. A part of one line has line 0. */
function locator(parts: readonly string[], firstIndex: number): (offset: number) => { index: number; line: number } {
  const lines = parts.flatMap((part, number) => {
    const several = part.trimEnd().includes("\n");
    return part
      .split("\n")
      .map((line, at) => ({ size: line.length + 1, index: firstIndex + number, line: several ? at + 1 : 0 }));
  });
  let current = 0;
  let passed = 0;
  return (offset) => {
    for (let line = lines[current]; line && passed + line.size <= offset; line = lines[++current]) passed += line.size;
    return lines[current] ?? { index: firstIndex, line: 0 };
  };
}
