import type { EarlierRounds } from "../model/deferral.ts";
import { isComplete, type Plan } from "../model/plan.ts";

export interface RoundSteps {
  /** Gives the plan to apply, or undefined if planning failed or the plan was declined. */
  plan(earlier: EarlierRounds | undefined): Promise<Plan | undefined>;
  /** True if it succeeded. */
  apply(plan: Plan): Promise<boolean>;
}

/**
 * Plans and applies until nothing is deferred, or a step says no. It ends because a plan is an error unless it defers
 * less than the one before it.
 */
export async function inRounds(steps: RoundSteps): Promise<boolean> {
  for (let earlier: EarlierRounds | undefined; ; ) {
    const plan = await steps.plan(earlier);
    if (!plan || !(await steps.apply(plan))) return false;
    if (isComplete(plan)) return true;
    const unplanned = new Set(plan.unplanned.filter((label) => earlier?.unplanned.has(label) ?? true));
    earlier = { count: plan.round, timestamp: plan.timestamp, unplanned };
  }
}
