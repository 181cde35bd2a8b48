import { formatInstance } from "../../../addresses/address.ts";
import type { Value } from "../../../values/value.ts";
import { partialExpansions } from "../../dependencies/partial-expansion.ts";
import { Selection } from "../../dependencies/selection.ts";
import { Evaluator } from "../../evaluate/evaluator.ts";
import type { Plan, ResourceChange } from "../../model/plan.ts";
import { lacksOutputs } from "../../runs/run-value.ts";
import type { Session } from "../session.ts";

/** One evaluator that starts from the planned values and follows the apply, and one that stays with the old values. */
export function applyEvaluators(
  session: Session,
  plan: Plan,
  changes: ReadonlyMap<string, ResourceChange>,
): { readonly evaluator: Evaluator; readonly before: Evaluator } {
  const { timestamp, options, priorState } = plan;
  const runs = new Map(
    plan.runs
      .filter(({ after }) => after.kind !== "null")
      .map((change) => [formatInstance(change.address), change.after]),
  );
  const prior = (id: string): Value | undefined => {
    const value = changes.get(id)?.before;
    if (options.mode === "destroy" && lacksOutputs(priorState.instances.get(id))) return undefined;
    return value && value.kind !== "null" ? value : session.storedValue(priorState.instances.get(id));
  };
  const planned = (id: string): Value | undefined => {
    const value = changes.get(id)?.after ?? runs.get(id);
    return value && value.kind !== "null" ? value : prior(id);
  };
  const common = {
    kind: "apply",
    timestamp,
    destroying: options.mode === "destroy",
    lenient: options.mode !== "normal",
  } as const;
  const selection = new Selection(session, options, priorState.instances.values());
  const evaluator = new Evaluator(session, {
    ...common,
    diagnostics: session.diagnostics,
    paced: plan.rollouts.length > 0,
    value: (block, key) => planned(block.instanceId(key)),
    narrow: partialExpansions(selection, priorState.instances),
  });
  const before = new Evaluator(session, {
    ...common,
    lenient: true,
    diagnostics: [],
    value: (block, key) =>
      block.address.mode === "ephemeral" ? evaluator.blockAt(block.address)?.value(key) : prior(block.instanceId(key)),
  });
  return { evaluator, before };
}
