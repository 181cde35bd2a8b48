import type { Diagnostic, Diagnostics } from "../diagnostics/diagnostic.ts";
import { freeNames } from "../language/invariance.ts";
import { guardedArguments } from "../language/old-forms.ts";
import { legacyWarning, OLD_CONSTRUCTORS } from "../syntax/legacy.ts";
import type { Step } from "../syntax/traversal.ts";
import type { Body, Call, Expression } from "../syntax/tree.ts";
import { children, evaluatedChildren } from "../syntax/walk.ts";
import { expressionsInBody, NOTHING_BOUND } from "./body-expressions.ts";
import type { Reference } from "./model.ts";
import { readReference } from "./read-reference.ts";

export { expressionsInBody };

interface Findings {
  readonly bound: ReadonlySet<string>;
  readonly references: Reference[];
  readonly problems: Diagnostic[];
  readonly oldCalls: Call[];
}

const NONE: readonly Reference[] = [];
const cache = new WeakMap<Expression, Findings>();

/** What an expression refers to, in source order. `bound` names the iterators of the `dynamic` blocks around it. */
export function referencesIn(
  expression: Expression,
  diagnostics?: Diagnostics,
  bound: ReadonlySet<string> = NOTHING_BOUND,
): readonly Reference[] {
  if (expression.kind === "literal") return NONE;
  let findings = cache.get(expression);
  if (findings?.bound !== bound) {
    findings = { bound, references: [], problems: [], oldCalls: [] };
    collect(expression, bound, findings);
    for (const { nameRange } of findings.oldCalls) findings.problems.push(legacyWarning(OLD_CONSTRUCTORS, nameRange));
    cache.set(expression, findings);
  }
  for (const problem of findings.problems) diagnostics?.push(problem);
  return findings.references;
}

export function referencesInBody(body: Body, diagnostics?: Diagnostics): readonly Reference[] {
  return expressionsInBody(body).flatMap(({ expression, bound }) => referencesIn(expression, diagnostics, bound));
}

/** Whether it needs no scope: it refers to nothing, and calls no function at any depth. */
export function isConstant(expression: Expression): boolean {
  return referencesIn(expression).length === 0 && freeNames(expression).functions.size === 0;
}

function collect(expression: Expression, bound: ReadonlySet<string>, findings: Findings): void {
  switch (expression.kind) {
    case "variable":
    case "attribute":
    case "index":
      collectTraversal(expression, bound, findings);
      break;
    case "for": {
      const { collection, keyName, valueName } = expression;
      collect(collection, bound, findings);
      const inner = new Set([...bound, keyName ?? valueName, valueName]);
      for (const part of children(expression).slice(1)) collect(part, inner, findings);
      break;
    }
    case "call":
      collectCall(expression, bound, findings);
      break;
    default:
      for (const child of children(expression)) collect(child, bound, findings);
  }
}

function collectTraversal(expression: Expression, bound: ReadonlySet<string>, findings: Findings): void {
  const steps: Step[] = [];
  let root = expression;
  for (; root.kind === "attribute" || root.kind === "index"; root = root.source) steps.push(root);
  steps.reverse();
  if (root.kind !== "variable") collect(root, bound, findings);
  else if (!bound.has(root.name)) {
    const read = readReference({ root, steps }, bound, findings.problems);
    if (read) findings.references.push(read.reference);
  }
  for (const step of steps) if (step.kind === "index") collect(step.key, bound, findings);
}

function collectCall(call: Call, bound: ReadonlySet<string>, findings: Findings): void {
  const { name, nameRange } = call;
  if (name === "list" || name === "map") findings.oldCalls.push(call);
  if (name.startsWith("provider::")) {
    const [, provider, ...rest] = name.split("::");
    if (provider && rest.length > 0) {
      findings.references.push({ kind: "providerFunction", name: provider, range: nameRange });
    }
  }
  const { oldCalls } = findings;
  const start = oldCalls.length;
  for (const argument of evaluatedChildren(call)) collect(argument, bound, findings);
  const guardedEnd = oldCalls.length > start ? guardedArguments(call).at(-1)?.range.end : undefined;
  if (guardedEnd !== undefined)
    oldCalls.push(...oldCalls.splice(start).filter(({ range }) => range.start >= guardedEnd));
}
