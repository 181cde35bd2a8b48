import { formatInstance } from "../../../addresses/address.ts";
import { hasErrors } from "../../../diagnostics/diagnostic.ts";
import type { Planning } from "../../dependencies/planning.ts";
import { hasRollouts } from "../../model/block-config.ts";
import { deletesLate, isPartial, objectKey, type Plan, type ResourceChange } from "../../model/plan.ts";
import { objectsLeftDeposed } from "../../order/left-deposed.ts";
import { isLate } from "../../order/work.ts";
import { summarise } from "../../rollouts/batches.ts";
import { checkLeftDown, checkLeftOutRollouts, checkLeftOutRuns } from "../../rollouts/left-out.ts";
import { checkHooks } from "../../rollouts/member-hooks.ts";
import { orderOf } from "../order.ts";

/**
 * Finds out while planning whether the changes can be put in order, and what the batches are. `stillServing` are the
 * machines whose old object must stay, because a partial plan leaves out runs on the new one.
 */
export async function previewOrder(
  { session, deferrals, evaluator, selection }: Planning,
  planned: Plan,
  stillServing: ReadonlySet<string>,
): Promise<Pick<Plan, "rollouts" | "notes" | "leftDeposed">> {
  const { diagnostics, graph } = session;
  const { mode, rollout, targets } = planned.options;
  const deletes = planned.resources.filter(({ action }) => action === "delete" || action === "replace");
  // Without rollouts and deletes, the order is that of the references, which are known to have no cycle.
  if (!hasRollouts(graph) && deletes.length === 0) return { rollouts: [], notes: [], leftDeposed: [] };
  if (mode === "normal" && rollout) checkLeftOutRollouts(graph, planned, selection, diagnostics);
  const serving = deletes.filter((change) => deletesLate(change) && stillServing.has(formatInstance(change.address)));
  const plan = { ...planned, leftDeposed: serving.map(objectKey) };
  const order = await evaluator.attempt(() => orderOf(evaluator, plan, undefined));
  diagnostics.push(...order.diagnostics);
  for (const each of order.rollouts)
    if (each.hooks.size > 0) await evaluator.run(diagnostics, (own) => checkHooks(each, own));
  if (selection.partial && !hasErrors(diagnostics))
    checkLeftOutRuns(graph, plan, selection, order.batched, diagnostics);
  for (const each of isPartial(plan.options) && !hasErrors(diagnostics) ? order.batched : [])
    checkLeftDown(plan, each, diagnostics);
  const unnamed = mode === "normal" ? objectsLeftDeposed(order.operations, plan) : [];
  const cause = targets.length > 0 ? "-target does not name it" : "-exclude leaves out something that may use it";
  const whyServing = (change: ResourceChange): string =>
    deferrals.decisions.postponed.has(objectKey(change))
      ? `The old object of ${formatInstance(change.address)} stays deposed until a later round, since deferred objects use it.`
      : staysDeposed(change, "runs on the new one are left out");
  const rollouts = order.batched.map(summarise);
  return {
    rollouts,
    leftDeposed: [...serving, ...unnamed].map(objectKey),
    notes: [
      ...order.notes,
      ...earlyUndoNotes(plan, rollouts.length > 0),
      ...new Set(serving.map(whyServing)),
      ...new Set(unnamed.map((change) => staysDeposed(change, cause))),
    ],
  };
}

function staysDeposed({ address }: ResourceChange, cause: string): string {
  return `The old object of ${formatInstance(address)} stays deposed, because ${cause}. A full apply destroys it.`;
}

/** The one case in which an operation may run ahead of its place in the order. */
function earlyUndoNotes({ members, runs }: Plan, paced: boolean): string[] {
  const mayLandAnywhere = runs.some(({ action, address }) => {
    const member = members.get(formatInstance(address));
    return action !== "no-op" && member?.hostFrom !== undefined && member.host === undefined;
  });
  const mayBeInTheWay = runs.some(
    ({ undo }) => undo?.executes && undo.member.host !== undefined && (paced || isLate(undo)),
  );
  const note =
    "Some hosts are not known yet. If one turns out to be a host with runs still to undo, those are undone first.";
  return mayLandAnywhere && mayBeInTheWay ? [note] : [];
}
