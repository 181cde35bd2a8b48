import { isNamed } from "../../config/graph/model.ts";
import { type Diagnostic, DiagnosticError } from "../../diagnostics/diagnostic.ts";
import { evaluate } from "../../language/evaluate.ts";
import type { State } from "../../state/model.ts";
import type { Expression } from "../../syntax/tree.ts";
import { UNKNOWN } from "../../values/construct.ts";
import type { Value } from "../../values/value.ts";
import { UNKNOWN_EXPANSION } from "../evaluate/expansion.ts";
import type { EngineContext } from "../model/context.ts";
import { Session } from "./session.ts";
import { stateEvaluator } from "./state-evaluator.ts";

export interface Console {
  evaluate(expression: Expression): Promise<{ readonly value: Value; readonly diagnostics: Diagnostic[] }>;
  close(): Promise<void>;
}

export async function openConsole(context: EngineContext, state: State): Promise<Console> {
  const session = new Session(context);
  if (!(await session.open(state))) {
    await session.close();
    throw new DiagnosticError(session.report());
  }
  const evaluator = stateEvaluator(session, state, ({ node }, configured) =>
    // As in the stock tools, only the state says which instances a resource has.
    !isNamed(node) && (configured.shape === "list" || configured.shape === "map") ? UNKNOWN_EXPANSION : configured,
  );
  return {
    async evaluate(expression) {
      session.diagnostics.length = 0;
      const value = await evaluator.run(session.diagnostics, (own) =>
        evaluate(expression, evaluator.root.scope(), own),
      );
      return { value: value ?? UNKNOWN, diagnostics: session.report() };
    },
    close: () => session.close(),
  };
}
