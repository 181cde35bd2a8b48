import type { Expression } from "../syntax/tree.ts";
import { children } from "../syntax/walk.ts";
import type { Scope } from "./scope.ts";

/** The names that an expression takes from its scope. */
interface FreeNames {
  readonly variables: ReadonlySet<string>;
  readonly functions: ReadonlySet<string>;
}

/** Stands for the element of an enclosing splat. No variable can have this name. */
const SPLAT_ITEM = "*";
const PER_INSTANCE = ["count", "each", "self", SPLAT_ITEM];
/** A template can call impure functions that the expression does not show. */
const RUNS_A_TEMPLATE = /^(?:core::)?template(?:file|string)$/;

const analysed = new WeakMap<Expression, FreeNames>();

export function freeNames(expression: Expression): FreeNames {
  let names = analysed.get(expression);
  if (!names) {
    names = analyse(expression);
    analysed.set(expression, names);
  }
  return names;
}

function analyse(root: Expression): FreeNames {
  const variables = new Set<string>();
  const functions = new Set<string>();
  const pending: [Expression, readonly (string | undefined)[]][] = [[root, []]];
  for (const [expression, bound] of pending) {
    const name = expression.kind === "variable" ? expression.name : expression.kind === "splatItem" ? SPLAT_ITEM : "";
    if (name !== "" && !bound.includes(name)) variables.add(name);
    if (expression.kind === "call") functions.add(expression.name);
    for (const child of children(expression)) {
      if (expression.kind === "for" && child !== expression.collection) {
        pending.push([child, [...bound, expression.keyName, expression.valueName]]);
      } else if (expression.kind === "splat" && child !== expression.source) {
        pending.push([child, [...bound, SPLAT_ITEM]]);
      } else pending.push([child, bound]);
    }
  }
  return { variables, functions };
}

const verdicts = new WeakMap<Expression, boolean>();

/** Whether it is the same for every instance of a block. Scopes that bind names of their own check for those. */
export function isInvariant(expression: Expression, scope: Scope): boolean {
  let verdict = verdicts.get(expression);
  if (verdict === undefined) {
    const { variables, functions } = freeNames(expression);
    // Providers' functions are pure by contract, and looking one up may start its plugin.
    const varies = (name: string): boolean =>
      RUNS_A_TEMPLATE.test(name) || (!name.startsWith("provider::") && scope.function(name)?.impure === true);
    verdict = !PER_INSTANCE.some((name) => variables.has(name)) && ![...functions].some(varies);
    verdicts.set(expression, verdict);
  }
  return verdict;
}
