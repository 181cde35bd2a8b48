import { type Statement, splitStatements } from "./statements.ts";

// A mark follows a top-level command on its own line. It does two things that `sh -e` does not: it stops the script if
// the command failed, `a && b` included, and it logs the position of the next one. It defines no function and runs
// commands only in subshells, so `$?`, `$_`, `$LINENO`, traps and traces stay as they were.

/** Within a longer text these keep the meaning that `sh -e` gives them: `[ -f x ] && y` is a condition, no failure. */
const MAY_BE_FALSE = /^(?:\[|\{|(?:test|if|for|while|until|case)\s)/;
/** Only these can fail without `sh -e` noticing. */
const ESCAPES_ERREXIT = /&&|!/;
const ERREXIT_OFF = /^set[ \t]+(?:\+\w*e|\+o[ \t]+errexit)/;
const ERREXIT_ON = /\bset[ \t].*(?:-\w*e|-o[ \t]+errexit)/;

/** From such a command on, the shell would show a mark or trip over it. A false alarm costs only a position. */
const EXPOSES_MARKS = [
  /(?:\bset|^#!\S+)(?:[ \t]+[-+\w]+){0,6}?[ \t]+(?:-[A-Za-z]*[vr]|(?:--)?verbose\b)/,
  /\btrap\b[\s\S]*\s(?:DEBUG|CHLD|SIGCHLD)\b/,
  /\bBASH_XTRACEFD\b/,
  /\bulimit[ \t]+-\w*[nu][ \t]+\d\d?\b/,
];

export const UNKNOWN_POSITION = "-";

export interface Marked {
  /** Undefined if it needs no mark. */
  readonly text: string | undefined;
  /** The position until a mark has logged another: "INDEX LINE", where line 0 is no line in particular. */
  readonly start: string;
}

interface Located extends Statement {
  readonly text: string;
  readonly index: number;
  readonly line: number;
}

export function joinParts(parts: readonly string[]): string {
  const text = parts.join("\n");
  return text.endsWith("\n") ? text : `${text}\n`;
}

/** The parts as one script for `sh -e`. Where a mark would show, the position is given up. */
export function markScript(parts: readonly string[], firstIndex: number): Marked {
  const text = joinParts(parts);
  const locate = locator(parts, firstIndex);
  const statements = splitStatements(text).map(
    (found): Located => ({ ...found, ...locate(found.start), text: text.slice(found.start, found.end) }),
  );
  const hidden = hiddenAfter(statements, text);
  const positions = positionsOf(statements, hidden);
  let marked = "";
  let copied = 0;
  let errexit = true;
  for (const [number, statement] of statements.entries()) {
    const next = statements[number + 1];
    if (!next) break;
    errexit = ERREXIT_ON.test(statement.text) || (errexit && !ERREXIT_OFF.test(statement.text));
    const stops = next.index !== statement.index || !MAY_BE_FALSE.test(statement.text);
    if (!hidden[number] && !(stops && errexit && ESCAPES_ERREXIT.test(statement.text))) continue;
    const separator = /(?:^|[^\\])(?:\\\\)*[;&]$/.test(statement.text.slice(-64)) ? "" : ";";
    marked += `${text.slice(copied, statement.end)}${separator} `;
    marked += mark(stops, hidden[number] ? positions[number + 1] : undefined);
    copied = statement.end;
  }
  return { text: marked === "" ? undefined : marked + text.slice(copied), start: positions[0] ?? `${firstIndex} 0` };
}

/** For each command, whether a mark that logs would go unnoticed after it. */
function hiddenAfter(statements: readonly Located[], text: string): boolean[] {
  const exposes = (command: string): boolean => EXPOSES_MARKS.some((pattern) => pattern.test(command));
  const readsPipes = /PIPESTATUS|pipestatus/.test(text);
  let exposed = exposes(/^#!.*/.exec(text)?.[0] ?? "");
  return statements.map((statement) => {
    exposed ||= exposes(statement.text);
    return !exposed && !(readsPipes && statement.text.includes("|"));
  });
}

/** What may be said of a failure between the start of each command and the next mark that logs. */
function positionsOf(statements: readonly Located[], hidden: readonly boolean[]): string[] {
  let last: Located | undefined;
  const backwards = statements.toReversed().map((statement, fromEnd) => {
    if (!last || hidden[statements.length - 1 - fromEnd]) last = statement;
    if (last.index !== statement.index) return UNKNOWN_POSITION;
    return `${statement.index} ${last === statement ? statement.line : 0}`;
  });
  return backwards.reverse();
}

/** Backslashes get past the script's aliases. With no position and no failure, it runs no command at all. */
function mark(stops: boolean, position: string | undefined): string {
  const untraced = (command: string): string => `{ ${command}; } 2>/dev/null`;
  const file = '"${0%/*}/at"';
  // A log that cannot be added to is emptied, so that it names no wrong line.
  const log = `\\trap '' XFSZ; \\unset -f echo exit; \\echo ${position} >>${file} || \\echo >|${file}`;
  const status = '\\exit "$sf_status"';
  const goOn = `(${position === undefined ? "" : `${log}; `}${status})`;
  // Older shells reset `$?` inside `case`, so a failure's status is kept in a variable.
  const check = `case $((sf_status = $?))$- in 0*) ;; ${stops ? "*e*) sf_stop=1 ;; " : ""}*) ${goOn} ;; esac`;
  const passed = `(\\set -- "$?"; case $1 in 0) ${log} ;; esac; \\exit "$1")`;
  // The end must come outside the redirection, which the script's EXIT trap would inherit. The subshell sets off its
  // ERR trap and `set -e`, except in bash 3.
  const stop = `${untraced("case ${sf_stop-} in ?*) (\\exit 1) ;; esac")} || { (${status}) 2>/dev/null; ${status}; }`;
  return `${untraced(position === undefined ? check : `${passed} || ${check}`)} && { ${stop}; }`;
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
