import { quote } from "../addresses/address.ts";
import { type Diagnostics, hasErrors } from "../diagnostics/diagnostic.ts";
import { type SourceFile, textOf } from "../diagnostics/range.ts";
import { Edits } from "./edits.ts";
import { layOut } from "./format-layout.ts";
import { parseFile } from "./parse.ts";
import { scan } from "./scanner.ts";
import type { Block, Body, Expression } from "./tree.ts";

const TYPES = new Map([
  ["list", "list(any)"],
  ["map", "map(any)"],
  ["set", "set(any)"],
  ['"string"', "string"],
  ['"list"', "list(string)"],
  ['"map"', "map(string)"],
]);

/** The canonical form of a file in native syntax, as `tofu fmt` gives it. After an error, the text as it was. */
export function formatSource(file: SourceFile, diagnostics: Diagnostics): string {
  const problems: Diagnostics = [];
  const body = parseFile(file, problems);
  for (const problem of problems) if (problem.severity === "error") diagnostics.push(problem);
  if (hasErrors(problems)) return file.text;
  const edits = new Edits(file.text);
  normaliseBody(body, [], edits);
  const text = edits.result();
  // Some text cannot do without its "${ }", such as a heredoc or a comment inside it.
  return layOut(text === file.text || parses(file.name, text) ? text : file.text);
}

export function parses(name: string, text: string): boolean {
  const problems: Diagnostics = [];
  parseFile({ name, text }, problems);
  return !hasErrors(problems);
}

function normaliseBody(body: Body, within: readonly string[], edits: Edits): void {
  const place = within.join();
  for (const { name, expression } of body.attributes) {
    if (place === "variable" && name === "type") {
      const type = TYPES.get(textOf(expression.range));
      if (type) edits.replace(expression.range, type);
    } else if (place !== "resource" || name !== "depends_on") {
      // Terraform 0.11's depends_on = "${var.x}" means something only with its quotes.
      unwrap(expression, edits);
    }
  }
  for (const block of body.blocks) {
    quoteLabels(block, edits);
    normaliseBody(block.body, [...within, block.type], edits);
  }
}

function quoteLabels({ labels, header }: Block, edits: Edits): void {
  const pending = [...labels];
  let start = 0;
  for (const token of scan(textOf(header)).slice(1)) {
    if (token.kind === "name" || token.kind === "openQuote") start = token.start;
    if (token.kind !== "name" && token.kind !== "closeQuote") continue;
    edits.replace({ start: header.start + start, end: header.start + token.end }, quote(pending.shift() ?? ""));
  }
}

/** `"${x}"` becomes `x`, in parentheses if it spans lines. */
function unwrap(expression: Expression, edits: Edits): void {
  if (expression.kind !== "templateWrap") return;
  const text = textOf(expression.range);
  const inside = scan(text, { comments: true }).slice(2, -3);
  const from = inside.findIndex(({ kind }) => kind !== "newline");
  const tokens = inside.slice(from, inside.findLastIndex(({ kind }) => kind !== "newline") + 1);
  const [first, last] = [tokens[0], tokens.at(-1)];
  if (!first || !last) return;
  let quotes = 0;
  for (const { kind } of tokens) {
    if (kind === "openQuote") quotes++;
    else if (kind === "closeQuote") quotes--;
    else if (quotes === 0 && kind === "closeSequence") return;
  }
  // A line end that closes a comment is part of that comment.
  const bare = text.slice(first.start, last.end) + (/^(#|\/\/)/.test(text.slice(last.start)) ? "\n" : "");
  const spansLines = tokens.some(
    ({ kind }, index) => kind === "newline" && !/^(#|\/\/)/.test(text.slice(tokens[index - 1]?.start)),
  );
  edits.replace(expression.range, spansLines && (first.kind !== "(" || last.kind !== ")") ? `(${bare})` : bare);
}
