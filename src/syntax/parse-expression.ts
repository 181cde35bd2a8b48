import { MAX_EXPRESSION_DEPTH } from "../diagnostics/limits.ts";
import { FALSE, NULL, numberValue, stringValue, TRUE } from "../values/construct.ts";
import { parseNumber } from "../values/number.ts";
import type { Value } from "../values/value.ts";
import type { Cursor } from "./cursor.ts";
import { readTemplate } from "./parse-template.ts";
import type { Token, TokenKind } from "./token.ts";
import { staticTraversal } from "./traversal.ts";
import type { BinaryOperator, Expression, SplatItem } from "./tree.ts";
import { heightOf } from "./walk.ts";

const PRECEDENCE = new Map<TokenKind, number>(
  ([["||"], ["&&"], ["==", "!="], ["<", "<=", ">", ">="], ["+", "-"], ["*", "/", "%"]] as const).flatMap(
    (operators, level) => operators.map((operator) => [operator, level + 1] as const),
  ),
);

const AMBIGUOUS_KEY = {
  summary: "Ambiguous attribute key",
  detail: "Put this key in parentheses if it is a reference, or in quotes if it is a name with dots.",
};

/** Reads a whole expression, and refuses one so tall that walking it would overflow the stack. */
export function readBounded(cursor: Cursor, read: (cursor: Cursor) => Expression = readExpression): Expression {
  const first = cursor.index;
  const expression = read(cursor);
  if (cursor.index - first > MAX_EXPRESSION_DEPTH && heightOf(expression) > MAX_EXPRESSION_DEPTH) {
    cursor.fail(
      "Expression too long",
      `One expression may chain ${MAX_EXPRESSION_DEPTH} operations at most. Split it into local values, or use a function such as sum() or anytrue().`,
      cursor.rangeOf(cursor.tokenAt(first)),
    );
  }
  return expression;
}

export function readExpression(cursor: Cursor): Expression {
  const first = cursor.peek();
  const condition = readBinary(cursor, 1);
  if (!cursor.accept("?")) return condition;
  const outer = cursor.enter(cursor.newlines);
  const whenTrue = readExpression(cursor);
  cursor.expect(":", "Missing false expression in conditional", "Write it as: condition ? if_true : if_false.");
  const whenFalse = readExpression(cursor);
  cursor.leave(outer);
  return { kind: "conditional", range: cursor.since(first), condition, whenTrue, whenFalse };
}

function readBinary(cursor: Cursor, lowest: number): Expression {
  const first = cursor.peek();
  let left = readOperand(cursor);
  for (;;) {
    const level = PRECEDENCE.get(cursor.peek().kind) ?? 0;
    if (level < lowest) return left;
    const operator = cursor.read().kind as BinaryOperator;
    const right = readBinary(cursor, level + 1);
    left = { kind: "binary", range: cursor.since(first), operator, left, right };
  }
}

function readOperand(cursor: Cursor): Expression {
  const first = cursor.peek();
  if (first.kind !== "-" && first.kind !== "!") return readSteps(cursor, first, readTerm(cursor));
  cursor.read();
  const outer = cursor.enter(cursor.newlines);
  const operand = readOperand(cursor);
  cursor.leave(outer);
  return { kind: "unary", range: cursor.since(first), operator: first.kind, operand };
}

function readSteps(cursor: Cursor, first: Token, start: Expression): Expression {
  for (let source = start; ; ) {
    const opener = cursor.peek();
    if (cursor.accept(".")) {
      source = cursor.accept("*") ? readLegacySplat(cursor, first, opener, source) : readDotted(cursor, first, source);
    } else if (cursor.accept("[")) source = readBracketed(cursor, first, opener, source);
    else return source;
  }
}

function readDotted(cursor: Cursor, first: Token, source: Expression): Expression {
  const token = cursor.peek();
  const name = cursor.textOf(token);
  if (token.kind === "number") {
    if (name.includes(".")) {
      const fix = `[${name.split(".").join("][")}]`;
      cursor.unexpected("Invalid legacy index syntax", `Two indexes in a row need brackets: ${fix}.`);
    }
    const key = readNumber(cursor);
    return { kind: "index", range: cursor.since(first), source, key };
  }
  cursor.expect("name", "Invalid attribute name", "A dot must be followed by the name of an attribute.");
  return { kind: "attribute", range: cursor.since(first), source, name };
}

