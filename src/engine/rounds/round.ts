import { type Diagnostics, error, hasErrors } from "../../diagnostics/diagnostic.ts";
import type { Planning } from "../dependencies/planning.ts";
import type { EarlierRounds } from "../model/deferral.ts";
import type { Plan } from "../model/plan.ts";
import { checksOfRound, holdGates } from "./checks.ts";
import { holdProvisioned, holdResources } from "./holds.ts";
import { noteOwedTriggers, revertTypeMoves } from "./left-alone.ts";
import { listDeferred } from "./listing.ts";
import { postponeEnds } from "./postponed-ends.ts";
import { Situation } from "./situation.ts";
import { holdRollouts, holdUnpaced } from "./whole-rollouts.ts";

/** Each may leave less for the next to object to. */
const RULES = [holdResources, holdRollouts, postponeEnds, holdUnpaced, holdProvisioned, holdGates];

/** Makes one round of a plan in which all changes are planned. The result is void if the decisions are now outdated. */
export async function asRound(planning: Planning, plan: Plan): Promise<Plan> {
  const { deferrals, evaluator, session } = planning;
  if (deferrals.nodes.size === 0 && plan.round === 1) return plan;
  const situation = await evaluator.attempt(() => new Situation(planning, plan));
  for (const rule of deferrals.nodes.size > 0 ? RULES : []) {
    rule(situation);
    if (deferrals.decisions.outdated || hasErrors(session.diagnostics)) break;
  }
  const verifications = deferrals.decisions.outdated ? [] : checksOfRound(situation);
  await evaluator.attempt(() => noteOwedTriggers(planning));
  const deferred = listDeferred(planning);
  revertTypeMoves(planning, plan.previousState);
  return { ...plan, verifications, deferred, unplanned: Array.from(deferrals.nodes.keys(), ({ label }) => label) };
}

/** A round that would leave all that the one before it left makes nothing more known, and neither would the next. */
export function checkProgress({ deferred, unplanned }: Plan, earlier: EarlierRounds, diagnostics: Diagnostics): void {
  const left = new Set(unplanned);
  if (left.size === 0 || [...earlier.unplanned].some((label) => !left.has(label))) return;
  const lines = deferred.map(({ label, cause }) => `  ${label} waits for ${cause.waitsFor.join(", ")}\n`);
  const detail = `These values are still unknown:\n${lines.join("")}Build them from values that stay the same once they are applied.`;
  diagnostics.push(error(`Round ${earlier.count} made nothing more known`, detail));
}
