import { compareText } from "../addresses/text-order.ts";
import type { InvolvedValue } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import type { Expression } from "../syntax/tree.ts";
import { children } from "../syntax/walk.ts";
import { describeType } from "../values/describe.ts";
import { formatBriefly } from "../values/number.ts";
import { formatPath } from "../values/path.ts";
import { quote } from "../values/quote.ts";
import { EPHEMERAL, isMapping, isSequence, SENSITIVE, type Value } from "../values/value.ts";
import { type Evaluation, origins } from "./evaluation.ts";
import { freeNames } from "./invariance.ts";

const LONGEST_STRING = 120;

/**
 * Adds hints and the values involved to the errors reported since `start`, and drops repeats: a mistake in the
 * body of a loop is one mistake, and an error about an expression that holds a failed one only follows from it.
 */
export function finishErrors(evaluation: Evaluation, start: number): void {
  const { diagnostics } = evaluation;
  if (diagnostics.length === start) return;
  const seen = new Set<string>();
  const failed: Range[] = [];
  for (const diagnostic of diagnostics.splice(start)) {
    const { summary, detail, range, address } = diagnostic;
    const origin = origins.get(diagnostic);
    const key = `${range?.file.name}:${range?.start}:${range?.end}:${summary}:${origin ? "" : `${address}${detail}`}`;
    if (seen.has(key)) continue;
    seen.add(key);
    if (origin && range && failed.some((inner) => contains(range, inner))) continue;
    if (range && diagnostic.severity === "error") failed.push(range);
    if (!origin) diagnostics.push(diagnostic);
    else {
      const values = involvedValues(origin.expression, evaluation.within(origin.scope));
      diagnostics.push({ ...diagnostic, detail: detail + (origin.hint?.() ?? ""), values });
    }
  }
}

function contains(outer: Range, inner: Range): boolean {
  return outer.file === inner.file && outer.start <= inner.start && inner.end <= outer.end;
}

export function involvedValues(root: Expression, evaluation: Evaluation): InvolvedValue[] | undefined {
  const { variables } = freeNames(root);
  const found = new Map<string, string>();
  const pending = [root];
  for (const expression of pending) {
    const traversal = traversalOf(expression);
    if (traversal && !variables.has(traversal.root)) continue;
    const trial = evaluation.aside();
    const resolved = traversal && trial.resolve(expression);
    if (traversal && resolved && !trial.failedSince(0)) {
      // A namespace is not built for the sake of a message: that could be slow, or ask for what is not there yet.
      const statement = resolved.kind === "namespace" ? undefined : statementAbout(resolved);
      if (statement) found.set(traversal.text, statement);
    } else for (const child of children(expression)) pending.push(child);
  }
  if (found.size === 0) return undefined;
  return [...found].sort(([a], [b]) => compareText(a, b)).map(([traversal, statement]) => ({ traversal, statement }));
}

function traversalOf(expression: Expression): { root: string; text: string } | undefined {
  if (expression.kind === "variable") return { root: expression.name, text: expression.name };
  let step: string;
  if (expression.kind === "attribute") step = `.${expression.name}`;
  else if (expression.kind === "index" && expression.key.kind === "literal") {
    step = formatPath([{ kind: "index", key: expression.key.value }]);
  } else return undefined;
  const source = traversalOf(expression.source);
  return source && { root: source.root, text: source.text + step };
}

function statementAbout(value: Value): string | undefined {
  if (value.marks & SENSITIVE) return "has a sensitive value";
  if (value.marks & EPHEMERAL) return "has an ephemeral value";
  const type = describeType(value.type);
  if (isSequence(value) || isMapping(value)) {
    const size = isSequence(value) ? value.items.length : value.entries.size;
    const noun = value.kind === "object" ? "attribute" : "element";
    return size === 0 ? `is empty ${type}` : `is ${type} with ${size} ${noun}${size === 1 ? "" : "s"}`;
  }
  switch (value.kind) {
    case "unknown":
      return value.type.kind === "dynamic"
        ? undefined
        : `is ${type === "object" ? "an" : "a"} ${type}, known only after apply`;
    case "null":
      return "is null";
    case "bool":
      return `is ${value.value}`;
    case "number":
      return `is ${typeof value.value === "number" ? value.value : formatBriefly(value.value)}`;
    case "string":
      return value.value.length > LONGEST_STRING
        ? `is ${quote(value.value.slice(0, LONGEST_STRING))}...`
        : `is ${quote(value.value)}`;
  }
}
