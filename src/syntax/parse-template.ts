import { type Range, spanning } from "../diagnostics/range.ts";
import { stringValue } from "../values/construct.ts";
import type { Cursor } from "./cursor.ts";
import { readExpression, readLoopHeader } from "./parse-expression.ts";
import { curlyQuoteAdvice } from "./stray-token.ts";
import { leadingSpace, literalText, withoutTrailingSpace } from "./template-text.ts";
import type { Token, TokenKind } from "./token.ts";
import type { Expression, For } from "./tree.ts";

/** Strip markers and indentation act on this flat form, before directives are nested. */
type Piece = { readonly range: Range } & (
  | { readonly kind: "text"; text: string }
  | { readonly kind: "value" | "if"; readonly expression: Expression }
  | { readonly kind: "for"; readonly header: Pick<For, "keyName" | "valueName" | "collection"> }
  | { readonly kind: "else" | "endif" | "endfor" }
);

/** A quoted string or a heredoc. */
export function readTemplate(cursor: Cursor): Expression {
  const opener = cursor.read();
  const quoted = opener.kind === "openQuote";
  if (quoted && cursor.tokenAt(cursor.index + 1).kind === "closeQuote" && cursor.peek().kind === "quoted") {
    const value = stringValue(literalText(cursor, cursor.read()));
    cursor.read();
    return { kind: "literal", range: cursor.since(opener), value };
  }
  const pieces = readPieces(cursor, opener, quoted ? "closeQuote" : "closeHeredoc");
  if (!quoted && cursor.text[opener.start + 2] === "-") removeIndentation(pieces);
  return assemble(cursor, pieces, cursor.since(opener));
}

/** A template that is the whole text. */
export function readBareTemplate(cursor: Cursor): Expression {
  return assemble(cursor, readPieces(cursor, cursor.peek(), "end"), cursor.locate(0, cursor.text.length));
}

function readPieces(cursor: Cursor, opener: Token, closer: TokenKind): Piece[] {
  const pieces: Piece[] = [];
  let stripNext = false;
  while (!cursor.accept(closer)) {
    const token = cursor.peek();
    if (token.kind === "quoted" || token.kind === "text") {
      const text = literalText(cursor, cursor.read());
      const range = cursor.rangeOf(token);
      pieces.push({ kind: "text", text: stripNext ? text.slice(leadingSpace(text)) : text, range });
      stripNext = false;
    } else if (token.kind === "${" || token.kind === "%{") {
      const previous = pieces.at(-1);
      if (previous?.kind === "text" && hasStripMarker(cursor, token))
        previous.text = withoutTrailingSpace(previous.text);
      pieces.push(readSequence(cursor));
      stripNext = hasStripMarker(cursor, cursor.tokenAt(cursor.index - 1));
    } else unterminated(cursor, opener);
  }
  return pieces;
}

function hasStripMarker(cursor: Cursor, token: Token): boolean {
  return cursor.textOf(token).includes("~");
}

function unterminated(cursor: Cursor, opener: Token): never {
  const summary = "Unterminated template string";
  if (opener.kind === "openHeredoc") {
    const marker = cursor.textOf(opener).replace(/^<<-?/, "").trim();
    cursor.fail(summary, `This heredoc never ends. Put ${marker} alone on a line after it.`, cursor.rangeOf(opener));
  }
  if (/[“”]/.test(cursor.text.slice(opener.start, cursor.peek().start))) {
    cursor.fail(summary, curlyQuoteAdvice(cursor.text, opener.start), cursor.since(opener));
  }
  cursor.unexpected(summary, "The text ends before the closing quote.");
}

function readSequence(cursor: Cursor): Piece {
  const opener = cursor.read();
  const outer = cursor.enter(false);
  const piece = opener.kind === "${" ? readInterpolation(cursor, opener) : readDirective(cursor, opener);
  cursor.leave(outer);
  return piece;
}

function readInterpolation(cursor: Cursor, opener: Token): Piece {
  const expression = readExpression(cursor);
  const next = cursor.peek().kind;
  if (next === "end" || next === "openQuote") {
    cursor.fail("Unclosed template interpolation sequence", 'This "${" has no closing "}".', cursor.rangeOf(opener));
  }
  cursor.expect(
    "closeSequence",
    "Extra characters after interpolation expression",
    'Expected "}" to end the interpolation. If it is meant for a shell or another language, write "$${" to keep it as text.',
  );
  return { kind: "value", expression, range: cursor.since(opener) };
}

