import { Cursor, yamlError } from "./cursor.ts";
import { scanBlock, scanPlain, scanQuoted } from "./scalars.ts";

type Indicator = "[" | "]" | "{" | "}" | "," | "-" | "?" | ":" | "---" | "...";
export type ScalarStyle = "plain" | "quoted" | "block";
/** Indentation appears as "sequence" or "mapping", and a matching "dedent". Every key has a "?" before it. */
type Structure = "sequence" | "mapping" | "dedent" | "end";
export type TokenKind = Indicator | ScalarStyle | Structure | "directive" | "alias" | "anchor" | "tag";

export interface Token {
  readonly kind: TokenKind;
  readonly text: string;
  readonly line: number;
}

/** A node that is a key if a colon follows on its line. */
interface PossibleKey {
  readonly token: number;
  readonly offset: number;
  readonly line: number;
  readonly column: number;
  /** It is as far in as the keys around it, so it can be nothing else. */
  readonly required: boolean;
}

const MAX_KEY_LENGTH = 1024;

export function tokenise(source: string): Token[] {
  const text = source.replace(/^\ufeff/, "").replace(/\r\n?|\u0085/g, "\n");
  const forbidden = text.search(/[^\t\n -~\u00a0-\ufffd]/);
  if (forbidden >= 0) throw yamlError(text.slice(0, forbidden).split("\n").length, "has a control character");
  return new Scanner(new Cursor(text)).scan();
}

class Scanner {
  private readonly cursor: Cursor;
  private readonly tokens: Token[] = [];
  private readonly indents: number[] = [];
  /** By the depth of brackets. */
  private readonly keys: (PossibleKey | undefined)[] = [];
  private depth = 0;
  private keyAllowed = true;

  constructor(cursor: Cursor) {
    this.cursor = cursor;
  }

  scan(): Token[] {
    for (this.skipSpace(); this.cursor.peek() !== ""; this.skipSpace()) {
      const key = this.keys[this.depth];
      if (key && (key.line < this.cursor.line || key.offset + MAX_KEY_LENGTH < this.cursor.offset)) this.dropKey();
      this.dedent(this.cursor.column);
      if (!this.scanMarker() && !this.scanIndicator()) this.scanContent();
    }
    this.dropKey();
    this.dedent(-1);
    this.push("end");
    return this.tokens;
  }

  private get indent(): number {
    return this.indents.at(-1) ?? -1;
  }

  private skipSpace(): void {
    for (;;) {
      this.cursor.take(this.depth > 0 || !this.keyAllowed ? /[ \t]*(?:#[^\n]*)?/y : / *(?:#[^\n]*)?/y);
      if (!this.cursor.takeBreak()) return;
      if (this.depth === 0) this.keyAllowed = true;
    }
  }

  private scanMarker(): boolean {
    const { cursor } = this;
    const isDirective = cursor.column === 0 && cursor.peek() === "%";
    if (!isDirective && !cursor.atDocumentMarker()) return false;
    this.dedent(-1);
    this.dropKey();
    this.keyAllowed = false;
    if (isDirective) {
      this.push("directive", cursor.take(/[^\n]*/y));
      cursor.takeBreak();
    } else {
      this.push(cursor.take(/.../y) === "---" ? "---" : "...");
    }
    return true;
  }

  private scanIndicator(): boolean {
    const character = this.cursor.peek();
    const standsAlone = this.cursor.isBlank(1);
    switch (character) {
      case "[":
      case "{":
        this.saveKey();
        this.depth++;
        this.keyAllowed = true;
        break;
      case "]":
      case "}":
        this.dropKey();
        this.depth = Math.max(this.depth - 1, 0);
        this.keyAllowed = false;
        break;
      case ",":
        this.dropKey();
        this.keyAllowed = true;
        break;
      case "-":
        if (!standsAlone) return false;
        this.startEntry("sequence");
        this.keyAllowed = true;
        break;
      case "?":
      case ":":
        if (!standsAlone && this.depth === 0) return false;
        if (character === "?" || !this.confirmKey()) this.startEntry("mapping");
        break;
      default:
        return false;
    }
    this.push(character);
    this.cursor.offset++;
    return true;
  }

  private scanContent(): void {
    const { cursor } = this;
    const character = cursor.peek();
    if (this.depth === 0 && (character === "|" || character === ">")) {
      this.dropKey();
      this.keyAllowed = true;
      this.push("block", scanBlock(cursor, this.indent));
      return;
    }
    this.saveKey();
    this.keyAllowed = false;
    if (character === "'" || character === '"') {
      this.push("quoted", scanQuoted(cursor));
    } else if (character === "*" || character === "&") {
      const name = cursor.take(/.[\w-]+(?=[ \t\n?:,\]}%@`]|$)/y).slice(1);
      if (!name) throw cursor.error("has an invalid anchor name");
      this.push(character === "*" ? "alias" : "anchor", name);
    } else if (character === "!") {
      this.push("tag", cursor.take(/[^ \t\n]+/y));
    } else if ("|>%@`\t".includes(character)) {
      throw cursor.error(character === "\t" ? "is indented with a tab" : `has a value that starts with ${character}`);
    } else {
      const { line } = cursor;
      const { text, endsLine } = scanPlain(cursor, this.indent, this.depth > 0);
      this.keyAllowed = endsLine;
      this.tokens.push({ kind: "plain", text, line });
    }
  }

  private startEntry(kind: "sequence" | "mapping"): void {
    if (this.depth === 0 && !this.keyAllowed) throw this.cursor.error(`starts a ${kind} where none is allowed`);
    this.open(kind, this.cursor.column, this.tokens.length);
    this.dropKey();
    this.keyAllowed = this.depth === 0;
  }

  private saveKey(): void {
    if (!this.keyAllowed) return;
    this.dropKey();
    const { offset, line, column } = this.cursor;
    const required = this.depth === 0 && this.indent === column;
    this.keys[this.depth] = { token: this.tokens.length, offset, line, column, required };
  }

  private dropKey(): void {
    const key = this.keys[this.depth];
    if (key?.required) throw yamlError(key.line, "needs a colon after its key");
    this.keys[this.depth] = undefined;
  }

  private confirmKey(): boolean {
    const key = this.keys[this.depth];
    if (!key) return false;
    this.tokens.splice(key.token, 0, { kind: "?", text: "", line: key.line });
    this.open("mapping", key.column, key.token);
    this.keys[this.depth] = undefined;
    this.keyAllowed = false;
    return true;
  }

  private open(kind: "sequence" | "mapping", column: number, before: number): void {
    if (this.depth > 0 || column <= this.indent) return;
    this.indents.push(column);
    this.tokens.splice(before, 0, { kind, text: "", line: this.cursor.line });
  }

  private dedent(column: number): void {
    while (this.depth === 0 && this.indent > column) {
      this.indents.pop();
      this.push("dedent");
    }
  }

  private push(kind: TokenKind, text = ""): void {
    this.tokens.push({ kind, text, line: this.cursor.line });
  }
}
