import { keepsToOwnPlan } from "./deliberate/own-plan.ts";
import { PARTIAL } from "./deliberate/partial.ts";
import { PLANS } from "./deliberate/plans.ts";
import { REFUSALS } from "./deliberate/refusals.ts";
import { type Excuse, isPartial, type Setting } from "./deliberate/setting.ts";
import { WAITS } from "./deliberate/waits.ts";
import type { Difference } from "./difference.ts";

function onlyIfPartial(excuses: Record<string, Excuse>) {
  const guard =
    (excuse: Excuse): Excuse =>
    (difference, setting) =>
      isPartial(setting.step) && setting.theirs.verdict !== "plan failed" && excuse(difference, setting);
  return Object.fromEntries(Object.entries(excuses).map(([name, excuse]) => [name, guard(excuse)]));
}

/** docs/compatibility.md has the reasons, and deliberate/examples.ts an example and a near miss of each. */
export const DELIBERATE: Record<string, Excuse> = { ...REFUSALS, ...PLANS, ...onlyIfPartial(PARTIAL), ...WAITS };

export function setAsideDeliberate(differences: Difference[], setting: Setting) {
  const excuses = new Set<string>();
  const found = differences.filter((difference) => {
    const excuse = Object.keys(DELIBERATE).find((name) => DELIBERATE[name](difference, setting));
    if (!excuse || !keepsToOwnPlan(difference, setting)) return true;
    excuses.add(excuse);
    return false;
  });
  return { excuses, found };
}
