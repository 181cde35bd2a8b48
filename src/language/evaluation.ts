import { type Diagnostic, type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import type { Expression } from "../syntax/tree.ts";
import { UNKNOWN } from "../values/construct.ts";
import type { Value } from "../values/value.ts";
import type { Resolved, Scope } from "./scope.ts";

export interface Problem {
  readonly summary: string;
  readonly detail: string;
  /** Said in place of a detail that may quote a value, where values must not be shown. */
  readonly discreetDetail?: string;
  /** Appended to the detail. Only worked out for a message that will be shown. */
  readonly hint?: () => string;
}

/** What an error needs in order to be finished, should it survive `try` and untaken branches. */
export interface Origin {
  readonly expression: Expression;
  readonly scope: Scope;
  readonly hint: (() => string) | undefined;
}

export const origins = new WeakMap<Diagnostic, Origin>();

type Resolver = (expression: Expression, evaluation: Evaluation) => Resolved;

/** Where an expression is being evaluated. Each kind of expression reaches its operands through this. */
export class Evaluation {
  private readonly resolver: Resolver;
  readonly scope: Scope;
  readonly diagnostics: Diagnostics;
  /** The element that the innermost splat is at. */
  readonly item: Value;
  /** Inside a loop over a marked collection. Its elements have no marks, so messages must show no values at all. */
  readonly discreet: boolean;

  constructor(resolver: Resolver, scope: Scope, diagnostics: Diagnostics, item: Value = UNKNOWN, discreet = false) {
    this.resolver = resolver;
    this.scope = scope;
    this.diagnostics = diagnostics;
    this.item = item;
    this.discreet = discreet;
  }

  resolve(expression: Expression): Resolved {
    return this.resolver(expression, this);
  }

  value(expression: Expression): Value {
    return this.whole(this.resolver(expression, this), expression.range);
  }

  whole(resolved: Resolved, range: Range): Value {
    return resolved.kind === "namespace" ? resolved.whole(range, this.diagnostics) : resolved;
  }

  within(scope: Scope, discreet = false): Evaluation {
    return new Evaluation(this.resolver, scope, this.diagnostics, this.item, this.discreet || discreet);
  }

  atItem(item: Value): Evaluation {
    return new Evaluation(this.resolver, this.scope, this.diagnostics, item, this.discreet);
  }

  /** With diagnostics of its own, which count only if they are adopted. */
  aside(diagnostics: Diagnostics = []): Evaluation {
    return new Evaluation(this.resolver, this.scope, diagnostics, this.item, this.discreet);
  }

  adopt(diagnostics: readonly Diagnostic[]): void {
    for (const diagnostic of diagnostics) this.diagnostics.push(diagnostic);
  }

  /** Whether there has been an error since there were `count` diagnostics. */
  failedSince(count: number): boolean {
    for (let index = count; index < this.diagnostics.length; index++) {
      if (this.diagnostics[index]?.severity === "error") return true;
    }
    return false;
  }

  /** Reports an error, and gives the unknown that stands for the result. */
  fail(
    { summary, detail, discreetDetail = detail, hint }: Problem,
    expression: Expression,
    range = expression.range,
  ): Value {
    const diagnostic = error(summary, this.discreet ? discreetDetail : detail, range);
    if (!this.discreet) origins.set(diagnostic, { expression, scope: this.scope, hint });
    this.diagnostics.push(diagnostic);
    return UNKNOWN;
  }
}
