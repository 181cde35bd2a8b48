import { onlyDropsRecord } from "../order/work.ts";
import type { Rollout } from "./model.ts";
import { isFirstRun } from "./operation-kinds.ts";

/**
 * A block that is gone may only have been renamed. With no undo, its run is still in effect, so the record stays until
 * the member's first runs have succeeded. Without it, the next apply would take the member for a new one.
 */
export function orderRenamedBlocks(rollouts: readonly Rollout[]): void {
  for (const { paced } of rollouts.flatMap(({ members }) => members)) {
    for (const drop of paced.filter(onlyDropsRecord)) drop.after.push(...paced.filter(isFirstRun).map(({ id }) => id));
  }
}
