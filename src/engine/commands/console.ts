import { formatInstance, formatModule, type ModulePath } from "../../addresses/address.ts";
import { isNamed } from "../../config/graph/model.ts";
import { type Diagnostic, DiagnosticError, fail } from "../../diagnostics/diagnostic.ts";
import { evaluate } from "../../language/evaluate.ts";
import type { State } from "../../state/model.ts";
import type { Expression } from "../../syntax/tree.ts";
import { UNKNOWN } from "../../values/construct.ts";
import type { Value } from "../../values/value.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { UNKNOWN_EXPANSION } from "../evaluate/expansion.ts";
import type { EngineContext } from "../model/context.ts";
import type { Plan } from "../model/plan.ts";
import { applyEvaluators } from "./apply/evaluators.ts";
import { Session } from "./session.ts";
import { stateEvaluator } from "./state-evaluator.ts";

export interface Console {
  evaluate(expression: Expression): Promise<{ readonly value: Value; readonly diagnostics: Diagnostic[] }>;
  close(): Promise<void>;
}

export interface ConsoleOptions {
  /** Its planned values are shown, in place of the state's. */
  readonly plan?: Plan | undefined;
  /** The module instance in which expressions are evaluated. */
  readonly scope?: ModulePath | undefined;
}

export async function openConsole(
  context: EngineContext,
  state: State,
  { plan, scope = [] }: ConsoleOptions = {},
): Promise<Console> {
  const session = new Session(context);
  if (!(await session.open(state))) {
    await session.close();
    throw new DiagnosticError(session.report());
  }
  const evaluator = plan
    ? plannedEvaluator(session, plan)
    : stateEvaluator(session, state, ({ node }, configured) =>
        // As in the stock tools, only the state says which instances a resource has.
        !isNamed(node) && (configured.shape === "list" || configured.shape === "map") ? UNKNOWN_EXPANSION : configured,
      );
  const module = evaluator.moduleAt(scope);
  if (!module || !(await evaluator.attempt(() => module.isCalled()))) {
    await session.close();
    fail(
      "Invalid scope",
      `The configuration has no ${formatModule(scope)}. A module with count or for_each needs its key.`,
    );
  }
  return {
    async evaluate(expression) {
      session.diagnostics.length = 0;
      const value = await evaluator.run(session.diagnostics, (own) => evaluate(expression, module.scope(), own));
      return { value: value ?? UNKNOWN, diagnostics: session.report() };
    },
    close: () => session.close(),
  };
}

function plannedEvaluator(session: Session, plan: Plan): Evaluator {
  const current = plan.resources.filter(({ deposed }) => deposed === undefined);
  session.noteVariables();
  return applyEvaluators(session, plan, new Map(current.map((change) => [formatInstance(change.address), change])))
    .evaluator;
}
