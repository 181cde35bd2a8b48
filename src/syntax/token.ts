import type { BinaryOperator } from "./tree.ts";

export type Punctuation = "{" | "}" | "[" | "]" | "(" | ")" | "," | "." | "..." | ":" | "::" | "?" | "=" | "=>" | "!";

export type TokenKind =
  | Punctuation
  | BinaryOperator
  | "name"
  | "number"
  | "newline"
  | "comment"
  | "openQuote"
  | "closeQuote"
  /** With its line end. */
  | "openHeredoc"
  /** With its indentation, without its line end. */
  | "closeHeredoc"
  /** Literal text between quotes, where backslashes escape. */
  | "quoted"
  /** Literal text of a heredoc or a template file: one line at most. */
  | "text"
  /** These three include their strip marker. */
  | "${"
  | "%{"
  | "closeSequence"
  /** The line ended inside quotes. */
  | "brokenQuote"
  | "invalid"
  | "end";

export interface Token {
  readonly kind: TokenKind;
  readonly start: number;
  readonly end: number;
}

/** 1 for a token that opens a bracket of any sort, -1 for one that closes it. */
export function bracketChange(kind: TokenKind): number {
  switch (kind) {
    case "{":
    case "[":
    case "(":
    case "${":
    case "%{":
      return 1;
    case "}":
    case "]":
    case ")":
    case "closeSequence":
      return -1;
    default:
      return 0;
  }
}

const IDENTIFIER = /^[\p{ID_Start}_][\p{ID_Continue}-]*$/u;

export function isIdentifier(text: string): boolean {
  return /^[A-Za-z_][\w-]*$/.test(text) || IDENTIFIER.test(text);
}