function readDirective(cursor: Cursor, opener: Token): Piece {
  const advice = 'A directive is if, else, endif, for or endfor. To keep "%{" as text, write "%%{".';
  const keyword = cursor.expect("name", "Invalid template directive", advice);
  const kind = cursor.textOf(keyword);
  const close = (): Range => {
    cursor.expect("closeSequence", `Extra characters in ${kind} marker`, 'Expected "}" to end the directive.');
    return cursor.since(opener);
  };
  if (kind === "if") return { kind, expression: readExpression(cursor), range: close() };
  if (kind === "for") return { kind, header: readLoopHeader(cursor, "Invalid 'for' directive"), range: close() };
  if (kind === "else" || kind === "endif" || kind === "endfor") return { kind, range: close() };
  return cursor.fail("Invalid template control keyword", advice, cursor.rangeOf(keyword));
}

/** For `<<-`. Blank lines neither count nor lose their spaces. */
function removeIndentation(pieces: readonly Piece[]): void {
  const indented: { text: string }[] = [];
  let least = Number.POSITIVE_INFINITY;
  let startsLine = true;
  for (const piece of pieces) {
    const endsLine = piece.kind === "text" && piece.text.endsWith("\n");
    if (startsLine) {
      if (piece.kind !== "text") return;
      const spaces = leadingSpace(piece.text);
      if (spaces < piece.text.length || !endsLine) {
        least = Math.min(least, spaces);
        indented.push(piece);
      }
    }
    startsLine = endsLine;
  }
  for (const piece of indented) piece.text = piece.text.slice(least);
}

function assemble(cursor: Cursor, pieces: Piece[], range: Range): Expression {
  const [only] = pieces;
  if (pieces.length === 1 && only?.kind === "value") return { kind: "templateWrap", range, inner: only.expression };
  const whole = takeParts(cursor, pieces.reverse(), range);
  const stray = pieces.pop();
  if (stray) cursor.fail(`Unexpected ${stray.kind} directive`, "No open directive matches it.", stray.range);
  return whole;
}

/** Pops pieces, which are in reverse, up to a directive that ends a section. */
function takeParts(cursor: Cursor, pieces: Piece[], range: Range): Expression {
  const parts: Expression[] = [];
  let plain = true;
  for (let piece = pieces.pop(); piece; piece = pieces.pop()) {
    if (piece.kind === "text") {
      let { text, range: last } = piece;
      for (let next = pieces.at(-1); next?.kind === "text"; next = pieces.at(-1)) {
        text += next.text;
        last = next.range;
        pieces.pop();
      }
      parts.push({ kind: "literal", range: spanning(piece.range, last), value: stringValue(text) });
      continue;
    }
    if (piece.kind === "value") parts.push(piece.expression);
    else if (piece.kind === "if") parts.push(takeIf(cursor, pieces, piece.expression, piece.range));
    else if (piece.kind === "for") parts.push(takeFor(cursor, pieces, piece));
    else {
      pieces.push(piece);
      break;
    }
    plain = false;
  }
  if (!plain) return { kind: "template", range, parts };
  return { kind: "literal", range, value: parts[0]?.kind === "literal" ? parts[0].value : stringValue("") };
}

function takeIf(cursor: Cursor, pieces: Piece[], condition: Expression, opening: Range): Expression {
  const outer = cursor.enter(cursor.newlines);
  const whenTrue = takeParts(cursor, pieces, opening);
  const otherwise = pieces.at(-1)?.kind === "else" ? pieces.pop() : undefined;
  const whenFalse = takeParts(cursor, pieces, otherwise?.range ?? opening);
  cursor.leave(outer);
  return { kind: "conditional", range: takeEnd(cursor, pieces, "endif", opening), condition, whenTrue, whenFalse };
}

function takeFor(cursor: Cursor, pieces: Piece[], piece: Extract<Piece, { kind: "for" }>): Expression {
  const outer = cursor.enter(cursor.newlines);
  const value = takeParts(cursor, pieces, piece.range);
  cursor.leave(outer);
  const range = takeEnd(cursor, pieces, "endfor", piece.range);
  const loop: For = {
    kind: "for",
    range,
    ...piece.header,
    key: undefined,
    value,
    condition: undefined,
    grouped: false,
  };
  return { kind: "templateJoin", range, loop };
}

function takeEnd(cursor: Cursor, pieces: Piece[], kind: "endif" | "endfor", opening: Range): Range {
  const end = pieces.pop();
  if (!end) cursor.fail("Unexpected end of template", `This directive has no %{ ${kind} }.`, opening);
  if (end.kind !== kind) cursor.fail(`Unexpected ${end.kind} directive`, `Expected %{ ${kind} } here.`, end.range);
  return spanning(opening, end.range);
}