/** `a.*.b` takes only the dotted steps that follow, so a later `[0]` indexes its result. */
function readLegacySplat(cursor: Cursor, first: Token, dot: Token, source: Expression): Expression {
  const item: SplatItem = { kind: "splatItem", range: cursor.since(dot) };
  let each: Expression = item;
  while (cursor.accept(".")) {
    if (cursor.peek().kind === "*") {
      cursor.unexpected("Nested splat expression not allowed", "One .* cannot follow another. Use [*] for both.");
    }
    each = readDotted(cursor, dot, each);
  }
  return { kind: "splat", range: cursor.since(first), source, item, each };
}

function readBracketed(cursor: Cursor, first: Token, bracket: Token, source: Expression): Expression {
  if (cursor.accept("*")) {
    cursor.expect("]", "Missing close bracket on splat index", "A splat is written [*].");
    const item: SplatItem = { kind: "splatItem", range: cursor.since(bracket) };
    const outer = cursor.enter(cursor.newlines);
    const each = readSteps(cursor, bracket, item);
    cursor.leave(outer);
    return { kind: "splat", range: cursor.since(first), source, item, each };
  }
  const outer = cursor.enter(false);
  const key = readExpression(cursor);
  cursor.expect("]", "Missing close bracket on index", 'Expected "]" after the key.');
  cursor.leave(outer);
  return { kind: "index", range: cursor.since(first), source, key };
}

function readTerm(cursor: Cursor): Expression {
  const token = cursor.peek();
  switch (token.kind) {
    case "number":
      return readNumber(cursor);
    case "name":
      return readNamed(cursor);
    case "openQuote":
    case "openHeredoc":
      return readTemplate(cursor);
    case "(":
    case "[":
    case "{": {
      cursor.read();
      const outer = cursor.enter(false);
      const term = readEnclosed(cursor, token);
      cursor.leave(outer);
      return term;
    }
    case "end":
      return cursor.unexpected("Missing expression", "The text ends where an expression should start.");
    default:
      return cursor.unexpected("Invalid expression", "Expected an expression here, such as a string or a reference.");
  }
}

function readNumber(cursor: Cursor): Expression {
  const token = cursor.read();
  const range = cursor.rangeOf(token);
  const number = parseNumber(cursor.textOf(token));
  if (number === undefined) {
    cursor.fail("Invalid number literal", "This is not a number. Put a version or an address in quotes.", range);
  }
  return { kind: "literal", range, value: numberValue(number) };
}

function keywordValue(name: string): Value | undefined {
  if (name === "null") return NULL;
  if (name === "true") return TRUE;
  return name === "false" ? FALSE : undefined;
}

function readNamed(cursor: Cursor): Expression {
  const first = cursor.read();
  let name = cursor.textOf(first);
  const next = cursor.peek().kind;
  if (next !== "(" && next !== "::") {
    const value = keywordValue(name);
    const range = cursor.rangeOf(first);
    return value ? { kind: "literal", range, value } : { kind: "variable", range, name };
  }
  while (cursor.accept("::")) {
    name += `::${cursor.textOf(cursor.expect("name", "Missing function name", 'Expected a name after "::".'))}`;
  }
  const nameRange = cursor.since(first);
  const opener = cursor.expect("(", "Missing open parenthesis", "A function's name must be followed by its arguments.");
  const outer = cursor.enter(false);
  const args: Expression[] = [];
  let expandFinal = false;
  while (!cursor.accept(")")) {
    failIfUnclosed(cursor, opener, "Unterminated function call");
    args.push(readExpression(cursor));
    if (cursor.accept("...")) {
      expandFinal = true;
      cursor.expect(")", "Missing closing parenthesis", 'Only the last argument can be expanded with "...".');
      break;
    }
    if (cursor.peek().kind === ")") continue;
    failIfUnclosed(cursor, opener, "Unterminated function call");
    cursor.expect(",", "Missing argument separator", 'Expected a comma before the next argument, or a closing ")".');
  }
  cursor.leave(outer);
  return { kind: "call", range: cursor.since(first), name, nameRange, args, expandFinal };
}

function failIfUnclosed(cursor: Cursor, opener: Token, summary: string): void {
  if (cursor.peek().kind !== "end") return;
  cursor.fail(summary, `This "${opener.kind}" is never closed.`, cursor.rangeOf(opener));
}

