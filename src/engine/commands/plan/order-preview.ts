import type { Selection } from "../../dependencies/selection.ts";
import type { Evaluator } from "../../evaluate/evaluator.ts";
import { hasRollouts } from "../../model/block-config.ts";
import type { Plan } from "../../model/plan.ts";
import { summarise } from "../../rollouts/batches.ts";
import { HEALTHY } from "../../rollouts/model.ts";
import { checkLeftOutRollouts } from "../../rollouts/obstacles.ts";
import { orderOf } from "../order.ts";
import type { Session } from "../session.ts";

/** Finds out while planning whether the changes can be put in order, and what the batches are. */
export async function previewOrder(
  session: Session,
  evaluator: Evaluator,
  plan: Plan,
  selection: Selection,
): Promise<Pick<Plan, "rollouts" | "notes">> {
  const { diagnostics, graph } = session;

  const deletes = plan.resources.some(({ action }) => action === "delete" || action === "replace");
  // Without rollouts and deletes, the order is that of the references, which are known to have no cycle.
  if (!hasRollouts(graph) && !deletes) return { rollouts: [], notes: [] };
  if (plan.options.mode === "normal" && plan.options.rollout) checkLeftOutRollouts(graph, plan, selection, diagnostics);
  const order = await evaluator.attempt(() => orderOf(evaluator, plan, HEALTHY));
  diagnostics.push(...order.diagnostics);
  const rollouts = order.rollouts.map(summarise).filter(({ ahead, batches }) => ahead.length + batches.length > 0);
  return { rollouts, notes: order.notes };
}
