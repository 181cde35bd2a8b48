import type { RolloutSummary } from "../../engine/model/plan.ts";
import { listOrNothing } from "./collections.ts";

export function rolloutJson(rollout: RolloutSummary): object {
  const { name, gates, soakMs, maxFailures, ahead, batches, unpaced, repeated } = rollout;
  return {
    name,
    gates,
    soak_seconds: soakMs / 1000 || undefined,
    max_failures: maxFailures,
    ahead,
    batches,
    unpaced: listOrNothing(unpaced),
    repeated: listOrNothing(repeated),
  };
}
