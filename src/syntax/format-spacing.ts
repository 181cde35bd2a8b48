import { bracketChange, type TokenKind } from "./token.ts";

/** A token as the formatter holds it. */
export interface Word {
  readonly kind: TokenKind;
  text: string;
  /** Before it. */
  spaces: number;
}

const INSIDE_TEXT_AFTER = new Set<TokenKind>(["quoted", "text", "openQuote", "openHeredoc"]);
const INSIDE_TEXT_BEFORE = new Set<TokenKind>(["quoted", "text", "closeQuote", "closeHeredoc"]);

/** After these a minus is a sign. "${" and "=>" are missing because the stock tools miss them. */
const BEFORE_SIGN = new Set("( { [ = : , ? + - * / % == != < <= > >= && || !".split(" "));

/** Whether a space goes between `left` and `right`. The first rule that fits decides. */
export function needsSpace(earlier: Word | undefined, { kind: left, text }: Word, { kind: right }: Word): boolean {
  if (right === "newline" || right === "," || right === "..." || left === "." || right === ".") return false;
  if ((left === "name" && (right === "(" || right === "::")) || (left === "::" && right === "name")) return false;
  if (left === ",") return true;
  if (INSIDE_TEXT_AFTER.has(left) || INSIDE_TEXT_BEFORE.has(right)) return false;
  if (left === "name" && text === "in" && earlier?.kind === "name") return true;
  if (right === "[" && (left === "name" || left === "number" || bracketChange(left) < 0)) return false;
  if (left === "!") return false;
  if (left === "-") return earlier !== undefined && !BEFORE_SIGN.has(earlier.kind);
  if (left === "{" || right === "}") return left !== "{" || right !== "}";
  if ((opensSequence(left) && right === "{") || (left === "}" && right === "closeSequence")) return true;
  if (left === "closeSequence" && opensSequence(right)) return false;
  return bracketChange(left) <= 0 && bracketChange(right) >= 0;
}

function opensSequence(kind: TokenKind): boolean {
  return kind === "${" || kind === "%{";
}
