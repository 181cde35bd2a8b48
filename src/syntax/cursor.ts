import { type Diagnostic, type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import { MAX_NESTING } from "../diagnostics/limits.ts";
import type { Range } from "../diagnostics/range.ts";
import { strayToken } from "./stray-token.ts";
import type { Token, TokenKind } from "./token.ts";

/** Unwinds to the nearest point of recovery. Not an Error, which would cost a stack trace. */
export class SyntaxFailure {
  constructor(
    readonly diagnostic: Diagnostic,
    /** Nothing more of the file is read. */
    readonly fatal = false,
  ) {}
}

/** Turns offsets in the text being parsed into a range. They differ for a string inside JSON. */
export type Locate = (start: number, end: number) => Range;

export function tooDeep(range: Range): SyntaxFailure {
  const detail = `Blocks, brackets and templates may be nested ${MAX_NESTING} deep at most. Move some inner parts into local values.`;
  return new SyntaxFailure(error("Nesting too deep", detail, range), true);
}

/** A position in the tokens, shared by the parsers of bodies, expressions and templates. */
export class Cursor {
  index = 0;
  depth = 0;
  /** False inside brackets, where a line end is only white space. */
  newlines = true;
  private lastEnd = 0;
  private readonly end: Token;

  constructor(
    readonly text: string,
    readonly tokens: readonly Token[],
    readonly locate: Locate,
    readonly diagnostics: Diagnostics,
  ) {
    this.end = { kind: "end", start: text.length, end: text.length };
  }

  tokenAt(index: number): Token {
    return this.tokens[index] ?? this.end;
  }

  peek(): Token {
    if (!this.newlines) this.skipNewlines();
    return this.tokenAt(this.index);
  }

  skipNewlines(): void {
    while (this.tokenAt(this.index).kind === "newline") this.index++;
  }

  read(): Token {
    const token = this.peek();
    if (token.kind !== "end") this.index++;
    this.lastEnd = token.end;
    return token;
  }

  accept(kind: TokenKind): boolean {
    if (this.peek().kind !== kind) return false;
    this.read();
    return true;
  }

  expect(kind: TokenKind, summary: string, detail: string): Token {
    return this.peek().kind === kind ? this.read() : this.unexpected(summary, detail);
  }

  atKeyword(word: string): boolean {
    const token = this.peek();
    return token.kind === "name" && this.textOf(token) === word;
  }

  acceptKeyword(word: string): boolean {
    return this.atKeyword(word) && this.accept("name");
  }

  textOf(token: Token): string {
    return this.text.slice(token.start, token.end);
  }

  rangeOf(token: Token): Range {
    return this.locate(token.start, token.end);
  }

  /** From the start of a token to the end of the last one read. */
  since(first: Token): Range {
    return this.locate(first.start, this.lastEnd);
  }

  /** Goes one level in. Pass the result to `leave`. */
  enter(newlines: boolean): boolean {
    if (++this.depth > MAX_NESTING) throw tooDeep(this.rangeOf(this.peek()));
    const outer = this.newlines;
    this.newlines = newlines;
    return outer;
  }

  leave(outer: boolean): void {
    this.depth--;
    this.newlines = outer;
  }

  fail(summary: string, detail: string, range: Range): never {
    throw new SyntaxFailure(error(summary, detail, range));
  }

  /** Fails at the next token. One that is wrong anywhere has a better message of its own. */
  unexpected(summary: string, detail: string): never {
    const token = this.peek();
    const stray = strayToken(this.text, token);
    this.fail(stray?.summary ?? summary, stray?.detail ?? detail, this.rangeOf(token));
  }
}
