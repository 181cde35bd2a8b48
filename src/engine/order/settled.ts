import type { Edge } from "../../config/graph/model.ts";
import { referencesIn } from "../../config/references.ts";
import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import { evaluate } from "../../language/evaluate.ts";
import type { Scope } from "../../language/scope.ts";
import type { Expression } from "../../syntax/tree.ts";
import { children } from "../../syntax/walk.ts";

/** Whether what is taken from a reference is known already: some expression around it has a known value. */
export function isSettled({ expression, reference }: Edge, scope: Scope): boolean {
  if (!expression || !reference) return false;
  const holdsIt = (part: Expression): boolean =>
    part.range.start <= reference.range.start && reference.range.start < part.range.end;
  const chain: Expression[] = [];
  for (let part: Expression | undefined = expression; part && referencesIn(part).length > 0; ) {
    chain.push(part);
    part = (part.kind === "splat" ? [part.source] : children(part)).find(holdsIt);
  }
  // The innermost is the cheapest, and most often the same for all instances.
  return chain.reverse().some((part) => {
    const diagnostics: Diagnostics = [];
    return evaluate(part, scope, diagnostics).whollyKnown && !hasErrors(diagnostics);
  });
}