function readEnclosed(cursor: Cursor, opener: Token): Expression {
  if (opener.kind === "(") {
    const inner = readExpression(cursor);
    failIfUnclosed(cursor, opener, "Unbalanced parentheses");
    cursor.expect(")", "Unbalanced parentheses", 'Expected a closing ")" here.');
    return { kind: "parentheses", range: cursor.since(opener), inner };
  }
  if (cursor.acceptKeyword("for")) return readFor(cursor, opener);
  return opener.kind === "[" ? readTuple(cursor, opener) : readObject(cursor, opener);
}

function readTuple(cursor: Cursor, opener: Token): Expression {
  const items: Expression[] = [];
  while (!cursor.accept("]")) {
    failIfUnclosed(cursor, opener, "Unterminated tuple constructor expression");
    items.push(readExpression(cursor));
    if (cursor.peek().kind === "]") continue;
    failIfUnclosed(cursor, opener, "Unterminated tuple constructor expression");
    cursor.expect(",", "Missing item separator", 'Expected a comma before the next item, or a closing "]".');
  }
  return { kind: "tuple", range: cursor.since(opener), items };
}

function readObject(cursor: Cursor, opener: Token): Expression {
  cursor.newlines = true;
  const items: { key: Expression; value: Expression }[] = [];
  for (cursor.skipNewlines(); !cursor.accept("}"); cursor.skipNewlines()) {
    failIfUnclosed(cursor, opener, "Unterminated object constructor expression");
    const key = readKey(cursor);
    if (!cursor.accept(":"))
      cursor.expect("=", "Missing key/value separator", 'Expected "=" and a value after the key.');
    items.push({ key, value: readExpression(cursor) });
    if (cursor.peek().kind === "}" || cursor.accept("newline")) continue;
    failIfUnclosed(cursor, opener, "Unterminated object constructor expression");
    cursor.expect(",", "Missing attribute separator", "Expected a new line or a comma before the next attribute.");
  }
  return { kind: "object", range: cursor.since(opener), items };
}

function readKey(cursor: Cursor): Expression {
  const first = cursor.peek();
  const index = cursor.index;
  const key = readExpression(cursor);
  const { range } = key;
  if (first.kind !== "name") return key;
  if (cursor.index === index + 1) return { kind: "literal", range, value: stringValue(cursor.textOf(first)) };
  // So long a key stays visible to the check of the expression's height.
  if (cursor.index - index > MAX_EXPRESSION_DEPTH) return key;
  return staticTraversal(key) ? { kind: "invalid", range, problem: AMBIGUOUS_KEY, dottedKey: key } : key;
}

/** What follows `for`, in an expression or a directive. */
export function readLoopHeader(
  cursor: Cursor,
  summary: string,
): { keyName: string | undefined; valueName: string; collection: Expression } {
  const readName = (): string => cursor.textOf(cursor.expect("name", summary, "Expected the name of a loop variable."));
  const first = readName();
  const second = cursor.accept(",") ? readName() : undefined;
  if (!cursor.acceptKeyword("in")) cursor.unexpected(summary, 'Expected "in" after the loop variables.');
  const collection = readExpression(cursor);
  return { keyName: second === undefined ? undefined : first, valueName: second ?? first, collection };
}

function readFor(cursor: Cursor, opener: Token): Expression {
  const summary = "Invalid 'for' expression";
  const makesObject = opener.kind === "{";
  const header = readLoopHeader(cursor, summary);
  cursor.expect(":", summary, "Expected a colon after the collection.");
  let key: Expression | undefined;
  let value = readExpression(cursor);
  if (makesObject) {
    cursor.expect("=>", summary, 'A loop in braces builds an object, so it needs "key => value".');
    key = value;
    value = readExpression(cursor);
  } else if (cursor.peek().kind === "=>" || cursor.peek().kind === "...") {
    cursor.unexpected(
      summary,
      "A loop in square brackets builds a tuple, which has no keys. Use braces for an object.",
    );
  }
  const grouped = cursor.accept("...");
  const condition = cursor.acceptKeyword("if") ? readExpression(cursor) : undefined;
  const closer = makesObject ? "}" : "]";
  cursor.expect(closer, summary, `Expected "${closer}" to end the loop.`);
  return { kind: "for", range: cursor.since(opener), ...header, key, value, condition, grouped };
}
