import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import type { Call, Expression } from "../syntax/tree.ts";
import type { Type } from "../values/type.ts";
import type { FunctionContext, FunctionDefinition } from "./function.ts";
import { freeNames } from "./invariance.ts";
import type { Resolved, Scope } from "./scope.ts";

const OLD_FUNCTIONS = ["list", "map", "core::list", "core::map"];

/**
 * The scope inside `try` and `can`. Terraform 0.11 had neither, and there its forms are valid today: they fail, and
 * that decides the result.
 */
export class GuardedScope implements Scope {
  readonly guarded = true;
  readonly context: FunctionContext;
  readonly shared?: NonNullable<Scope["shared"]>;

  constructor(private readonly outer: Scope) {
    this.context = outer.context;
    if (outer.shared) this.shared = outer.shared.bind(outer);
  }

  variable(name: string, range: Range, diagnostics: Diagnostics): Resolved | undefined {
    return this.outer.variable(name, range, diagnostics);
  }

  function(name: string): FunctionDefinition | undefined {
    return OLD_FUNCTIONS.includes(name) ? undefined : this.outer.function(name);
  }
}

/**
 * The arguments in which `list()` and `map()` keep failing. The last ones of a `try` are not among them if they all
 * call those, as in `try(var.a.b, list())`: today's tools would have nothing to fall back on.
 */
export function guardedArguments({ name, args }: Call): readonly Expression[] {
  if (name === "can" || name === "core::can") return args;
  if (name !== "try" && name !== "core::try") return [];
  return args.slice(0, args.findLastIndex((argument) => !callsOldFunction(argument)) + 1);
}

function callsOldFunction(expression: Expression): boolean {
  const { functions } = freeNames(expression);
  return OLD_FUNCTIONS.some((name) => functions.has(name));
}

/** The way forward from a name that an object of this type had in Terraform 0.11. */
export function oldNameAdvice(type: Type, name: string): string | undefined {
  if (type.kind !== "object") return undefined;
  const has = (...names: string[]): boolean => names.every((each) => type.attributes.has(each));
  if (name === "env" && has("applying", "workspace")) return " Since Terraform 0.12 it is terraform.workspace.";
  if (has("backend", "outputs")) return ` Since Terraform 0.12, an output of a remote state is .outputs.${name}.`;
  return name === "0" && has("id") ? " A resource without count takes no index." : undefined;
}
