/** A top-level command of a shell script. `end` is just after its last word or operator. */
export interface Statement {
  readonly start: number;
  readonly end: number;
}

const CLOSERS = new Map([
  ["if", "fi"],
  ["{", "}"],
  ["[[", "]]"],
  ["case", "in"],
  ...["for", "select", "while", "until"].map((loop) => [loop, "done"] as const),
]);
const BEFORE_COMMAND = /^(?:if|while|until|\{|then|do|else|elif|!|time|-p)$/;
const ONLY_INSIDE = /^(?:then|do|else|elif|fi|done|esac|\})$/;
const BLANKS = /(?:[ \t]|\\\n)*(?:#[^\n]*)?/y;
const OPERATOR = /\n|<<<|<<-?|&&|\|\||\|&|;;&?|;&|[<>]&|>\||&>|\(\(|\([ \t]*\)|[;&|<>()]/y;
const WORD_END = " \t\n;&|<>()";
/** What opens a nested text, or else a piece that is skipped whole. */
const IN_QUOTES = /\$\(\(?|\$[{$]|`[^`\\]*(?:\\.[^`\\]*)*`|\\.|[^`]/sy;
const UNQUOTED = new RegExp(`\\$'[^'\\\\]*(?:\\\\.[^'\\\\]*)*'|'[^']*'|(?!')(?:${IN_QUOTES.source})`, "sy");

/**
 * The commands that begin a line outside any quotation, here-document or compound command, up to an `exit`. This is no
 * parser: where it cannot follow the text, all the rest counts as one command, and the shell judges it.
 */
export function splitStatements(text: string): Statement[] {
  const scanner = new Scanner(text);
  const statements: Statement[] = [];
  while (scanner.skip(/(?:[ \t\n]|\\\n|#[^\n]*)*/y) < text.length) {
    const start = scanner.at;
    const end = scanner.commands(false);
    statements.push({ start, end: end ?? text.length });
    if (end === undefined || /^exit(?:[ \t]+\d+)?$/.test(text.slice(start, end))) break;
  }
  return statements;
}

class Scanner {
  at = 0;
  readonly #text: string;
  readonly #heredocs: { delimiter: string; indented: boolean }[] = [];

  constructor(text: string) {
    this.#text = text;
  }

  skip(pattern: RegExp): number {
    this.#match(pattern);
    return this.at;
  }

  /** Reads one statement, or a substitution up to its parenthesis. Gives the end of that, or undefined when lost. */
  commands(inSubstitution: boolean): number | undefined {
    const open = inSubstitution ? [")"] : [];
    let atCommand = true;
    let unfinished = false;
    let naming = false;
    for (let end = this.at; ; end = this.#text[this.at - 1] === "\n" ? end : this.at) {
      const start = this.skip(BLANKS);
      const token = start < this.#text.length ? this.#match(OPERATOR) : "";
      const top = open.at(-1);
      if (token === "" || token === "\n") {
        if (!this.#skipHeredocs()) return undefined;
        if (top === undefined && !unfinished) return end;
        if (token === "") return undefined;
        atCommand = true;
      } else if (token === undefined) {
        if (!this.#skipTo(WORD_END)) return undefined;
        const word = this.#text.slice(start, this.at);
        if (atCommand && top === undefined && ONLY_INSIDE.test(word)) return undefined;
        unfinished = naming;
        naming = atCommand && (word === "function" || word === "coproc");
        atCommand = followKeyword(open, word, atCommand) || unfinished || naming;
      } else {
        const afterBlank = /[ \t]/.test(this.#text.charAt(start - 1));
        if (token === "(" && top === undefined && afterBlank && !atCommand) return undefined;
        if (token === "((" && !(this.#skipPast(")") && this.#skipPast(")"))) return undefined;
        if (/^<<-?$/.test(token) && !this.#heredoc(token === "<<-")) return undefined;
        if (!followOperator(open, token)) return undefined;
        if (inSubstitution && open.length === 0) return this.at;
        // After `name ()` comes the function's body, but `name=()` is whole.
        unfinished = /^(?:&&|\|\||\|&?)$/.test(token) || (/^\(\s*\)$/.test(token) && this.#text[start - 1] !== "=");
        atCommand = !/[<>]/.test(token);
      }
    }
  }

  #match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.#text)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }

  #heredoc(indented: boolean): boolean {
    const start = this.skip(/[ \t]*/y);
    if (!this.#skipTo(WORD_END)) return false;
    const delimiter = this.#text.slice(start, this.at).replace(/'([^']*)'|"([^"]*)"|\\(.)/g, "$1$2$3");
    this.#heredocs.push({ delimiter, indented });
    return true;
  }

  #skipHeredocs(): boolean {
    return this.#heredocs.splice(0).every(({ delimiter, indented }) => {
      while (this.at < this.#text.length) {
        if (indented) this.skip(/\t*/y);
        if (this.#match(/[^\n]*\n?/y)?.replace("\n", "") === delimiter) return true;
      }
      return false;
    });
  }

  /** Skips to the end of the text, or to the first of `ends` that is outside any quotation and expansion. */
  #skipTo(ends: string, quoted = false): boolean {
    while (this.at < this.#text.length && !ends.includes(this.#text.charAt(this.at))) {
      const piece = this.#match(quoted ? IN_QUOTES : UNQUOTED);
      if (piece === undefined) return false;
      if (piece === "$(" && this.commands(true) === undefined) return false;
      if (piece === "$((" && !(this.#skipPast(")") && this.#skipPast(")"))) return false;
      if (piece === "(" && ends === ")" && !this.#skipPast(")")) return false;
      if (piece === "${" && !this.#skipPast("}", quoted)) return false;
      if (piece === '"' && !this.#skipPast('"', true)) return false;
    }
    return true;
  }

  #skipPast(closer: string, quoted = false): boolean {
    return this.#skipTo(closer, quoted) && this.at++ < this.#text.length;
  }
}

/** Keeps `open`, the closers still awaited, up to date. False for a parenthesis that closes nothing. */
function followOperator(open: string[], operator: string): boolean {
  const top = open.at(-1);
  if (/^;[;&]/.test(operator) && top === "esac") open.splice(-1, 1, "pattern");
  else if (operator === ")" && top === "pattern") open.splice(-1, 1, "esac");
  else if (operator === "(" && top !== "pattern") open.push(")");
  else if (operator === ")") return open.pop() === ")";
  return true;
}

/** The same for a word. True if the next one may be a keyword. */
function followKeyword(open: string[], word: string, atCommand: boolean): boolean {
  const top = open.at(-1);
  if (top === "in" || top === "pattern" || top === "]]") {
    if (top === "in" && word === "in") open.splice(-1, 1, "pattern");
    else if (word === (top === "pattern" ? "esac" : top)) open.pop();
    else return false;
    return true;
  }
  if (!atCommand) return false;
  if (word === top) return open.pop() !== undefined;
  const closer = CLOSERS.get(word);
  if (closer) open.push(closer);
  return BEFORE_COMMAND.test(word);
}
