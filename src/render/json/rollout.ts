import type { RolloutSummary } from "../../engine/model/plan.ts";
import { listOrNothing } from "./collections.ts";

export function rolloutJson(rollout: RolloutSummary): object {
  const { name, gates, hooks, owed, soakMs, maxFailures, ahead, batches, unpaced, repeated } = rollout;
  return {
    name,
    gates,
    hooks: listOrNothing(hooks),
    after_owed: listOrNothing(owed),
    soak_seconds: soakMs / 1000 || undefined,
    max_failures: maxFailures,
    ahead,
    batches,
    unpaced: listOrNothing(unpaced),
    repeated: listOrNothing(repeated),
  };
}
