/** A top-level command of a shell script. `end` is just after its last word or operator. */
export interface Statement {
  readonly start: number;
  readonly end: number;
}

const CLOSERS = new Map([
  ["if", "fi"],
  ["for", "done"],
  ["select", "done"],
  ["while", "done"],
  ["until", "done"],
  ["{", "}"],
  ["[[", "]]"],
  ["case", "in"],
]);
const BEFORE_COMMAND = new Set(["if", "while", "until", "{", "then", "do", "else", "elif", "!", "time"]);
const OPERATOR = /<<<|<<-?|&&|\|\||\|&|;;&?|;&|[<>]&|>\||&>|[;&|<>]/y;
const WORD_END = /[\s;&|<>()]/;

/**
 * The commands that begin a line outside any quotation, here-document or compound command. This is no parser: where
 * it cannot follow the text, all the rest counts as one command, and the shell judges it.
 */
export function splitStatements(text: string): Statement[] {
  const scanner = new Scanner(text);
  const statements: Statement[] = [];
  if (!scanner.list(statements)) statements.push({ start: scanner.statementStart, end: text.length });
  return statements;
}

class Scanner {
  statementStart = 0;
  readonly #text: string;
  #at = 0;
  #heredocs: { delimiter: string; indented: boolean }[] = [];

  constructor(text: string) {
    this.#text = text;
  }

  /** Reads to the end, or without `statements` to the parenthesis that closes a substitution. False when lost. */
  list(statements?: Statement[]): boolean {
    const open: string[] = [];
    let atCommand = true;
    let unfinished = false;
    let naming = false;
    let end: number | undefined;
    const finishLine = (): void => {
      if (end === undefined || open.length > 0 || unfinished) return;
      statements?.push({ start: this.statementStart, end });
      end = undefined;
    };
    while (this.#skipBlanks()) {
      const start = this.#at;
      if (this.#text[start] === "\n") {
        this.#at++;
        if (!this.#skipHeredocs()) return false;
        finishLine();
        atCommand = true;
        continue;
      }
      if (statements && end === undefined) this.statementStart = start;
      const top = open.at(-1);
      const operator = this.#match(OPERATOR);
      unfinished = operator !== undefined && /^(&&|\|\||\|&?)$/.test(operator);
      if (operator !== undefined) {
        if (/^<<-?$/.test(operator) && !this.#heredoc(operator === "<<-")) return false;
        if (/^;[;&]/.test(operator) && top === "esac") open.splice(-1, 1, "pattern");
        atCommand = !/[<>]/.test(operator);
      } else if (this.#match(/\([ \t]*\)/y)) {
        unfinished = this.#text[start - 1] !== "=";
        atCommand = true;
      } else if (this.#text.startsWith("((", start)) {
        if (!this.#balanced()) return false;
      } else if (this.#match(/\(/y)) {
        if (top !== "pattern") open.push(")");
        atCommand = true;
      } else if (this.#match(/\)/y)) {
        if (top === "pattern") open.splice(-1, 1, "esac");
        else if (open.pop() !== ")") return top === undefined && !statements;
        atCommand = true;
      } else {
        if (!this.#word()) return false;
        const word = this.#text.slice(start, this.#at);
        unfinished = naming;
        const afterName: boolean = naming;
        naming = atCommand && word === "function";
        atCommand = followKeyword(open, word, atCommand) || afterName;
      }
      end = this.#at;
    }
    finishLine();
    return statements !== undefined && end === undefined;
  }

  #match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#text)?.[0];
    this.#at += found?.length ?? 0;
    return found;
  }

  /** Also skips a comment. False at the end of the text. */
  #skipBlanks(): boolean {
    this.#match(/(?:[^\S\n]|\\\n)*(?:#[^\n]*)?/y);
    return this.#at < this.#text.length;
  }

  #heredoc(indented: boolean): boolean {
    this.#match(/[ \t]*/y);
    const start = this.#at;
    if (!this.#word()) return false;
    this.#heredocs.push({ delimiter: this.#text.slice(start, this.#at).replace(/['"\\]/g, ""), indented });
    return true;
  }

  #skipHeredocs(): boolean {
    for (const { delimiter, indented } of this.#heredocs.splice(0)) {
      for (;;) {
        const line = this.#match(/[^\n]*\n|[^\n]+/y)?.replace("\n", "");
        if (line === undefined) return false;
        if ((indented ? line.replace(/^\t+/, "") : line) === delimiter) break;
      }
    }
    return true;
  }

  #word(): boolean {
    while (this.#at < this.#text.length && !WORD_END.test(this.#text.charAt(this.#at))) {
      if (!this.#part(false)) return false;
    }
    return true;
  }

  /** One character, quotation or expansion. */
  #part(quoted: boolean): boolean {
    if (this.#text.startsWith("$((", this.#at)) {
      this.#at++;
      return this.#balanced();
    }
    if (this.#match(/\$\(/y)) return this.list();
    if (this.#match(/\$\{/y)) return this.#until("}", quoted);
    const character = this.#text[this.#at++];
    if (character === "\\") this.#at++;
    else if (character === '"') return this.#until('"', true);
    else if (character === "`") return this.#match(/(?:[^`\\]|\\.)*`/sy) !== undefined;
    else if (character === "'" && !quoted) {
      const dollar = this.#text[this.#at - 2] === "$";
      const body = this.#match(/[^']*'/y);
      // Shells disagree on where $'...\' ends.
      return body !== undefined && !(dollar && body.endsWith("\\'"));
    }
    return true;
  }

  #until(closer: string, quoted: boolean): boolean {
    while (this.#at < this.#text.length && this.#text[this.#at] !== closer) if (!this.#part(quoted)) return false;
    return this.#at++ < this.#text.length;
  }

  #balanced(): boolean {
    let depth = 0;
    while (this.#at < this.#text.length) {
      const character = this.#text[this.#at];
      if (!this.#part(false)) return false;
      if (character === "(") depth++;
      else if (character === ")" && --depth === 0) return true;
    }
    return false;
  }
}

/** Keeps `open`, the closers still awaited, up to date. True if the next word may be a keyword. */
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
  return BEFORE_COMMAND.has(word);
}
