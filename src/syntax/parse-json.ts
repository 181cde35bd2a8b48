import { type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import { MAX_NESTING } from "../diagnostics/limits.ts";
import type { Range, SourceFile } from "../diagnostics/range.ts";
import { FALSE, NULL, numberValue, stringValue, TRUE } from "../values/construct.ts";
import { parseNumber } from "../values/number.ts";
import { type Locate, SyntaxFailure, tooDeep } from "./cursor.ts";
import { parseText } from "./parse-text.ts";
import { curlyQuoteAdvice } from "./stray-token.ts";
import type { Expression, JsonString } from "./tree.ts";

const SPACE = /[ \t\r\n]*/y;
const WORD = /[\w.+-]+/y;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const STRING_STOP = /["\\\n]/g;

/** A JSON document as an expression: objects keep their order and any repeated names. */
export function parseJsonFile(file: SourceFile, diagnostics: Diagnostics): Expression {
  try {
    return new JsonParser(file).readDocument();
  } catch (cause) {
    if (!(cause instanceof SyntaxFailure)) throw cause;
    diagnostics.push(cause.diagnostic);
    return { kind: "invalid", range: { file, start: 0, end: 0 } };
  }
}

/** Maps offsets in a quoted string's value to the file, across its escapes. */
export function insideQuotes({ file, start, end }: Range): Locate {
  const offsets: number[] = [];
  for (let at = start + 1; at < end; ) {
    offsets.push(at);
    if (file.text[at] !== "\\") at++;
    else at += file.text[at + 1] === "u" ? 6 : 2;
  }
  return (from, to) => ({ file, start: offsets[from] ?? end, end: offsets[to] ?? end });
}

class JsonParser {
  private at = 0;

  constructor(private readonly file: SourceFile) {}

  readDocument(): Expression {
    const value = this.readValue(0);
    if (this.peek() !== undefined) this.fail("Extraneous data after value", "A JSON file holds one value.");
    return value;
  }

  private peek(): string | undefined {
    SPACE.lastIndex = this.at;
    SPACE.test(this.file.text);
    this.at = SPACE.lastIndex;
    return this.file.text[this.at];
  }

  private accept(char: string): boolean {
    if (this.peek() !== char) return false;
    this.at++;
    return true;
  }

  private since(start: number): Range {
    return { file: this.file, start, end: this.at };
  }

  private fail(summary: string, detail: string, start = this.at): never {
    const { file } = this;
    const curly = /[“”]/.test(file.text.charAt(start));
    const range = { file, start, end: Math.min(Math.max(this.at, start + 1), file.text.length) };
    throw new SyntaxFailure(error(summary, curly ? curlyQuoteAdvice(file.text, start) : detail, range));
  }

  private readValue(depth: number): Expression {
    const char = this.peek();
    const start = this.at;
    if (depth > MAX_NESTING) throw tooDeep(this.since(start));
    if (char === '"') return this.readString();
    if (char === "[") {
      const items = this.readItems("]", () => this.readValue(depth + 1));
      return { kind: "tuple", range: this.since(start), items };
    }
    if (char === "{") {
      const items = this.readItems("}", () => this.readProperty(depth + 1));
      return { kind: "object", range: this.since(start), items };
    }
    return this.readWord();
  }

  private readItems<T>(closer: "]" | "}", readItem: () => T): T[] {
    const what = closer === "]" ? "array" : "object";
    const start = this.at++;
    const items: T[] = [];
    if (this.accept(closer)) return items;
    do {
      if (this.peek() === closer) this.fail(`Trailing comma in ${what}`, "JSON allows no comma after the last item.");
      items.push(readItem());
    } while (this.accept(","));
    if (this.accept(closer)) return items;
    if (this.peek() !== undefined) this.fail("Missing separator", `Expected a comma or "${closer}" here.`);
    this.at = start;
    return this.fail(`Unclosed ${what}`, `The file ends before the "${closer}" of this ${what}.`);
  }

  private readProperty(depth: number): { key: Expression; value: Expression } {
    if (this.peek() !== '"') this.fail("Invalid object property name", "Expected a name in double quotes.");
    const key = this.readString();
    if (!this.accept(":")) this.fail("Missing property value colon", "Expected a colon after the name.");
    return { key, value: this.readValue(depth) };
  }

  private readWord(): Expression {
    const start = this.at;
    WORD.lastIndex = start;
    const word = WORD.exec(this.file.text)?.[0];
    if (word === undefined) this.fail("Missing JSON value", "Expected an object, array, string, number or keyword.");
    this.at += word.length;
    const range = this.since(start);
    if (word === "null") return { kind: "literal", range, value: NULL };
    if (word === "true" || word === "false") return { kind: "literal", range, value: word === "true" ? TRUE : FALSE };
    const number = NUMBER.test(word) ? parseNumber(word) : undefined;
    if (number !== undefined) return { kind: "literal", range, value: numberValue(number) };
    return this.fail("Invalid JSON value", "This is not a number, true, false or null. Put text in quotes.", start);
  }

  private readString(): JsonString {
    const source = this.file.text;
    const start = this.at;
    STRING_STOP.lastIndex = start + 1;
    let stop = STRING_STOP.exec(source);
    for (; stop?.[0] === "\\"; stop = STRING_STOP.exec(source)) STRING_STOP.lastIndex++;
    this.at = stop ? stop.index + 1 : source.length;
    let text: string;
    try {
      text = JSON.parse(source.slice(start, this.at));
    } catch {
      this.fail(
        "Invalid JSON string",
        "It lacks its closing quote, or has a bad escape or a control character.",
        start,
      );
    }
    const range = this.since(start);
    return { kind: "jsonString", range, text, inner: templateOf(text, range) };
  }
}

/** A bad template is an error only if it is evaluated: comments and variable values are plain text. */
function templateOf(text: string, range: Range): Expression {
  if (!text.includes("${") && !text.includes("%{")) return { kind: "literal", range, value: stringValue(text) };
  const problems: Diagnostics = [];
  const template = parseText("template", text, insideQuotes(range), problems);
  return problems[0] ? { kind: "invalid", range, problem: problems[0] } : template;
}
