import { error } from "../diagnostics/diagnostic.ts";
import { MAX_SYNTAX_ERRORS } from "../diagnostics/limits.ts";
import { type Cursor, SyntaxFailure } from "./cursor.ts";
import { legacyWarning } from "./legacy.ts";
import { readBounded } from "./parse-expression.ts";
import { readTemplate } from "./parse-template.ts";
import { skipBrokenItem } from "./recovery.ts";
import { combined, type Repeat } from "./repeats.ts";
import type { Token } from "./token.ts";
import type { Attribute, Block, Body } from "./tree.ts";

const ITEM_REQUIRED = "Argument or block definition required";

/** Reads a file. A broken argument or block header is reported and left out, and reading goes on after it. */
export class BodyParser {
  /** Arguments that are set again in one block. Whether that is an error depends on the whole file. */
  readonly repeats: Repeat[] = [];
  private failures = 0;
  /** After a failure that swallowed the rest of the file, open blocks are not worth a message. */
  private lostTrack = false;

  constructor(private readonly cursor: Cursor) {}

  /** Up to the brace that closes `opener`, or to the end of the file. */
  readBody(opener?: Token): Body {
    const { cursor } = this;
    const attributes = new Map<string, Attribute>();
    const blocks: Block[] = [];
    for (cursor.skipNewlines(); !(opener && cursor.accept("}")); cursor.skipNewlines()) {
      if (cursor.peek().kind === "end") {
        if (opener && !this.lostTrack) {
          cursor.diagnostics.push(
            error("Unclosed configuration block", 'This "{" has no "}".', cursor.rangeOf(opener)),
          );
          this.lostTrack = true;
        }
        break;
      }
      const item = this.readItemOrRecover(opener !== undefined);
      if (item && "body" in item) blocks.push(item);
      else if (item) this.addAttribute(attributes, item);
    }
    const range = opener ? cursor.since(opener) : cursor.locate(0, cursor.text.length);
    return { syntax: "native", attributes: [...attributes.values()], blocks, range };
  }

  private addAttribute(attributes: Map<string, Attribute>, attribute: Attribute): void {
    const earlier = attributes.get(attribute.name);
    if (earlier) this.repeats.push({ earlier, later: attribute });
    attributes.set(attribute.name, earlier ? combined(earlier, attribute) : attribute);
  }

  private readItemOrRecover(nested: boolean): Attribute | Block | undefined {
    const { cursor } = this;
    const { index, depth } = cursor;
    try {
      const item = this.readItem();
      this.endLine("body" in item ? "block definition" : "argument");
      return item;
    } catch (cause) {
      if (!(cause instanceof SyntaxFailure)) throw cause;
      cursor.diagnostics.push(cause.diagnostic);
      cursor.depth = depth;
      cursor.newlines = true;
      if (cause.fatal || ++this.failures >= MAX_SYNTAX_ERRORS) cursor.index = cursor.tokens.length;
      else skipBrokenItem(cursor, index, nested);
      this.lostTrack = true;
      return undefined;
    }
  }

  private endLine(after: string): void {
    const { kind } = this.cursor.peek();
    if (kind === "newline" || kind === "end") return;
    if (kind === "," && after === "argument") {
      this.cursor.unexpected(
        "Unexpected comma after argument",
        "In a block, each argument has its own line and no comma.",
      );
    }
    this.cursor.unexpected(`Missing newline after ${after}`, `The line must end after the ${after}.`);
  }

  private readItem(): Attribute | Block {
    const { cursor } = this;
    if (cursor.peek().kind === "openQuote") return this.readQuotedAttribute();
    const first = cursor.expect(
      "name",
      ITEM_REQUIRED,
      "Expected an argument (name = value) or a block (name { ... }).",
    );
    const name = cursor.textOf(first);
    if (!cursor.accept("=")) return this.readBlock(first);
    const expression = readBounded(cursor);
    return { name, nameRange: cursor.rangeOf(first), expression, range: cursor.since(first) };
  }

  private readQuotedAttribute(): Attribute {
    const { cursor } = this;
    const first = cursor.peek();
    const key = readBounded(cursor, readTemplate);
    if (!cursor.accept("=")) {
      cursor.fail("Invalid argument name", "Block types and argument names are written without quotes.", key.range);
    }
    const expression = readBounded(cursor);
    cursor.diagnostics.push(legacyWarning("a quoted argument name", key.range));
    const common = { nameRange: key.range, expression, range: cursor.since(first) };
    if (key.kind === "literal" && key.value.kind === "string") return { name: key.value.value, ...common };
    return { name: key.range.file.text.slice(key.range.start + 1, key.range.end - 1), key, ...common };
  }

  private readBlock(first: Token): Block {
    const { cursor } = this;
    const type = cursor.textOf(first);
    const labels: string[] = [];
    while (cursor.peek().kind === "name" || cursor.peek().kind === "openQuote") labels.push(this.readLabel());
    const header = cursor.since(first);
    if (cursor.peek().kind !== "{") {
      if (labels.length === 0) cursor.unexpected(ITEM_REQUIRED, `To set an argument, write ${type} = value.`);
      cursor.unexpected("Invalid block definition", 'Expected "{" after the labels, on the same line and with no "=".');
    }
    const opener = cursor.read();
    const outer = cursor.enter(true);
    const next = cursor.peek().kind;
    const body =
      next === "newline" || next === "end" || next === "}" ? this.readBody(opener) : this.readOneLine(opener);
    cursor.leave(outer);
    return { type, labels, body, header, range: cursor.since(first) };
  }

  private readLabel(): string {
    const { cursor } = this;
    if (cursor.peek().kind === "name") return cursor.textOf(cursor.read());
    const label = readTemplate(cursor);
    if (label.kind === "literal" && label.value.kind === "string") return label.value.value;
    return cursor.fail("Invalid string literal", "A label is fixed text, with no ${...} or %{...}.", label.range);
  }

  private readOneLine(opener: Token): Body {
    const { cursor } = this;
    const item = this.readItem();
    const detail = 'A block on one line holds one argument, and "}" follows it. For more, start a new line after "{".';
    if ("body" in item) return cursor.fail("Argument definition required", detail, item.header);
    cursor.expect("}", "Invalid single-argument block definition", detail);
    return { syntax: "native", attributes: [item], blocks: [], range: cursor.since(opener) };
  }
}
