import { type Diagnostics, hasErrors, warning } from "../../diagnostics/diagnostic.ts";
import { locationOf, type SourceFile, textOf } from "../../diagnostics/range.ts";
import { Edits } from "../../syntax/edits.ts";
import { parseWithRepeats } from "../../syntax/parse.ts";
import { canCombine, type Repeat } from "../../syntax/repeats.ts";

/** The text with each argument that is set twice written once, as Terraform 0.11 read it. */
export function withoutRepeats(file: SourceFile, diagnostics: Diagnostics): string {
  const repeatsIn = (text: string): readonly Repeat[] => {
    const problems: Diagnostics = [];
    const { repeats } = parseWithRepeats({ name: file.name, text }, problems);
    return hasErrors(problems) || !repeats.every(canCombine) ? [] : repeats;
  };
  let { text } = file;
  const repeats = repeatsIn(text);
  for (const { earlier, later } of repeats) {
    const outcome = ["tuple", "object"].includes(later.expression.kind) ? "are combined with these" : "is dropped";
    const what = outcome === "is dropped" ? "Its value" : "Its elements";
    const detail = `${what} at ${locationOf(earlier.nameRange)} ${outcome}, as in Terraform 0.11.`;
    diagnostics.push(warning(`"${later.name}" is set twice`, detail, later.nameRange));
  }
  // One at a time, since an argument that is set three times is both a later and an earlier one.
  for (let [repeat] = repeats; repeat; [repeat] = repeatsIn(text)) text = combine(text, repeat);
  return text;
}

function combine(text: string, { earlier, later }: Repeat): string {
  const edits = new Edits(text);
  const { start, end } = earlier.range;
  const indent = start - text.lastIndexOf("\n", start - 1) - 1;
  const lineEnd = /^[ \t]*\r?\n/.exec(text.slice(end))?.[0];
  const wholeLine = lineEnd !== undefined && text.slice(start - indent, start).trim() === "";
  edits.replace(wholeLine ? { start: start - indent, end: end + lineEnd.length } : earlier.range, "");
  const { expression } = earlier;
  if ((expression.kind === "tuple" || expression.kind === "object") && expression.items.length > 0) {
    // The text between the brackets is moved with its comments, and gets a separator after its last element.
    const last = expression.kind === "tuple" ? expression.items.at(-1) : expression.items.at(-1)?.value;
    const lastEnd = last?.range.end ?? 0;
    const rest = text.slice(lastEnd, expression.range.end - 1);
    const isHeredoc = last !== undefined && textOf(last.range).startsWith("<<");
    const separated = /^\s*,/.test(rest) || (expression.kind === "object" && rest.includes("\n"));
    const moved = text.slice(expression.range.start + 1, lastEnd) + (separated ? "" : isHeredoc ? "\n," : ",") + rest;
    const onNewLine = /^[ \t]*\r?\n/.test(text.slice(later.expression.range.start + 1));
    edits.insert(later.expression.range.start + 1, onNewLine ? moved.trimEnd() : moved);
  }
  return edits.result();
}
