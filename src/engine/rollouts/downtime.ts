import type { Operation } from "../order/operations.ts";
import type { RolloutMember } from "./model.ts";
import { executes, isDeletion, isFirstRun, isReplacement, isUpdate, refersTo, runOf } from "./operation-kinds.ts";

interface MemberWork extends Pick<RolloutMember, "paced" | "late" | "afterGate" | "gates"> {
  /** The changes to its machine itself. */
  readonly onMachine: readonly Operation[];
  /** The rollout stands in the machine's resource. */
  readonly hasOwnRollout: boolean;
  isRolled(operation: Operation): boolean;
}

/** What takes a member out of service, and what brings it back. */
export function downtimeOf(work: MemberWork): Pick<RolloutMember, "rebuilt" | "inseparable" | "guarded"> {
  const { paced, late, afterGate, gates, onMachine } = work;
  const changes = paced.filter((operation) => !afterGate.has(operation));
  const runs = changes.filter(runOf);
  const named = runs.filter((run) => work.isRolled(run) || gates.some((gate) => refersTo(gate, run)));
  const guarded = work.hasOwnRollout && named.length === 0 ? runs : named;
  const ends = paced.filter(
    (operation) =>
      !late.has(operation) && (executes(operation) || (isDeletion(operation) && onMachine.includes(operation))),
  );
  const rebuilt = ends.length > 0 || late.size > 0;
  if (ends.some((operation) => isDeletion(operation) || isReplacement(operation))) {
    const writes = onMachine.filter((operation) => !isDeletion(operation));
    return { rebuilt, guarded, inseparable: [...ends, ...writes, ...guarded, ...gates] };
  }
  // A DNS record that points to the new machine has left the old one.
  const repointed = late.size > 0 ? changes.filter((change) => isUpdate(change) && !onMachine.includes(change)) : [];
  const down = [...ends, ...repointed];
  const up = repointed.length > 0 ? guarded : changes.filter(isFirstRun);
  return { rebuilt, guarded, inseparable: down.length > 0 && up.length > 0 ? [...down, ...up] : [] };
}
