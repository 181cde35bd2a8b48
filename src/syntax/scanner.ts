import type { Token, TokenKind } from "./token.ts";

type Mode =
  | { readonly kind: "code"; braces: number }
  | { readonly kind: "quoted" | "bare" }
  | { readonly kind: "heredoc"; readonly marker: string; lineStart: number };

const ASCII_NAME = /[A-Za-z_][\w-]*/y;
const NAME = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;
const NUMBER = /\d(?:\.*(?:\d|[eE][+-]?\d))*/y;
const HEREDOC = /<<-?([\p{ID_Start}_][\p{ID_Continue}-]*)\r?\n/uy;
const OPERATOR = /\.\.\.|[=!<>]=|=>|&&|\|\||::|[[\]().,*/%+\-=<>!?:]/y;
const QUOTED_STOP = /["\\$%\r\n]/g;
const TEXT_STOP = /[$%\n]/g;

export interface ScanOptions {
  /** The whole text is a template, as in a template file. */
  readonly template?: boolean;
  readonly comments?: boolean;
}

/** Never fails: what makes no sense becomes an `invalid` token. The last token is `end`. */
export function scan(text: string, options: ScanOptions = {}): Token[] {
  return new Scanner(text, options).run();
}

class Scanner {
  private readonly tokens: Token[] = [];
  private readonly outer: Mode[] = [];
  private mode: Mode;
  private at = 0;

  constructor(
    private readonly text: string,
    private readonly options: ScanOptions,
  ) {
    this.mode = options.template ? { kind: "bare" } : { kind: "code", braces: 0 };
  }

  run(): Token[] {
    while (this.at < this.text.length) {
      const mode = this.mode;
      if (mode.kind === "code") this.code(mode);
      else if (this.openSequence()) continue;
      else if (mode.kind === "quoted") this.quoted();
      else if (mode.kind === "heredoc") this.heredoc(mode);
      else this.emit("text", this.textEnd());
    }
    this.emit("end", this.text.length);
    return this.tokens;
  }

  private emit(kind: TokenKind, end: number): void {
    this.tokens.push({ kind, start: this.at, end });
    this.at = end;
  }

  private enter(mode: Mode): void {
    this.outer.push(this.mode);
    this.mode = mode;
  }

  private leave(): void {
    this.mode = this.outer.pop() ?? this.mode;
  }

  /** Where a match that starts here ends, or 0. */
  private match(pattern: RegExp): number {
    pattern.lastIndex = this.at;
    return pattern.test(this.text) ? pattern.lastIndex : 0;
  }

  private code(mode: { braces: number }): void {
    const { text } = this;
    let char = text[this.at];
    while (char === " " || char === "\t") char = text[++this.at];
    if (char === undefined) return;
    const { at } = this;
    const next = text[at + 1];
    if (char === "\n") this.emit("newline", at + 1);
    else if (char === "\r" && next === "\n") this.emit("newline", at + 2);
    else if (char === '"') {
      this.emit("openQuote", at + 1);
      this.enter({ kind: "quoted" });
    } else if (char === "{") {
      mode.braces++;
      this.emit("{", at + 1);
    } else if (char === "}" || (char === "~" && next === "}")) this.closeBrace(mode, char === "}" ? at + 1 : at + 2);
    else if (char === "#" || (char === "/" && next === "/")) this.comment(this.lineEnd());
    else if (char === "/" && next === "*") {
      const close = text.indexOf("*/", at + 2);
      if (close < 0) this.emit("invalid", text.length);
      else this.comment(close + 2);
    } else if (char >= "0" && char <= "9") this.emit("number", this.match(NUMBER));
    else if (char === "<" && next === "<") this.openHeredoc();
    else this.nameOrOperator();
  }

  private nameOrOperator(): void {
    const { text, at } = this;
    let end = this.match(ASCII_NAME);
    if (text.charCodeAt(end || at) > 0x7f) end = this.match(NAME);
    if (end > 0) {
      this.emit("name", end);
      return;
    }
    end = this.match(OPERATOR);
    if (end > 0) this.emit(text.slice(at, end) as TokenKind, end);
    else this.emit("invalid", at + ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1));
  }

  private closeBrace(mode: { braces: number }, end: number): void {
    if (mode.braces === 0 && this.outer.length > 0) {
      this.emit("closeSequence", end);
      this.leave();
    } else if (end > this.at + 1) this.emit("invalid", this.at + 1);
    else {
      mode.braces--;
      this.emit("}", end);
    }
  }

  private comment(end: number): void {
    if (this.options.comments) this.emit("comment", end);
    else this.at = end;
  }

  /** Before the line's "\n" or "\r\n". */
  private lineEnd(): number {
    const end = this.text.indexOf("\n", this.at);
    if (end < 0) return this.text.length;
    return end > this.at && this.text[end - 1] === "\r" ? end - 1 : end;
  }

  private openHeredoc(): void {
    HEREDOC.lastIndex = this.at;
    const marker = HEREDOC.exec(this.text)?.[1];
    if (marker === undefined) this.emit("invalid", this.at + 2);
    else {
      this.emit("openHeredoc", HEREDOC.lastIndex);
      this.enter({ kind: "heredoc", marker, lineStart: this.at });
    }
  }

  private openSequence(): boolean {
    const { text, at } = this;
    const char = text[at];
    if ((char !== "$" && char !== "%") || text[at + 1] !== "{") return false;
    this.emit(char === "$" ? "${" : "%{", text[at + 2] === "~" ? at + 3 : at + 2);
    this.enter({ kind: "code", braces: 0 });
    return true;
  }

  private quoted(): void {
    const char = this.text[this.at];
    if (char === '"') {
      this.emit("closeQuote", this.at + 1);
      this.leave();
    } else if (char === "\n" || char === "\r") {
      // Give up on every string that is open on this line, so that the next line is read as code.
      this.emit("brokenQuote", this.at);
      do this.leave();
      while (this.mode.kind === "quoted" || this.outer.at(-1)?.kind === "quoted");
    } else this.emit("quoted", this.literalEnd(QUOTED_STOP));
  }

  private heredoc(mode: { readonly marker: string; lineStart: number }): void {
    if (this.at === mode.lineStart) {
      const end = this.lineEnd();
      if (this.text.slice(this.at, end).trim() === mode.marker) {
        this.emit("closeHeredoc", end);
        this.leave();
        return;
      }
    }
    this.emit("text", this.textEnd());
    if (this.text[this.at - 1] === "\n") mode.lineStart = this.at;
  }

  private textEnd(): number {
    const end = this.literalEnd(TEXT_STOP);
    return this.text[end] === "\n" ? end + 1 : end;
  }

  /** The first `stop` character that is not escaped and, if "$" or "%", opens a sequence. */
  private literalEnd(stop: RegExp): number {
    const { text } = this;
    stop.lastIndex = this.at;
    while (stop.test(text)) {
      const at = stop.lastIndex - 1;
      const char = text[at];
      const next = text[at + 1];
      if (char === "\\") {
        if (next !== "\n" && next !== "\r") stop.lastIndex++;
      } else if ((char !== "$" && char !== "%") || next === "{") return at;
      else if (next === char && text[at + 2] === "{") stop.lastIndex += 2;
    }
    return text.length;
  }
}
